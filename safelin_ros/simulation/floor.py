"""A floor on which a base's wheels slip."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.plants import Plant
from safelin_ros.plants.diff_drive import DiffDrive

HALF_TRACK = 0.25  # [m] at which the wheels' grip turns the body


class SlipperyFloor:
    """The wheels, and so the odometry, obey the drive. The body follows them at no more than `traction`."""

    def __init__(self, plant: Plant, start: Array, traction: float) -> None:
        if not isinstance(plant, DiffDrive):
            raise InputError(
                "simulator.traction: is only for the built-in wheeled bases, by their own equations"
            )
        self.odometry, self._moved, self._dt = start.copy(), plant.moved, plant.dt
        self._most = traction * plant.dt / np.append(np.ones(len(plant.commands) - 1), HALF_TRACK)

    def step(self, plant: Plant, state: Array, command: Array) -> Array:
        self.odometry = plant.step(self.odometry, command)
        speeds = state[3:] + np.clip(self.odometry[3:] - state[3:], -self._most, self._most)
        return self._moved(state, self._dt / 2 * (state[3:] + speeds), speeds)
