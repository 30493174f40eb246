"""One turn of a lidar."""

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
