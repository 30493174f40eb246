"""Whole readings that repeat under new stamps, although the plant cannot be standing still."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.readings import is_frozen
from safelin_ros.learning.model import LearnedModel

REPEATS = 3
LIVELY = 20  # readings in a row that all differed
STRONG = 0.25  # of a full command's effect, which is more than friction holds
FIRST_RETRY = 2.0  # [s]; it doubles each time, so that all tries together move a blind robot little


class Freeze:
    """Drives at rest are left to `Unanswered`, which knows how far their commands can have taken them."""

    def __init__(self, model: LearnedModel, drives: bool) -> None:
        self._model, self._plant, self._drives = model, model.dynamics.plant, drives
        self.restart()

    def restart(self) -> None:
        self._last: list[float] = []
        self._differed = self._suspicious = 0
        self._retry_at, self._wait = 0.0, FIRST_RETRY

    def holds(self, now: float, reading: Array, command: list[float]) -> bool:
        """Whether `reading` tells nothing. `command` is the last one sent."""
        values = reading.tolist()
        if values != self._last:
            self._last, self._differed, self._suspicious, self._wait = (
                values,
                self._differed + 1,
                0,
                FIRST_RETRY,
            )
            return False
        if self._drives:
            return bool(is_frozen(self._plant, reading, reading))
        dynamics, rate = self._model.dynamics, self._plant.rate(reading)
        change = self._model.evaluate(self._model.points(reading, np.array(command)))[0]
        moves = (change * rate > self._plant.dt * rate * rate / 2).any()  # it may be stemming a current
        if moves and is_frozen(self._plant, reading, reading):
            return True
        if self._suspicious >= REPEATS:
            if now < self._retry_at:
                return True
            self._suspicious, self._differed, self._wait = 0, 0, 2 * self._wait  # it may only have been held
        pushed = (np.abs(change) > STRONG * dynamics.authority)[dynamics.driven].any()
        if pushed or (self._differed >= LIVELY and moves):
            self._suspicious, self._retry_at = self._suspicious + 1, now + self._wait
        else:
            self._suspicious = self._differed = 0
        return False
