"""The array type that the package passes around, and small helpers on it."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray


def columns(first: Array, *rest: Any) -> Array:
    """The arguments side by side along a new last axis, each broadcast to the shape of the first."""
    result = np.empty((*first.shape, 1 + len(rest)), first.dtype)
    for index, column in enumerate((first, *rest)):
        result[..., index] = column
    return result


def wrap(angle: Any) -> Any:
    """The same angle in [-pi, pi]; exact for an angle that is there already."""
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))
