"""`LaserScan`, and the lidar's pose from static transforms."""

import array
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.messages.fields import read_stamp, write_time
from safelin_ros.world.sweep import Mount, Sweep

SCAN_TYPE = "sensor_msgs/msg/LaserScan"
_LIMITS = ("angle_min", "angle_increment", "range_min", "range_max")


def read_scan(message: Any) -> Sweep:
    limits = {name: float(getattr(message, name)) for name in _LIMITS}
    return Sweep(read_stamp(message), np.array(message.ranges, dtype=float), **limits)


def write_scan(message: Any, sweep: Sweep) -> None:
    write_time(message.header.stamp, sweep.stamp)
    for name in _LIMITS:
        setattr(message, name, float(getattr(sweep, name)))
    message.angle_max = float(sweep.angle_min + (len(sweep.ranges) - 1) * sweep.angle_increment)
    message.ranges = array.array("f", sweep.ranges.astype(np.float32).tobytes())


class StaticFrames:
    """The tree of frames that `/tf_static` has described so far."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Array]] = {}

    def add(self, transforms: Iterable[Any]) -> None:
        """Take `TransformStamped` messages."""
        for each in transforms:
            self._parents[each.child_frame_id.lstrip("/")] = each.header.frame_id.lstrip("/"), _matrix(each)

    def mount(self, base: str, sensor: str) -> Mount | None:
        """Where the frame `sensor` is in `base`, or None if no chain of transforms joins them."""
        if not self._parents or base == sensor:  # a scan labelled with the robot's frame tells nothing
            return None
        (base_root, base_pose), (sensor_root, sensor_pose) = self._rooted(base), self._rooted(sensor)
        if not base_root or base_root != sensor_root or not np.isfinite([base_pose, sensor_pose]).all():
            return None
        pose = np.linalg.solve(base_pose, sensor_pose)
        return Mount(
            pose.item(0, 3), pose.item(1, 3), math.atan2(pose[1, 0], pose[0, 0]), pose.item(2, 2) < 0
        )

    def _rooted(self, frame: str) -> tuple[str, Array]:
        frame, pose = frame.lstrip("/"), np.eye(4)
        for _ in self._parents:  # bounded, in case the frames form a loop
            if frame not in self._parents:
                break
            frame, step = self._parents[frame]
            pose = step @ pose
        return frame, pose


def _matrix(message: Any) -> Array:
    shift, turn = message.transform.translation, message.transform.rotation
    cross = np.array([[0.0, -turn.z, turn.y], [turn.z, 0.0, -turn.x], [-turn.y, turn.x, 0.0]])
    square = turn.x**2 + turn.y**2 + turn.z**2 + turn.w**2
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (turn.w * cross + cross @ cross) / (square or math.nan)
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix
