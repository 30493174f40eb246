"""A base that steers like a car."""

from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants.diff_drive import DiffDrive
from safelin_ros.settings import Positive, about


class Ackermann(DiffDrive):
    """State and command as `diff_drive`, at the middle of the rear axle. It turns only while it drives."""

    min_turning_radius: Annotated[Positive, about("Of the middle of the rear axle, at full lock [m].")]

    @property
    def most_curvature(self) -> float:
        return 1 / self.min_turning_radius

    def _speeds(self, state: Array, command: Array) -> Array:
        speeds = super()._speeds(state, command)
        most = np.abs(speeds[..., 0]) * self.most_curvature
        speeds[..., 1] = np.minimum(np.maximum(speeds[..., 1], -most), most)
        return speeds
