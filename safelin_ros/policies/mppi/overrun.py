"""By how much each rollout would overrun its limits, for a filter that brakes by a backup law."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.backups import PLANNED_SHARE
from safelin_ros.filter.room import Room
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.local import LocalModel

KEPT, UNIT = 0.06, 0.1  # shares of a limit's room: about what the filter keeps, and a unit of the charge


class Overrun:
    """The certificate is too dear for every rollout. A limit that commands push at directly is charged for
    the braking distance; any other only once it is near."""

    def __init__(self, room: Room, weights: Array) -> None:
        self._room = room
        pushes = np.abs(room.pushes(LocalModel(room.dynamics, weights))).sum(axis=1) * room.on_positions
        # In terms of what a row closes in one step.
        self._per_square = 1 / np.where(pushes > 0, 2 * PLANNED_SHARE * pushes * room.plant.dt, np.inf)

    def follow(self, ball: Ball) -> None:
        """It goes by the episode's model."""

    def __call__(self, states: Array, commands: Array) -> Array:
        """`(steps, samples)`, for states `(steps + 1, samples, n)`."""
        values = np.concatenate([barrier.values(states) for barrier in self._room.barriers], axis=-1)
        closed = values[:-1] - values[1:]
        closed[1:] += np.diff(
            closed, axis=0
        )  # in a second step, as the filter takes a command to stand for two
        closed = np.maximum(closed, 0.0) * (self._per_square > 0)
        left = (values[1:] - closed * (0.5 + self._per_square * closed)) / self._room.sizes
        return np.maximum(KEPT - left, 0.0).sum(axis=-1) / UNIT
