"""Mistakes in how the filter is connected, found in the ROS graph."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters

from safelin_ros.errors import InputError
from safelin_ros.ros.base import ScenarioNode
from safelin_ros.runs.stack import DISTANT_RECORDER

UNNAMED = "_NODE_NAME_UNKNOWN_"  # an endpoint is discovered a moment before its node's name is
ANSWER_TIME = 2.0  # [s] that a controller gets to tell its joints


def refuse_equal_topics(node: ScenarioNode) -> None:
    topics = {key: node.resolve_topic_name(name) for key, name in dict(node.topics).items()}
    for key, name in topics.items():
        if key != "command" and name == topics["command"]:
            raise InputError(
                f"command and {key} are both {name} after remapping, so the filter would be bypassed: "
                "give them different names"
            )


def faults(node: ScenarioNode, inputs: list[tuple[str, str, str]], command_type: str | None) -> list[str]:
    """Peers of the wrong type. Each of `inputs` is a key of `ros.topics`, a topic and its type."""
    found = []
    for key, name, kind in inputs:
        topic = node.resolve_topic_name(name)
        found += _mismatches(node.get_publishers_info_by_topic(topic), "publishes", topic, key, kind)
    if command_type is not None:
        topic = node.resolve_topic_name(node.topics.command)
        found += _mismatches(
            node.get_subscriptions_info_by_topic(topic), "expects", topic, "command", command_type
        )
    return found


def bypasses(node: ScenarioNode) -> list[str]:
    """One sentence for each rival on `command`."""
    topic = node.resolve_topic_name(node.topics.command)
    rivals = [
        endpoint_name(each) for each in node.get_publishers_info_by_topic(topic) if each.node_name != UNNAMED
    ]
    for own in (node.get_fully_qualified_name(), f"{node.get_namespace().rstrip('/')}/watchdog"):
        if own in rivals:
            rivals.remove(own)
    return [f"{name} also publishes on {topic}, which bypasses the filter" for name in sorted(rivals)]


class JointOrder:
    """Asks each subscriber of `command` for its `joints` parameter, as ros2_control's controllers have."""

    def __init__(self, node: ScenarioNode) -> None:
        self._node, self._topic = node, node.resolve_topic_name(node.topics.command)
        self._asking: dict[str, tuple[Any, Any, float]] = {}  # by node: client, future, deadline
        self._settled: set[str] = set()
        self._cleared = False

    def check(self) -> str | None:
        """Why the robot may not start moving yet, if it may not. Raises InputError for a different order."""
        node = self._node
        subscribers = node.get_subscriptions_info_by_topic(self._topic)
        bystanders = ("recorder", DISTANT_RECORDER, UNNAMED)
        names = {endpoint_name(each) for each in subscribers if each.node_name not in bystanders}
        self._settled &= names
        for name in names - self._settled - self._asking.keys():
            client: Any = node.create_client(GetParameters, f"{name}/get_parameters")
            self._asking[name] = client, None, time.monotonic() + ANSWER_TIME
        for name in list(self._asking):
            self._follow_up(name)
        self._cleared = self._cleared or bool(names and not self._asking)
        if self._cleared:
            return None
        return "checking the controller's joint order" if names else f"nothing subscribes to {self._topic}"

    def _follow_up(self, name: str) -> None:
        client, future, deadline = self._asking[name]
        if future is None and client.service_is_ready():
            self._asking[name] = client, client.call_async(GetParameters.Request(names=["joints"])), deadline
        elif (answered := future is not None and future.done()) or time.monotonic() > deadline:
            del self._asking[name]
            self._settled.add(name)
            self._node.destroy_client(client)
            theirs = (
                [joint for each in future.result().values for joint in each.string_array_value]
                if answered
                else []
            )
            if theirs and theirs != list(self._node.plant.joints):
                raise InputError(
                    f"{name} takes commands in the order [{', '.join(theirs)}], but plant.joints is "
                    f"[{', '.join(self._node.plant.joints)}]: make plant.joints match"
                )


def _mismatches(endpoints: list[Any], verb: str, topic: str, key: str, kind: str) -> list[str]:
    found = set()
    for each in endpoints:
        if each.topic_type != kind:
            theirs, ours = each.topic_type.rpartition("/")[2], kind.rpartition("/")[2]
            fix = f": set ros.{key}_type to {theirs}" if {theirs, ours} == {"Twist", "TwistStamped"} else ""
            found.add(f"{endpoint_name(each)} {verb} {theirs} on {topic}, but the filter uses {ours}{fix}")
    return sorted(found)


def endpoint_name(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"
