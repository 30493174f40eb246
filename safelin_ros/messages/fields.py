"""Stamps, arrays and orientations."""

import array
import math
from typing import Any

import numpy as np


def read_stamp(message: Any) -> float:
    """The header's stamp [s]; zero if the sender left it out."""
    stamp = message.header.stamp
    return float(stamp.sec + 1e-9 * stamp.nanosec)


def write_time(time: Any, seconds: float) -> None:
    """Fill a `builtin_interfaces/Time`."""
    whole = math.floor(seconds)
    time.sec, time.nanosec = whole, min(round((seconds - whole) * 1e9), 999_999_999)


def doubles(values: Any) -> "array.array[float]":
    """A `float64[]` field. rclpy takes this type without visiting each element, and so cannot miscast one."""
    if isinstance(values, np.ndarray):
        return array.array("d", values.astype(float, copy=False).tobytes())
    return array.array("d", values)


def read_yaw(rotation: Any) -> float:
    """The heading of a quaternion's x axis [rad]. It need not have unit length."""
    x, y, z, w = rotation.x, rotation.y, rotation.z, rotation.w
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
