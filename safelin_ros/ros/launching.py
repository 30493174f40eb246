"""A `Stack` as a description for `ros2 launch`."""

import atexit
import shlex
import shutil
import sys
import tempfile
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
    UnsetEnvironmentVariable,
)
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from safelin_ros.errors import InputError
from safelin_ros.runs.stack import DESCRIPTION, OPTIONAL, Stack, read_settings
from safelin_ros.scenario.ros import Topics

ARGUMENTS = {
    "scenario": "A YAML file, or the name of a shipped scenario.",
    "model": "A model file. Without one a simulation makes its own, and a robot starts from the prior.",
    "set": "Changes to the scenario, as key.path=value, separated by spaces.",
    "without": f"Nodes to leave out, separated by commas: {', '.join(OPTIONAL)}.",
    "namespace": "For every node and relative topic.",
    **{name: f"The topic's name, in place of ros.topics.{name}." for name in Topics.model_fields},
    "use_sim_time": "true to stamp commands with the time on /clock.",
    "seed": "Fixes the simulator and the policy.",
    "duration": "End after this many simulated seconds.",
    "out": "A folder to record a bag in, for `safelin report`.",
    "rqt": "true to open rqt with the shipped perspective.",
}
ONLY_WHERE_NAMED = {
    "side": "plant or controller.",
    "episodes": "How many to learn over; 0 for the scenario's own number.",
}
RESTARTED = ("dynamics_estimator", "watchdog", "recorder")  # on a robot, which need not stop for these


def describe(without: Collection[str] = (), **defaults: str | None) -> LaunchDescription:
    """`defaults` gives launch arguments their values; None makes one required."""
    about = ARGUMENTS | {name: text for name, text in ONLY_WHERE_NAMED.items() if name in defaults}
    declared = [
        DeclareLaunchArgument(name, default_value=defaults.get(name, ""), description=text)
        for name, text in about.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=partial(_actions, list(about), without))])


def _actions(names: list[str], without: Collection[str], context: Any) -> list[Any]:
    given = {name: context.launch_configurations[name] for name in names}
    stack = _plan(given, without)
    settings = read_settings(stack.scenario, stack.overrides)
    if settings.plant.urdf != DESCRIPTION or stack.self_contained:
        folder = Path(tempfile.mkdtemp(prefix="safelin-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        stack = stack.with_model(stack.load(), folder)
    actions: list[Any] = [
        SetEnvironmentVariable(name, value) if value else UnsetEnvironmentVariable(name)
        for name, value in stack.environment().items()
    ]
    for name in stack.nodes:
        restarted = settings.simulator is None and name in RESTARTED
        on_exit = (
            {"respawn": True, "respawn_delay": 1.0}
            if restarted
            else {"on_exit": Shutdown(reason=f"{name} ended")}
        )
        actions.append(
            Node(
                package="safelin_ros",
                executable=name,
                arguments=stack.arguments(name),
                output="screen",
                **on_exit,
            )
        )
    if _flag(given, "rqt"):
        viewer = [sys.executable, "-m", "safelin_ros.ros.viewer", f"/{stack.namespace.strip('/')}"]
        actions.append(ExecuteProcess(cmd=viewer, name="rqt", sigterm_timeout="1", sigkill_timeout="1"))
    return actions


def _plan(given: dict[str, str], without: Collection[str]) -> Stack:
    topics = [f"ros.topics.{name}='{given[name]}'" for name in Topics.model_fields if given[name]]
    return Stack.plan(
        given["scenario"],
        [*shlex.split(given["set"]), *topics],
        [*without, *given["without"].replace(",", " ").split()],
        given.get("side"),
        model=given["model"] or None,
        out=given["out"] or None,
        namespace=given["namespace"],
        use_sim_time=_flag(given, "use_sim_time"),
        seed=_number(given, "seed", int) or 0,
        duration=_number(given, "duration", float),
        episodes=_number(given, "episodes", int),
    )


def _flag(given: dict[str, str], name: str) -> bool:
    if given[name].lower() not in ("", "true", "false"):
        raise InputError(f"{name}:={given[name]}: write true or false")
    return given[name].lower() == "true"


def _number(given: dict[str, str], name: str, kind: type) -> Any:
    if not given.get(name):
        return None
    try:
        if 0 <= kind(given[name]) < sys.maxsize:
            return kind(given[name])
    except ValueError:
        pass
    raise InputError(f"{name}:={given[name]}: write a{' whole' * (kind is int)} number, 0 or more")
