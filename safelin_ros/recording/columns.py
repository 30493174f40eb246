"""A recorded topic of named numbers, by column."""

from collections.abc import Iterable

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.recording.contents import Table
from safelin_ros.recording.timeline import Timeline


class Columns:
    """The rows of a table, by the names of its columns."""

    def __init__(self, table: Table) -> None:
        self.rows, self._names = table.rows, table.names

    def __getitem__(self, name: str) -> Array:
        if not self._names:
            return np.empty(0)
        if name not in self._names:
            raise InputError(f"the recording has no '{name}', so it was made with another scenario")
        return self.rows[:, 2 + self._names.index(name)]

    def times(self, timeline: Timeline) -> Array:
        """They never fall: a stop's stamp is an estimate, and may overshoot the next state's."""
        return np.minimum.accumulate(timeline.place(self.rows[:, 0], self.rows[:, 1])[::-1])[::-1]

    def named(self, prefix: str, names: Iterable[str]) -> dict[str, Array]:
        """NaN for any that was not recorded."""
        unknown = np.full(len(self.rows), np.nan)
        return {
            name: self[f"{prefix}/{name}"] if f"{prefix}/{name}" in self._names else unknown for name in names
        }

    def matrix(self, prefix: str, names: Iterable[str]) -> Array:
        return np.array([self[f"{prefix}/{name}"] for name in names]).T

    def extend_back(self, other: "Columns", chosen: Array, dt: float, timeout: float) -> None:
        """Put the `chosen` rows of `other` that lead up to our first, with no gap of `timeout`, before it."""
        earlier = np.flatnonzero(chosen & (other.rows[:, 1] < self.rows[0, 1] - dt / 2))
        steps = np.diff(np.append(other.rows[earlier, 1], self.rows[0, 1]))
        earlier = earlier[1 + max(np.flatnonzero((steps > timeout) | (steps < 0)), default=-1) :]
        head = np.column_stack([other.rows[earlier, :2], *(other[name][earlier] for name in self._names)])
        head[:, 0] = np.minimum(head[:, 0], self.rows[0, 0])
        self.rows = np.vstack([head, self.rows])
