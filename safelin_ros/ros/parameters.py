"""A scenario's values as ROS parameters."""

import itertools
import json
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from safelin_ros.errors import InputError, unknown_name
from safelin_ros.scenario.schema import ScenarioSettings

SLIP = 0.8  # how alike two names must be, as difflib counts it


def take_given(node: Node, own: Collection[str]) -> dict[str, Any]:
    """Our parameters among those given at start. All are undeclared, so that ours can be declared properly.

    Other packages' keys reach every node, through `/**` and a parent launch file. They are passed over,
    unless they look like a slip for one of ours. A key that was given to this node by name must be known.
    """
    found = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
    named, given = _given_by_name(node.get_name(), launched="peers" in found), {}
    for name, value in found.items():
        if name in _RCLPY_OWN:
            continue
        node.undeclare_parameter(name)
        head, dot, _ = name.partition(".")
        known = list(ScenarioSettings.model_fields if dot else own)
        if head in known:
            given[name] = value
        elif head != "qos_overrides" and (
            head in named or get_close_matches(head.lower(), known, cutoff=SLIP)
        ):
            raise unknown_name("ROS parameter", head, known)
    return given


def as_overrides(given: Mapping[str, Any]) -> list[str]:
    """Each of those that belong to the scenario, as `key.path=value`."""
    overrides = []
    for name, value in given.items():
        if "." in name:
            value = "y" if value is True and name.endswith(".state") else value  # ROS reads y as true
            written = isinstance(value, str) and value.startswith(("[", "{"))
            overrides.append(f"{name}={value if written else json.dumps(value, default=list)}")
    return overrides


def own_value(given: Mapping[str, Any], name: str, default: Any) -> Any:
    value = given.get(name, default)
    if isinstance(default, list) and value in (None, "null"):  # as `ros2 param dump` writes an empty list
        return default
    if isinstance(default, float):
        return as_number(name, value)
    if type(value) is not type(default):
        raise InputError(f"the ROS parameter {name} should be a {type(default).__name__}, not {value!r}")
    return value


def as_number(name: str, value: Any) -> float:
    """The YAML of `ros2 param` and of launch takes 1e-3 for text."""
    with suppress(TypeError, ValueError):
        if not isinstance(value, bool):
            return float(value)
    raise InputError(f"{name}: should be a number (got {value!r})")


def _given_by_name(node: str, launched: bool) -> set[str]:
    """The first part of each key that is listed under the node's name, or was typed for it alone."""
    names: set[str] = set()
    for flag, value in itertools.pairwise(sys.argv):
        if flag == "--params-file":
            names |= set(_listed_under(node, yaml.safe_load(Path(value).read_bytes())))
        elif flag in ("-p", "--param") and not launched:
            names.add(value.partition(":=")[0].rpartition(":")[2])
    return {str(name).partition(".")[0] for name in names}


def _listed_under(node: str, section: Any) -> Iterator[str]:
    for key, value in section.items() if isinstance(section, dict) else ():
        if str(key).rpartition("/")[2] == node and "ros__parameters" in (value or ()):
            yield from value["ros__parameters"] or ()
        elif key != "ros__parameters":
            yield from _listed_under(node, value)


def declare(node: Node, name: str, value: Any, description: str, live: bool = False) -> None:
    # Dynamic typing lets `ros2 param set` write 3 for 3.0.
    descriptor = ParameterDescriptor(description=description, read_only=not live, dynamic_typing=True)
    node.declare_parameter(name, value, descriptor, ignore_override=True)


def flatten(name: str, value: Any, description: str = "") -> Iterator[tuple[str, Any, str]]:
    """The name, value and description of each value in a section. Nested lists become JSON."""
    if isinstance(value, BaseModel | dict):
        fields = type(value).model_fields if isinstance(value, BaseModel) else {}
        for key, item in dict(value).items():
            about = fields[key].description if key in fields else None
            yield from flatten(f"{name}.{key}", item, about or description)
    elif isinstance(value, bool | int | float | str):
        yield name, value, description
    elif value:
        kinds = {type(item) for item in value} if isinstance(value, list | tuple) else {None}
        if kinds <= {int, float}:
            yield name, [float(item) for item in value], description
        else:
            yield name, list(value) if kinds == {str} else json.dumps(value, default=_plain), description


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, BaseModel) else str(value)


_RCLPY_OWN = ("use_sim_time", "start_type_description_service")
