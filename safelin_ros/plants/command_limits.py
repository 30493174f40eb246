"""Command limits, rate limits and the stop ramp. Commands are lists here, which is faster at these sizes."""

from collections.abc import Sequence
from operator import add, sub

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant

Command = Sequence[float]
Box = tuple[Command, Command]


def clip(command: Command, low: Command, high: Command) -> list[float]:
    return list(map(_within, command, low, high))


def _within(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


class CommandLimits:
    """What may follow the last command."""

    def __init__(self, plant: Plant) -> None:
        self._plant = plant
        self.stop = plant.stop_command.tolist()
        self._steps = plant.command_step.tolist() if np.isfinite(plant.command_step).any() else None
        self.cap(None)

    def cap(self, size: Array | None) -> None:
        """Hold each command within `size`; None lifts that."""
        plant, bound = self._plant, np.inf if size is None else size
        self.capped = size is not None
        self.ends: Box = (
            np.maximum(plant.command_low, -bound).tolist(),
            np.minimum(plant.command_high, bound).tolist(),
        )

    def after(self, last: Command) -> Box:
        if self._steps is None:
            return self.ends
        lowest, highest = list(map(sub, last, self._steps)), list(map(add, last, self._steps))
        return clip(self.ends[0], lowest, highest), clip(self.ends[1], lowest, highest)

    def toward_stop(self, last: Command) -> Command:
        """The next step of the stop ramp. Velocities arrive together, so the robot brakes along its path.

        If each fell at its own limit, the slowest joint of a sliding arm would stop first, and the others
        would carry the tool into the table.
        """
        goal = self.stop
        if self._steps is not None and self._plant.velocity_commanded:
            gaps = [value - stop for value, stop in zip(last, goal, strict=True)]
            steps = max(abs(gap) / step for gap, step in zip(gaps, self._steps, strict=True))
            if steps > 1:
                goal = [stop + gap * (1 - 1 / steps) for stop, gap in zip(goal, gaps, strict=True)]
        return clip(goal, *self.after(last))
