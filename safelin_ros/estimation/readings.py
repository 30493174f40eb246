"""Which readings can be believed at all."""

import math
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant

LARGEST_STATE = 1e9
MOVING = 0.1  # of the usual range of a speed


def as_state(state: Any, size: int) -> Array | None:
    """`state` as a new array, or None unless it is `size` believable numbers."""
    try:
        array = np.array(state, float)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if array.shape == (size,) and math.hypot(*array.tolist()) < LARGEST_STATE else None


def as_command(command: Any, size: int) -> list[float] | None:
    """`command` as a list, or None unless it is `size` finite numbers."""
    try:
        values = np.asarray(command, float).ravel().tolist()
    except (TypeError, ValueError, OverflowError):
        return None
    return values if len(values) == size and all(map(math.isfinite, values)) else None


def is_frozen(plant: Plant, state: Array, next_state: Array) -> Array:
    """Whether a sensor repeated a state in which the robot moves, `(...)`."""
    moving = np.abs(plant.rate(state)) > MOVING * np.abs(plant.rate(plant.state_scale)).max()
    return moving.any(axis=-1) & (state == next_state).all(axis=-1)
