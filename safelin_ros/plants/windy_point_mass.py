"""A planar point mass in a wind that varies with position."""

from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array, columns
from safelin_ros.plants.point_mass import PointMass
from safelin_ros.settings import Positive, about


class WindyPointMass(PointMass):
    """A point mass in a steady wind and a grid of vortices, each turning against its neighbours.

    wind = [wind_x, wind_y] + swirl * [sin(k x) cos(k y), -cos(k x) sin(k y)],   k = pi / vortex_size
    """

    linear = False

    swirl: Annotated[float, about("The vortices' strongest push [m/s^2].")] = 0.0
    vortex_size: Annotated[Positive, about("Distance between the centres of two vortices [m].")] = 2.0

    def wind(self, position: Array) -> Array:
        phase = np.pi / self.vortex_size * position
        sin, cos = self.swirl * np.sin(phase), np.cos(phase)
        return columns(self.wind_x + sin[..., 0] * cos[..., 1], self.wind_y - cos[..., 0] * sin[..., 1])
