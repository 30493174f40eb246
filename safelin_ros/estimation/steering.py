"""Where the steering of a car-like base may stand. Its odometry shows that only while it moves."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.command_log import Sent

SHOWN, FORGOTTEN = 0.05, 0.15  # [m] of travel over which the curvature is measured, and an old one dropped
FADING = 2.0  # [s] in which that happens at rest, or the robot could never leave a wall


def curvatures(commands: Array, most: float) -> Array:
    """Of commands `(k, 2)` [1/m]; zero for one that does not drive."""
    return np.clip(commands[:, 1] / np.where(commands[:, 0], commands[:, 0], np.inf), -most, most)


class Steering:
    """Between what the path last showed, all that was commanded since, and straight ahead."""

    def __init__(self, most: float) -> None:
        self._most = most
        self.clear()

    def clear(self) -> None:
        self._shown = 0.0
        self.ends = 0.0, 0.0  # of the curvature [1/m]

    def update(self, travel: float, turn: float, seconds: float, sent: Sent, since: float) -> None:
        """Take a step of the odometry. The commands `since` that time may not have acted yet."""
        shown = min(max(turn / travel, -self._most), self._most) if travel else 0.0
        self._shown += -math.expm1(-abs(travel) / SHOWN) * (shown - self._shown)
        self._shown *= math.exp(-seconds / FADING * (abs(travel) < 0.01 * seconds))
        kept = math.exp(-abs(travel) / FORGOTTEN - seconds / FADING)
        asked = curvatures(sent.since(since), self._most).tolist()
        known = [0.0, self._shown, *asked, *(self._shown + kept * (end - self._shown) for end in self.ends)]
        self.ends = min(known), max(known)
