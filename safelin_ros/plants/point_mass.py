"""A planar point mass."""

from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array, columns
from safelin_ros.plants.base import Plant
from safelin_ros.settings import NonNegative, Positive, about


class PointMass(Plant):
    """State: x, y [m], vx, vy [m/s]. Command: ax, ay [m/s^2]. All in the world frame.

    acceleration = gain * command + wind - drag * velocity
    """

    states = ("x", "y", "vx", "vy")
    commands = ("ax", "ay")
    units = {"x": "m", "y": "m", "vx": "m/s", "vy": "m/s", "ax": "m/s^2", "ay": "m/s^2"}
    ranges = {"x": (-5.0, 5.0), "y": (-5.0, 5.0), "vx": (-2.0, 2.0), "vy": (-2.0, 2.0)}
    rates = {"x": "vx", "y": "vy"}
    groups = (0, 1, 0, 1)
    mobile = True
    linear = True

    gain: Annotated[Positive, about("Acceleration obtained per acceleration commanded.")] = 1.0
    wind_x: Annotated[float, about("[m/s^2]")] = 0.0
    wind_y: Annotated[float, about("[m/s^2]")] = 0.0
    drag: Annotated[NonNegative, about("[1/s]")] = 0.0

    def wind(self, position: Array) -> Array:
        """The wind's acceleration at `position` [m/s^2]."""
        return np.array([self.wind_x, self.wind_y], position.dtype)

    def step(self, state: Array, command: Array) -> Array:
        position, velocity = state[..., :2], state[..., 2:]
        change = self.dt * (self.gain * command + self.wind(position) - self.drag * velocity)
        return np.concatenate([position + self.dt * (velocity + change / 2), velocity + change], axis=-1)

    def features(self, state: Array, command: Array) -> Array:
        return columns(state[..., 2:] / self.state_scale[2:], command / self.command_scale)
