"""Where a drive is if a reading that stands still is frozen. That looks just like a held robot."""

import cmath
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.bank import Family
from safelin_ros.plants import Plant

SILENT_TRAVEL, SILENT_TIME = 3.0, 1.0  # of the least travel that can be told from noise, and [s] since then
DEAD_TRAVEL = 0.1  # [share-seconds]: more than a deadband or friction swallows in a moment


class Ghost(NamedTuple):
    state: Array  # the estimate, moved on by the commands that the readings have not answered
    doubt: Array  # (m,): by how much each axis's travel may differ from that [m or rad]


class Unanswered:
    """Each candidate's travel since its axis's reading last moved. Travel is in share-seconds."""

    def __init__(self, plant: Plant, family: Family) -> None:
        self._plant, self._gain, self._band = plant, family.gain, family.resolution * family.smoothing
        self._sums = np.zeros((len(plant.commands), len(family.cells)))
        self.clear()

    def clear(self) -> None:
        """The readings are believed again."""
        self._sums[:] = 0.0
        self._read, self._seconds, self._middle, self._half, self._gross = np.zeros((5, len(self._sums)))
        # Of a base by each axis, in the odometry's frame.
        self._shifts = np.zeros(len(self._sums) - 1, complex)
        self._swerves = np.zeros(len(self._shifts))  # and what the doubt about its heading adds to that
        self.dead = np.zeros(
            len(self._sums), bool
        )  # beyond doubt: the robot is held, or the sensor is frozen

    @property
    def silent(self) -> Array:
        """The axes that have ignored their commands for a while, `(m,)`."""
        return (self._seconds > SILENT_TIME) | self.dead

    def update(self, moved: Array, kept: Array, travel: Array, state: Array, seconds: float) -> None:
        """Take each candidate's travel `(m, N)`, and the measured one that ended at `state`."""
        self._read += travel
        answered = np.abs(self._read) > self._band
        self._sums += moved
        self._sums[answered] = self._read[answered] = 0.0
        low, high = (
            self._sums.min(1, where=kept, initial=np.inf),
            self._sums.max(1, where=kept, initial=-np.inf),
        )
        least, middle = np.maximum(np.maximum(low, -high), 0.0), (low + high) / 2 - self._read
        waiting = ~answered & ((self._seconds > 0) | (least > SILENT_TRAVEL * self._band))
        self._seconds = waiting * (self._seconds + seconds)
        self._gross = ~answered * (self._gross + np.abs(middle - self._middle))  # probes go to and fro
        self.dead = ~answered & (self.dead | (np.where(self.silent, self._gross, least) > DEAD_TRAVEL))
        self._half = (high - low) / 2 + self._gain * np.maximum(-low, high)
        if self._plant.mobile:
            self._follow_base(middle, state, answered[:-1])
        self._middle = middle

    def ghost(self, state: Array) -> Ghost | None:
        """None while the readings follow the commands."""
        if (np.abs(self._middle) + self._half).max() < 2 * self._band:
            return None
        scale, state = self._plant.command_scale, state.copy()
        doubt = self._half * scale
        if self._plant.mobile:
            shift = self._shifts.sum()
            state[:3] += shift.real, shift.imag, self._middle[-1] * scale[-1]
            doubt[:-1] += self._swerves
        else:
            state[: len(scale)] += self._middle * scale
        return Ghost(state, doubt)

    def _follow_base(self, middle: Array, state: Array, answered: Array) -> None:
        scale = self._plant.command_scale
        steps = (middle - self._middle)[:-1] * scale[:-1]
        heading = cmath.exp(1j * (state[2] + middle[-1] * scale[-1]))
        self._shifts = (self._shifts + steps * heading * [1, 1j][: len(steps)]) * ~answered
        self._swerves = (self._swerves + np.abs(steps) * min(self._half[-1] * scale[-1], 2.0)) * ~answered
