"""A scenario's values as ROS parameters."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pydantic import BaseModel
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from safelin_ros.errors import InputError, unknown_name
from safelin_ros.scenario.schema import ScenarioSettings


def take_given(node: Node) -> dict[str, Any]:
    """The parameters given at start, removed from the node so that they can be declared properly."""
    given = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
    given = {name: value for name, value in given.items() if name not in _RCLPY_OWN}
    for name in given:
        node.undeclare_parameter(name)
    return given


def as_overrides(given: Mapping[str, Any], own: Collection[str]) -> list[str]:
    """Each given parameter that is not one of the node's `own`, as `key.path=value`."""
    overrides = []
    for name, value in given.items():
        if name.partition(".")[0] in ScenarioSettings.model_fields and "." in name:
            written = isinstance(value, str) and value.startswith(("[", "{"))
            overrides.append(f"{name}={value if written else json.dumps(value, default=list)}")
        elif name not in own and not name.startswith("qos_overrides."):
            raise unknown_name("ROS parameter", name, own)
    return overrides


def own_value(given: Mapping[str, Any], name: str, default: Any) -> Any:
    value = given.get(name, default)
    if isinstance(default, float) and type(value) is int:
        return float(value)
    if type(value) is not type(default):
        raise InputError(f"the ROS parameter {name} should be a {type(default).__name__}, not {value!r}")
    return value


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
