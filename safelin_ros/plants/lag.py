"""A drive whose speed follows its command with a first-order lag."""

from typing import Any

import numpy as np

from safelin_ros.arrays import Array, columns


def follow(speed: Array, command: Array, response_time: Any, dt: float) -> Array:
    """The speed after `dt`: `v' = v + (1 - exp(-dt / response_time)) (u - v)`."""
    return speed - np.expm1(-dt / response_time) * (command - speed)


def lag_features(speed: Array, command: Array, scale: Any) -> Array:
    """Terms for a wrong lag and for a wrong top speed, `(..., 2)`."""
    return columns((command - speed) / scale, command / scale)
