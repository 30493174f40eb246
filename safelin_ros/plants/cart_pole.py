"""A pole hinged on a cart that a force drives along a rail."""

from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array, columns
from safelin_ros.plants.base import Plant
from safelin_ros.settings import NonNegative, Positive, about


class CartPole(Plant):
    """State: position [m], angle [rad], velocity [m/s], angular_velocity [rad/s]. Command: force [N].

    The angle is zero upright and positive when the pole leans toward larger positions. The pole's mass
    sits at `length` from the hinge.
    """

    states = ("position", "angle", "velocity", "angular_velocity")
    commands = ("force",)
    units = {"position": "m", "angle": "rad", "velocity": "m/s", "angular_velocity": "rad/s", "force": "N"}
    ranges = {"angle": (-np.pi, np.pi), "velocity": (-3.0, 3.0), "angular_velocity": (-10.0, 10.0)}
    rates = {"position": "velocity", "angle": "angular_velocity"}
    angles = ("angle",)
    drives = {"force": "velocity"}
    groups = (0, 1, 0, 1)
    joints = ("cart", "pole")

    cart_mass: Annotated[Positive, about("[kg]")]
    pole_mass: Annotated[Positive, about("[kg]")]
    length: Annotated[Positive, about("From the hinge to the pole's mass [m].")]
    cart_damping: Annotated[NonNegative, about("[N s/m]")] = 0.0
    pole_damping: Annotated[NonNegative, about("[Nm s/rad]")] = 0.0
    gravity: Annotated[float, about("[m/s^2]")] = 9.81

    def step(self, state: Array, command: Array) -> Array:
        sin, cos, spin = np.sin(state[..., 1]), np.cos(state[..., 1]), state[..., 3]
        # The pole's tangential acceleration if the cart were held still.
        tipping = self.gravity * sin - self.pole_damping / (self.pole_mass * self.length) * spin
        pull = self.pole_mass * (self.length * spin**2 * sin - tipping * cos)
        force = command[..., 0] - self.cart_damping * state[..., 2] + pull
        acceleration = force / (self.cart_mass + self.pole_mass * sin**2)
        rates = state[..., 2:] + self.dt * columns(acceleration, (tipping - acceleration * cos) / self.length)
        return np.concatenate([state[..., :2] + self.dt * rates, rates], axis=-1)

    def features(self, state: Array, command: Array) -> Array:
        """The equations' own terms. Those times sin^2 follow a wrong ratio of the masses to first order."""
        sin, cos = np.sin(state[..., 1]), np.cos(state[..., 1])
        velocity, spin = state[..., 2] / self.state_scale.item(2), state[..., 3] / self.state_scale.item(3)
        force, whirl, square = command[..., 0] / self.command_scale.item(), spin**2 * sin, sin**2
        cart = columns(force, whirl, velocity, force * square, whirl * square, sin, sin * square, spin)
        both = np.stack([cart, cart], axis=-2)
        both[..., 0, 5:] *= cos[..., None]
        both[..., 1, :5] *= cos[..., None]
        return both / (1 + self.pole_mass / self.cart_mass * square)[..., None, None]
