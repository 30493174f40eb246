"""One turn of a lidar."""

import math
from typing import NamedTuple

from safelin_ros.arrays import Array


class Sweep(NamedTuple):
    """What a `LaserScan` says, as it says it: ranges may be 0, NaN or infinite."""

    stamp: float  # [s], on the clock of the states' stamps
    ranges: Array  # [m]
    angle_min: float  # [rad]
    angle_increment: float
    range_min: float
    range_max: float


class Mount(NamedTuple):
    """Where a lidar sits on the robot."""

    x: float
    y: float
    yaw: float
    inverted: bool = False

    def placed(self, x: float, y: float, yaw: float) -> "Mount":
        """The lidar's pose in the frame in which the robot's is `x, y, yaw`."""
        cos, sin = math.cos(yaw), math.sin(yaw)
        return Mount(
            x + cos * self.x - sin * self.y, y + sin * self.x + cos * self.y, yaw + self.yaw, self.inverted
        )
