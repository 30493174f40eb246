"""Sensors' poses on the robot, from `/tf_static`."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

from safelin_ros.messages.frames import TRANSFORMS, StaticFrames
from safelin_ros.ros import qos
from safelin_ros.ros.base import ScenarioNode
from safelin_ros.world.sweep import Mount


class Mounts:
    def __init__(self, node: ScenarioNode) -> None:
        self.base = node.scenario.settings.ros.base_frame  # until the odometry names it
        self._frames = StaticFrames()
        self._transforms: Iterable[Any] = ()
        if find_spec("tf2_msgs"):
            self._transforms = node.inbox(TRANSFORMS, "/tf_static", qos.ALL_LATCHED)

    def of(self, message: Any) -> Mount | None:
        for each in self._transforms:
            self._frames.add(each.transforms)
        return self._frames.mount(self.base, message.header.frame_id)
