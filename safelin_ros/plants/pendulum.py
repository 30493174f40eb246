"""A torque-driven pendulum."""

from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array, columns
from safelin_ros.plants.base import Plant
from safelin_ros.settings import NonNegative, Positive, about


class Pendulum(Plant):
    """State: angle [rad], velocity [rad/s]. Command: torque [Nm].

    inertia * acceleration = mass * gravity * center_of_mass * sin(angle - upright_angle)
                             - damping * velocity + torque
    """

    states = ("angle", "velocity")
    commands = ("torque",)
    units = {"angle": "rad", "velocity": "rad/s", "torque": "Nm"}
    ranges = {"angle": (-np.pi, np.pi), "velocity": (-8.0, 8.0)}
    rates = {"angle": "velocity"}
    angles = ("angle",)
    drives = {"torque": "velocity"}
    joints = ("pendulum",)

    mass: Annotated[Positive, about("[kg]")]
    center_of_mass: Annotated[NonNegative, about("Distance from the pivot [m].")]
    inertia: Annotated[Positive | None, about("About the pivot [kg m^2]; a point mass's by default.")] = None
    damping: Annotated[NonNegative, about("[Nm s/rad]")] = 0.0
    gravity: Annotated[float, about("[m/s^2]")] = 9.81
    upright_angle: Annotated[float, about("The angle read when upright; pi if 0 is hanging [rad].")] = 0.0

    def step(self, state: Array, command: Array) -> Array:
        angle, velocity = state[..., 0], state[..., 1]
        inertia = self.inertia or self.mass * self.center_of_mass**2
        weight = self.mass * self.gravity * self.center_of_mass
        torque = weight * np.sin(angle - self.upright_angle) - self.damping * velocity + command[..., 0]
        velocity = velocity + self.dt / inertia * torque
        return columns(angle + self.dt * velocity, velocity)

    def features(self, state: Array, command: Array) -> Array:
        angle = state[..., 0]
        velocity = state[..., 1] / self.state_scale.item(1)
        return columns(np.sin(angle), np.cos(angle), velocity, command[..., 0] / self.command_scale.item())
