"""Prints the scenario reference page, docs/scenario.md, from the schema."""

import inspect
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from safelin_ros import limits, plants
from safelin_ros.policies import base as policies
from safelin_ros.scenario.document import MAX_BYTES, MAX_VALUES
from safelin_ros.scenario.plugins import resolve
from safelin_ros.scenario.schema import ScenarioSettings
from safelin_ros.settings import Settings, options_of, section_in

INTRODUCTION = f"""# Scenario reference

A scenario is one YAML file, or the name of one in [`config/`](../config). It needs `plant:` and
`barriers:`. A real robot's file leaves out `simulator:` and `policy:`.

- Every command takes `--set key.path=value`. The value is YAML, so `--set 'policy={{type: square}}'` replaces
  a section and `--set simulator=null` removes one.
- An unknown key, a repeated key or an impossible value is refused at start, with its name.
- A `type:` may be `module:Class`, from a file beside the scenario or from the Python path; see
  [custom plants](custom-plants.md). Loading such a scenario runs that module, so treat it as code.
- A file may hold {MAX_BYTES // 10**6} MB and {MAX_VALUES:,} values.

This page is generated from the schema by `python -m safelin_ros.scenario.reference`.
"""
FAMILIES: dict[str, tuple[Mapping[str, str], type, str]] = {
    "plant": (plants.BUILT_IN, plants.Plant, "Under `plant.parameters`:"),
    "barriers": (limits.BUILT_IN, limits.Barrier, ""),
    "policy": (policies.BUILT_IN, policies.Policy, ""),
}


def page() -> str:
    parts = [INTRODUCTION]
    for name, field in ScenarioSettings.model_fields.items():
        section = section_in(field.annotation)
        assert section is not None
        summary = "What supplies nominal commands in a simulation." if name == "policy" else _summary(section)
        parts += [f"## `{name}`\n", f"{summary}\n", _table(section)]
        built_in, base, lead = FAMILIES.get(name, ({}, object, ""))
        for kind in built_in:
            cls = resolve(kind, built_in, Path(__file__).parent, name)
            table = _table(options_of(cls, base))
            parts += [f"### `type: {kind}`\n", f"{_summary(cls)} {lead * bool(table)}".strip() + "\n", table]
    return "\n".join(filter(None, parts))


def _summary(cls: type) -> str:
    return " ".join(inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0].split())


def _table(section: type[Settings]) -> str:
    rows = list(_rows(section, ""))
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows, ""]) if rows else ""


def _rows(section: type[Settings], prefix: str) -> Iterator[str]:
    for name, field in section.model_fields.items():
        inner = section_in(field.annotation)
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        text = field.description or ""
        if not all(f"`{choice}`" in text for choice in choices):
            text += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
        yield f"| `{prefix}{name}` | {_default(field)} | {text.replace('|', chr(92) + '|').strip()} |"
        if inner is not None:
            yield from _rows(inner, f"{prefix}{name}{'[]' * (get_origin(field.annotation) is list)}.")


def _default(field: FieldInfo) -> str:
    default: Any = field.default
    if field.is_required():
        return "required"
    if default in (None, [], {}, ()) or isinstance(default, Settings):
        return ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"


if __name__ == "__main__":
    print(page(), end="")
