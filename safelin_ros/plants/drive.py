"""What a command means: which may come next, and how to brake. Commands are lists, which is faster here."""

import math
from collections.abc import Sequence
from operator import add, sub, truediv

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant

Command = Sequence[float]
Box = tuple[Command, Command]


def clip(command: Command, low: Command, high: Command) -> list[float]:
    return list(map(_within, command, low, high))


def _within(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


class Drive:
    """Takes a force. Its stop command need not bring the plant to rest."""

    def __init__(self, plant: Plant) -> None:
        self.plant = plant
        self.stop = plant.stop_command.tolist()
        self.limits: Box = plant.command_low.tolist(), plant.command_high.tolist()
        self.rate_limited = bool(np.isfinite(plant.command_step).any())
        self._steps = plant.command_step.tolist() if self.rate_limited else None

    def capped(self, size: Array | float) -> Box:
        """The limits, with each command held within `size`."""
        return np.maximum(self.limits[0], -size).tolist(), np.minimum(self.limits[1], size).tolist()

    def after(self, last: Command, ends: Box) -> Box:
        """The commands within `ends` that the rate limits allow, or the nearest to those."""
        if self._steps is None:
            return ends
        lowest, highest = list(map(sub, last, self._steps)), list(map(add, last, self._steps))
        return clip(ends[0], lowest, highest), clip(ends[1], lowest, highest)

    def toward_stop(self, last: Command) -> list[float]:
        """The next step of the stop ramp."""
        return self.stop if self._steps is None else clip(self.stop, *self.after(last, self.limits))

    def possible(self, command: Command) -> Command:
        """What the plant can do of a command within its limits."""
        if not (curvature := self.plant.most_curvature):
            return command
        most = curvature * abs(command[0]) * (1 + 1e-9)  # so that full lock passes, however it was rounded
        return [command[0], _within(command[1], 0.0 - most, most)]

    def parks(self, target: Command) -> bool:
        """Whether the filter may do nothing but brake, whatever the limits ask."""
        return False

    def fastest_decay(self) -> float:
        """Closing on a limit at a rate r makes a force fall at about r times its size [1/s]."""
        plant = self.plant
        return float((plant.command_step / plant.dt / (plant.command_high - plant.command_low)).min())


class VelocityDrive(Drive):
    """Takes velocities, and comes to rest under its stop command."""

    def toward_stop(self, last: Command) -> list[float]:
        """Velocities arrive together, so that the robot brakes along its path.

        If each fell at its own limit, the slowest joint of a sliding arm would stop first, and the others
        would carry the tool into the table.
        """
        if self._steps is None:
            return self.stop
        left = 1 - 1 / max(self.ramp_steps(last), 1.0)
        goal = [stop + (value - stop) * left for value, stop in zip(last, self.stop, strict=True)]
        return clip(goal, *self.after(last, self.limits))

    def ramp_steps(self, command: Command) -> float:
        """How many steps the rate limits need to take `command` to the stop command."""
        if self._steps is None:
            return 0.0
        return max(map(truediv, map(abs, map(sub, command, self.stop)), self._steps))

    def parks(self, target: Command) -> bool:
        return target == self.stop  # a parked robot never moves by itself

    def fastest_decay(self) -> float:
        return math.inf


def drive_of(plant: Plant) -> Drive:
    return VelocityDrive(plant) if plant.velocity_commanded else Drive(plant)
