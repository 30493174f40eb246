"""Where a sensor sits, from static transforms."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.world.sweep import Mount

TRANSFORMS = "tf2_msgs/msg/TFMessage"
FLOOR = "base_footprint"  # by REP 120. Without it, the robot's frame is taken to be on the floor.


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
        base, sensor = base.lstrip("/"), sensor.lstrip("/")
        if not sensor or (pose := self._between(base, sensor)) is None:
            return None
        if (floor := self._between(base, "".join(base.rpartition("/")[:2]) + FLOOR)) is not None:
            pose[2, 3] -= floor[2, 3]
        return Mount.of_matrix(pose)._replace(own_frame=base == sensor)

    def _between(self, base: str, frame: str) -> Array | None:
        if base == frame:
            return np.eye(4)
        (base_root, base_pose), (root, pose) = self._rooted(base), self._rooted(frame)
        joined = base_root and base_root == root and np.isfinite([base_pose, pose]).all()
        return np.linalg.solve(base_pose, pose) if joined else None

    def _rooted(self, frame: str) -> tuple[str, Array]:
        pose = np.eye(4)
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
    matrix[:3, :3] += 2 * (turn.w * cross + cross @ cross) / (square or np.nan)
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix
