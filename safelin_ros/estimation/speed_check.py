"""Speed readings that the positions contradict."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant

MOVING = 0.08  # of the usual range of a speed
SMOOTHING, PATIENCE = 0.4, 1.0  # [s], for a drive, whose speeds are often averaged and so late
ZEROS = 3  # in a row, on any other plant


class SpeedCheck:
    """A drive's speed is wrong if it is under half, or over twice, what its position shows.

    Another plant's position may drift by itself, so there only speeds that stay exactly zero are wrong.
    """

    def __init__(self, plant: Plant, drives: bool) -> None:
        self._plant, self._drives = plant, drives
        self._named = plant.travel_between(*plant.sample(np.random.default_rng(0), 2)[0]) != 0
        self._shown, self._read, self._count = np.zeros((3, len(plant.states)))
        self.restart()

    def restart(self) -> None:
        self._wrong = np.zeros(len(self._plant.states), bool)
        self.names = ""  # of the speeds that are wrong

    def mend(self, before: Array, reading: Array, seconds: float) -> Array:
        """`reading`, with each wrong speed worked out from the positions."""
        if not (self._drives or self.names or not reading.all()):
            self._count[:] = 0
            return reading
        shown = self._plant.travel_between(before, reading) / seconds
        least = MOVING * self._plant.state_scale
        if self._drives:
            share = -math.expm1(-seconds / SMOOTHING)
            self._shown += share * (shown - self._shown)
            self._read += share * (reading * self._named - self._read)
            larger = np.maximum(np.abs(self._shown), np.abs(self._read))
            differs = (np.abs(self._shown) > least) & (np.abs(self._shown - self._read) > larger / 2)
            self._count = differs * (self._count + seconds / PATIENCE)
        else:
            self._count = ((reading == 0) & (np.abs(shown) > least / 2)) * (self._count + 1 / ZEROS)
        if self._count.max() > 0.99:
            self._wrong |= self._count > 0.99
            self.names = ", ".join(np.array(self._plant.states)[self._wrong])
        return np.where(self._wrong, shown, reading)
