"""A plant of your own that must balance: a quadrotor in a vertical plane."""

import numpy as np

from safelin_ros import Plant


class Quadrotor(Plant):
    states = ("x", "z", "tilt", "vx", "vz", "spin")  # [m], [rad], and per second
    commands = ("thrust", "torque")  # [N], [Nm]
    rates = {"x": "vx", "z": "vz", "tilt": "spin"}
    ranges = {"x": (-3, 3), "vx": (-3, 3), "vz": (-3, 3), "spin": (-5, 5)}

    mass: float = 0.5  # [kg]
    inertia: float = 0.01  # [kg m^2]
    drag: float = 0.0  # [1/s]

    def step(self, state, command):
        tilt, push = state[..., 2] + self.dt / 2 * state[..., 5], command[..., 0] / self.mass
        across = -push * np.sin(tilt) - self.drag * state[..., 3]
        up = push * np.cos(tilt) - 9.81 - self.drag * state[..., 4]
        gained = self.dt * np.stack([across, up, command[..., 1] / self.inertia], axis=-1)
        place, velocity = state[..., :3], state[..., 3:]
        return np.concatenate([place + self.dt * (velocity + gained / 2), velocity + gained], axis=-1)

    def features(self, state, command):
        tilt = state[..., 2] + self.dt / 2 * state[..., 5]
        thrust, torque = command[..., 0] / 10, command[..., 1] / 0.3
        terms = thrust * np.sin(tilt), thrust * np.cos(tilt), torque, state[..., 3] / 3, state[..., 4] / 3
        return np.stack(terms, axis=-1)
