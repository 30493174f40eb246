"""What was sent to the robot and when, by the filter or by anyone else. It is the only record of that."""

from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant

KEPT = 4096  # changes of command; four seconds of them at 1 kHz


class Sent(NamedTuple):
    """Each command stands from its time until the next. The first stands for all earlier time."""

    times: Array  # (L,) [s]
    commands: Array  # (L, m), within the limits

    def at(self, times: Array) -> Array:
        """The commands that stood at `times`."""
        return self.commands[np.maximum(self.times.searchsorted(times, "right") - 1, 0)]

    def since(self, time: float) -> Array:
        """The commands that have stood since `time`."""
        return self.commands[max(int(self.times.searchsorted(time)) - 1, 0) :]

    def largest_since(self, time: float) -> float:
        """The size of the largest command to the first axis that has stood since `time`."""
        return float(np.abs(self.since(time)[:, 0]).max())

    def followed_by(self, times: Array, commands: Array) -> "Sent":
        earlier = max(int(self.times.searchsorted(times[0])), 1)
        return Sent(np.append(self.times[:earlier], times), np.vstack([self.commands[:earlier], commands]))


class CommandLog:
    def __init__(self, plant: Plant) -> None:
        self._stop = plant.stop_command.tolist()
        self.clear()

    def clear(self) -> None:
        """The stop command has always stood."""
        self._times, self._commands = np.empty(2 * KEPT), np.empty((2 * KEPT, len(self._stop)))
        self._times[0], self._commands[0], self._count = -1e18, self._stop, 1
        self.last: list[float] = self._stop

    @property
    def sent(self) -> Sent:
        return Sent(self._times[: self._count], self._commands[: self._count])

    def add(self, time: float, command: list[float]) -> None:
        """A command no later than the last one takes its place."""
        if command == self.last:
            return
        if self._count == len(self._times):
            self._times, self._commands = np.roll(self._times, KEPT), np.roll(self._commands, KEPT, axis=0)
            self._count = KEPT
        if time > self._times.item(self._count - 1):
            self._times[self._count] = time
            self._count += 1
        self._commands[self._count - 1] = self.last = command

    def rewind(self, time: float) -> bool:
        """Let the last command stand from `time` at the latest. Returns whether that moved it."""
        earlier = int(self._times[: self._count].searchsorted(time))
        if moved := self._times.item(self._count - 1) > time:
            self._times[earlier], self._commands[earlier], self._count = time, self.last, earlier + 1
        return moved
