"""`safelin_plan`: checks a launch file's arguments and writes its nodes as JSON. It is not for users."""

import json
import shlex
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from safelin_ros.errors import InputError
from safelin_ros.runs.launch_arguments import TOPICS
from safelin_ros.runs.stack import DESCRIPTION, Stack, read_settings


def plan(given: Mapping[str, str], without: Collection[str], folder: str) -> dict[str, Any]:
    """A model that has to be made goes into `folder`."""
    stack = _stack(given, without)
    settings = read_settings(stack.scenario, stack.overrides)
    if settings.plant.urdf != DESCRIPTION or stack.self_contained:
        stack = stack.with_model(stack.load(), Path(folder))
    nodes = [
        {"name": name, "arguments": stack.arguments(name), "restarted": name in stack.restarted}
        for name in stack.nodes
    ]
    return {"nodes": nodes, "environment": stack.environment(), "rqt": _flag(given, "rqt")}


def main() -> int:
    request = json.loads(sys.argv[1])
    try:
        Path(request["folder"], "plan.json").write_text(json.dumps(plan(**request)), encoding="utf-8")
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


def _stack(given: Mapping[str, str], without: Collection[str]) -> Stack:
    try:
        overrides = shlex.split(given["set"])
    except ValueError as error:
        raise InputError(f"set:={given['set']}: {error}") from error
    return Stack.plan(
        given["scenario"],
        [*overrides, *(f"ros.topics.{name}='{given[name]}'" for name in TOPICS if given[name])],
        [*without, *given["without"].replace(",", " ").split()],
        given.get("side"),
        model=given["model"] or None,
        params_file=given["params_file"] or None,
        out=given["out"] or None,
        use_sim_time=_flag(given, "use_sim_time"),
        seed=_number(given, "seed", int) or 0,
        duration=_number(given, "duration", float),
        episodes=_number(given, "episodes", int),
    )


def _flag(given: Mapping[str, str], name: str) -> bool:
    if given[name].lower() not in ("", "true", "false"):
        raise InputError(f"{name}:={given[name]}: write true or false")
    return given[name].lower() == "true"


def _number(given: Mapping[str, str], name: str, kind: type) -> Any:
    if not given.get(name):
        return None
    try:
        if 0 <= kind(given[name]) < sys.maxsize:
            return kind(given[name])
    except ValueError:
        pass
    raise InputError(f"{name}:={given[name]}: write a{' whole' * (kind is int)} number, 0 or more")
