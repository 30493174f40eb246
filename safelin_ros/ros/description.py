"""The robot's URDF, from the latched `robot_description` topic."""

import json
import math
import time
from pathlib import Path
from typing import Any

import rclpy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from safelin_ros.errors import InputError
from safelin_ros.ros import qos
from safelin_ros.ros.looped import LoopedNode
from safelin_ros.runs.stack import DESCRIPTION


def save_description(node: LoopedNode, folder: Path, timeout: float = math.inf) -> str:
    """Wait for the URDF and write it into `folder`. Returns the override that names the file."""
    messages: list[Any] = []
    deadline, path = time.monotonic() + timeout, folder / f"{DESCRIPTION}.urdf"
    inbox = node.inbox(String, DESCRIPTION, qos.LATCHED)

    def arrived() -> bool:
        messages.extend(inbox)
        return bool(messages) or time.monotonic() > deadline

    node.run_until(arrived)
    if not messages:
        raise InputError(
            f"nothing published {node.resolve_topic_name(DESCRIPTION)} within {timeout:g} s: "
            "start robot_state_publisher, or name a file in plant.urdf"
        )
    path.write_text(messages[0].data, encoding="utf-8")
    return f"plant.urdf={json.dumps(str(path), ensure_ascii=False)}"


def fetch_description(folder: Path, namespace: str, timeout: float) -> str:
    """`save_description`, for a process that has no node."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = LoopedNode("safelin_up", namespace=namespace)
        try:
            return save_description(node, folder, timeout)
        finally:
            node.destroy_node()
    finally:
        rclpy.try_shutdown()
