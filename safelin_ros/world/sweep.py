"""What range sensors say, and where they sit. Each `stamp` is on the clock of the states' stamps [s]."""

import math
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array

MOST_POINTS = 1_000_000
TOO_MANY_POINTS = f"the cloud has over {MOST_POINTS:,} points: thin it out first"


class Mount(NamedTuple):
    """Where a sensor sits on the robot [m, rad]. `z` counts from the floor."""

    x: float
    y: float
    yaw: float
    inverted: bool = False  # half a turn more of `roll`
    z: float = 0.0
    roll: float = 0.0
    pitch: float = 0.0
    own_frame: bool = False  # the readings are labelled with the robot's own frame

    @classmethod
    def of(cls, x: float, y: float, z: float, roll: float, pitch: float, yaw: float) -> "Mount":
        if math.cos(pitch) < -1e-9:  # the same rotation
            roll, pitch, yaw = roll + math.pi, math.remainder(math.pi - pitch, math.tau), yaw + math.pi
        return cls(x, y, yaw, math.cos(roll) < 0, z, math.remainder(roll, math.pi), pitch)

    @classmethod
    def of_matrix(cls, pose: Array) -> "Mount":
        (xx, xy, _, x), (yx, yy, _, y), (zx, zy, zz, z) = pose[:3].tolist()
        pitch = math.atan2(-zx, math.hypot(xx, yx))
        if math.hypot(xx, yx) < 1e-6:  # roll and yaw are then about one axis
            return cls.of(x, y, z, 0.0, pitch, math.atan2(-xy, yy))
        return cls.of(x, y, z, math.atan2(zy, zz), pitch, math.atan2(yx, xx))

    @property
    def matrix(self) -> Array:
        """From the sensor's frame to the robot's, `(3, 4)`."""
        angles = np.array([self.roll + math.pi * self.inverted, self.pitch, self.yaw])
        (cr, cp, cy), (sr, sp, sy) = np.cos(angles), np.sin(angles)
        tilt = np.array([[cp, sp * sr, sp * cr], [0, cr, -sr], [-sp, cp * sr, cp * cr]])
        return np.column_stack([[[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]] @ tilt, [self.x, self.y, self.z]])

    @property
    def tilt(self) -> float:
        """Of its plane from the level [rad]."""
        return math.acos(abs(math.cos(self.roll) * math.cos(self.pitch)))

    def placed(self, x: float, y: float, yaw: float) -> "Mount":
        """The sensor's pose in the frame in which the robot's is `x, y, yaw`."""
        cos, sin = math.cos(yaw), math.sin(yaw)
        return Mount(
            x + cos * self.x - sin * self.y, y + sin * self.x + cos * self.y, yaw + self.yaw, *self[3:]
        )


class Sweep(NamedTuple):
    """What a `LaserScan` says, as it says it: ranges may be 0, NaN or infinite."""

    stamp: float
    ranges: Array  # [m]
    angle_min: float  # [rad]
    angle_increment: float
    range_min: float
    range_max: float
    frame: str = ""


class Echo(NamedTuple):
    """What a `Range` says: something is that far away, anywhere in a cone."""

    stamp: float
    range: float  # [m]
    field_of_view: float  # [rad]
    min_range: float
    max_range: float
    frame: str = ""


class Cloud(NamedTuple):
    stamp: float
    points: Array  # (N, 3), float32, in the sensor's frame; NaN where there is no depth
    frame: str = ""


class Survey(NamedTuple):
    """A cloud, boiled down to sectors around its sensor. Bearings count from the robot's heading."""

    stamp: float
    table: Array  # as `kernels.clearances.survey` fills it
    origin: tuple[float, float, float]  # the sensor's, on the robot
    valid: int  # points
    fault: str = ""  # why the cloud could not be read

    @classmethod
    def failed(cls, stamp: float, fault: str) -> "Survey":
        return cls(stamp, np.zeros((7, 0)), (0.0, 0.0, 0.0), 0, fault)


Reading = Sweep | Echo | Cloud | Survey
