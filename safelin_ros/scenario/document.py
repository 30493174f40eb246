"""Finding and reading a scenario file, and applying `key.path=value` overrides."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from safelin_ros.errors import InputError, unknown_name
from safelin_ros.resources import config_directory

MAX_BYTES = 4_000_000
MAX_VALUES = 500_000


def locate(scenario: str | Path) -> Path:
    """The file at this path, or the shipped scenario of this name."""
    path = Path(scenario).expanduser()
    if path.is_file():
        return path.resolve()
    shipped = {file.stem: file for file in sorted(config_directory().glob("*.yaml"))}
    if str(scenario) not in shipped:
        raise InputError(f"no file {scenario}, and {unknown_name('shipped scenario', scenario, shipped)}")
    return shipped[str(scenario)]


def read_document(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"is larger than the limit of {MAX_BYTES} bytes")
        document = _parse(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    if not isinstance(document, dict):
        raise InputError("should hold sections such as `plant:` and `barriers:`")
    return document


def apply_overrides(document: dict[str, Any], overrides: Iterable[str]) -> None:
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {override}: write key.path=value")
        *parents, last = key.strip().split(".")
        if not text.strip():
            _refuse_blank(f"--set {key}", last)
        section = document
        for parent in parents:
            if section.get(parent) is None:
                section[parent] = {}
            section = section[parent]
            if not isinstance(section, dict):
                raise InputError(f"--set {key}: '{parent}' holds a value, not keys; set it whole")
        section[last] = _parse(text)


def _refuse_blank(where: str, key: str) -> None:
    """YAML reads a blank as null, which for these keys removes a limit."""
    if key.partition("_")[0] in ("min", "max"):
        raise InputError(f"{where}: '{key}' is blank. Write a number, or remove it to have no such limit")


def _parse(text: str | bytes) -> Any:
    try:
        loader = yaml.SafeLoader(text)
        return _plain(loader, loader.get_single_node(), [MAX_VALUES])
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"is not valid YAML: {' '.join(str(error).split())}") from error
    except RecursionError:
        raise InputError("nests too deeply, or an alias refers to itself") from None


def _plain(loader: yaml.SafeLoader, node: yaml.Node | None, budget: list[int]) -> Any:
    """Plain data with aliases expanded. A repeated key is refused: YAML would drop a limit in silence."""
    budget[0] -= 1
    if budget[0] < 0:
        raise InputError(f"holds more than the limit of {MAX_VALUES} values")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(loader, item, budget) for item in node.value]
    if not isinstance(node, yaml.MappingNode):
        return node and loader.construct_object(node)
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, item in node.value:
        name, value = str(key.value), _plain(loader, item, budget)
        if item.value == "" and value is None:
            _refuse_blank(f"line {key.start_mark.line + 1}", name)
        if name in own:
            raise InputError(f"line {key.start_mark.line + 1}: '{name}' appears twice; rename or remove one")
        if name == "<<" and isinstance(value, dict):
            merged |= value
        else:
            own[name] = value
    return merged | own
