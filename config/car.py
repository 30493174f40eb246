"""A plant and a barrier of your own: a small car, and a limit on how hard it corners."""

import numpy as np

from safelin_ros import Barrier, Plant


class Car(Plant):
    states = ("speed", "yaw_rate")  # [m/s], [rad/s]
    commands = ("throttle", "steering")  # shares of full scale
    ranges = {"speed": (0.0, 3.0), "yaw_rate": (-4.0, 4.0)}

    mass: float = 1.58  # [kg]
    wheelbase: float = 0.1735  # [m]
    force: float = 10.0  # at full throttle [N]
    drag: float = 1.5  # [N s/m]
    lock: float = 0.3  # the wheels' angle at full steering [rad]

    def step(self, state, command):
        speed, throttle, steering = state[..., 0], command[..., 0], command[..., 1]
        gained = self.dt * (self.force * throttle - self.drag * speed) / self.mass
        return np.stack([speed + gained, speed * self.lock * steering / self.wheelbase], axis=-1)

    def features(self, state, command):
        speed, turn = state[..., 0] / 3, state[..., 1] / 4
        throttle, steering = command[..., 0], command[..., 1]
        return np.stack([speed, turn, throttle, speed * steering, np.tanh(30 * speed)], axis=-1)


class Grip(Barrier):
    limit: float  # sideways acceleration, to either side [m/s^2]

    def value(self, state):
        sideways = state[..., 0] * state[..., 1]
        return np.stack([self.limit - sideways, self.limit + sideways], axis=-1)
