"""A `Stack` as a description for `ros2 launch`.

`ros2` runs on the system's Python, so this imports only what ROS 2 brings. The stack itself is planned by
`safelin_plan`, which runs on the nodes' Python.
"""

import atexit
import inspect
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection
from functools import partial
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    Shutdown,
)
from launch.events import matches_action
from launch.events.process import ShutdownProcess
from launch.launch_description import LaunchDescription
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from safelin_ros.errors import InputError
from safelin_ros.runs.launch_arguments import (
    ARGUMENTS,
    LAUNCHER_VARIABLE,
    ONLY_WHERE_NAMED,
    RESTART_DELAY,
    full_namespace,
    own_values,
)

PACKAGE = "safelin_ros"


def describe(without: Collection[str] = (), **defaults: str | None) -> LaunchDescription:
    """`defaults` gives launch arguments their values; None makes one required."""
    about = ARGUMENTS | {name: text for name, text in ONLY_WHERE_NAMED.items() if name in defaults}
    defaults = {name: defaults.get(name, "") for name in about}
    declared = [
        DeclareLaunchArgument(name, default_value=defaults[name], description=about[name]) for name in about
    ]
    # A group, so that our defaults do not become those of a parent's later arguments.
    return LaunchDescription(
        [GroupAction([*declared, OpaqueFunction(function=partial(_actions, defaults, without))])]
    )


def _actions(defaults: dict[str, str | None], without: Collection[str], context: Any) -> list[Any]:
    includes, pushed = _includes(), context.launch_configurations.get("ros_namespace", "")
    passed = [
        perform_substitutions(context, normalize_to_list_of_substitutions(name))
        for name, _ in (includes[0].launch_arguments if includes else ())
    ]
    given, ignored = own_values(context.launch_configurations, defaults, passed if includes else defaults)
    namespace = full_namespace(pushed, given.pop("namespace"), "namespace" in passed)
    plan = _plan(context, given, without)
    environment = {**context.environment, **plan["environment"], LAUNCHER_VARIABLE: str(os.getpid())}
    environment = {name: value for name, value in environment.items() if value is not None}
    ending: list[Any] = []  # filled below, once the nodes exist
    nodes = [
        Node(
            package=PACKAGE,
            executable=node["name"],
            namespace=namespace or None,
            arguments=node["arguments"],
            env=environment,
            output="screen",
            respawn=node["restarted"],
            respawn_delay=RESTART_DELAY,
            on_exit=partial(_on_exit, node["restarted"], ending),
        )
        for node in plan["nodes"]
    ]
    # A parent's own nodes, and its other robots, go on. So does a robot's watchdog, which holds it still.
    ours = [action for action, node in zip(nodes, plan["nodes"], strict=True) if not node["restarted"]]
    if len(includes) > 1:
        ending += [EmitEvent(event=ShutdownProcess(process_matcher=matches_action(each))) for each in ours]
    else:
        ending.append(Shutdown(reason="a node has ended"))
    actions = [
        LogInfo(msg=f"safelin_ros: {name} was not passed to it, so it is not used") for name in ignored
    ]
    if plan["rqt"]:
        viewer = [sys.executable, "-m", "safelin_ros.ros.viewer", namespace or "/"]
        actions.append(
            ExecuteProcess(cmd=viewer, name="rqt", env=environment, sigterm_timeout="1", sigkill_timeout="1")
        )
    return [*nodes, *actions]


def _on_exit(restarted: bool, ending: list[Any], event: Any, context: Any) -> list[Any]:
    if context.is_shutdown or (restarted and event.returncode != 2):  # bad input would only come again
        return []
    actions, ending[:] = list(ending), []
    return actions


def _includes() -> list[Any]:
    """The actions that included this file, innermost first. `ros2 launch` itself makes the outermost.

    A parent's arguments and ours share one scope, and only these say which were meant for us. The launch
    context does not hold them, but the calls that led here do.
    """
    found, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        found += [value for value in frame.f_locals.values() if isinstance(value, IncludeLaunchDescription)][
            :1
        ]
    return list(dict.fromkeys(found))


def _plan(context: Any, given: dict[str, str], without: Collection[str]) -> dict[str, Any]:
    folder = tempfile.mkdtemp(prefix="safelin-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    request = json.dumps({"given": given, "without": list(without), "folder": folder})
    planner = ExecutableInPackage("safelin_plan", PACKAGE).perform(context)
    done = subprocess.run([planner, request], capture_output=True, text=True, env=dict(context.environment))
    if done.returncode:
        raise InputError(done.stderr.strip())
    with open(os.path.join(folder, "plan.json"), encoding="utf-8") as file:
        return dict(json.load(file))
