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


def state_fault(plant: Plant, state: Any) -> str:
    """Why `as_state` refused `state`, or else its stamp."""
    if np.shape(state) != (len(plant.states),):
        return f"the state is not {len(plant.states)} numbers"
    bad = [name for name, value in zip(plant.states, state, strict=True) if not abs(value) < LARGEST_STATE]
    if bad and set(bad) <= set(plant.rates.values()):
        return f"the state has positions, but its velocities are empty or NaN ({', '.join(bad)})"
    return f"the state holds NaN, or a joint is missing from it ({', '.join(bad) or 'its stamp'})"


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
