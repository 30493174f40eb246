"""Checks of what callers pass in against the paper's bounds."""

from numbers import Integral, Real
from operator import index
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError

# Values normalised in single precision can exceed 1 by rounding.
UNIT_BOUND = 1 + 1e-6


def check_index(name: str, value: Any, count: int) -> int:
    try:
        if 0 <= index(value) < count:
            return index(value)
    except TypeError:
        pass
    raise InputError(f"{name} must be an integer from 0 to {count - 1}, not {value!r}")


def check_count(name: str, value: Any, least: int = 1) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if not (whole and value >= least):
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_steps(name: str, values: Any, horizon: int) -> None:
    try:
        length = len(values)
    except TypeError:
        raise InputError(f"{name} must be a sequence with one entry per step, not {values!r}") from None
    if length != horizon:
        raise InputError(f"{name} has {length} entries; give one for each of the {horizon} steps")


def check_losses(losses: Any, horizon: int) -> list[float]:
    check_steps("losses", losses, horizon)
    try:
        values = [float(loss) for loss in losses]
    except (TypeError, ValueError):
        raise InputError(f"losses must be numbers, not {losses!r}") from None
    for step, loss in enumerate(values):
        if not abs(loss) <= UNIT_BOUND:
            raise InputError(
                f"the loss at step {step} is {loss}, and must lie in [-1, 1]: "
                "divide every loss by the largest that can occur"
            )
    return values


def check_features(features: Any, axes: tuple[str, ...]) -> Array:
    """A copy of `features` as floats with the named axes, each vector of norm at most 1."""
    expected = f"features must be an array of numbers with shape [{', '.join(axes)}]"
    try:
        array = np.array(features, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected} ({error})") from error
    if array.ndim != len(axes) or array.size == 0:
        raise InputError(f"{expected}, not {list(array.shape)}")
    if not np.isfinite(array).all():
        raise InputError("features must be finite, and these hold NaN or infinity")
    largest = np.linalg.norm(array, axis=-1).max()
    if largest > UNIT_BOUND:
        raise InputError(
            f"a feature vector has norm {largest:.7g}, and the limit is 1: "
            "divide all features by the largest norm that can occur"
        )
    return array
