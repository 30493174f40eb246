"""A lower and an upper limit on one state."""

from typing import Annotated

import numpy as np

from safelin_ros.errors import InputError
from safelin_ros.limits.base import LinearBarrier, interval, refuse_degrees
from safelin_ros.settings import about


class Bounds(LinearBarrier):
    """Keeps one state between `min` and `max`."""

    state: Annotated[str, about("The state's name.")]
    min: Annotated[float | None, about("Lower limit, in the state's unit.")] = None
    max: Annotated[float | None, about("Upper limit.")] = None

    def prepare(self) -> None:
        sides = [(sign, limit) for sign, limit in ((1.0, self.min), (-1.0, self.max)) if limit is not None]
        if not sides:
            raise InputError("give `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise InputError(f"min ({self.min:g}) must be below max ({self.max:g})")
        refuse_degrees(self.plant, self.state, self.min, self.max)
        signs, limits = np.array(sides).T
        normals = np.zeros((len(self.plant.states), len(sides)))
        normals[self.plant.index(self.state)] = signs
        self.set_planes(normals, -signs * limits)

    def describe(self) -> list[str]:
        return [interval(self.plant, self.state, self.min, self.max)]
