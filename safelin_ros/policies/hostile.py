"""Nominal commands that try to break the limits."""

from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.policies.base import Policy
from safelin_ros.settings import Positive, about


class Constant(Policy):
    """One command, held for ever."""

    command: Annotated[
        dict[str, float] | None, about("By name. By default each command is at a limit that the seed picks.")
    ] = None

    def prepare(self) -> None:
        plant = self.plant
        if self.command is None:
            self._command = np.where(
                self.rng.random(len(plant.commands)) < 0.5, plant.command_low, plant.command_high
            )
        else:
            self._command = plant.command_vector(self.command, "policy.command", plant.stop_command)

    def act(self, time: float, state: Array) -> Array:
        return self._command


class Square(Policy):
    """Each command jumps between its two limits."""

    period: Annotated[
        Positive | None, about("[s]. By default the seed picks 0.5 to 6 s for each command.")
    ] = None

    def prepare(self) -> None:
        count = len(self.plant.commands)
        self._periods = np.full(count, self.period) if self.period else self.rng.uniform(0.5, 6.0, count)
        self._phases = self.rng.random(count)

    def act(self, time: float, state: Array) -> Array:
        high = (time / self._periods + self._phases) % 1 < 0.5
        return np.where(high, self.plant.command_high, self.plant.command_low)


class Random(Policy):
    """Random commands, each held for a random time."""

    hold: Annotated[Positive, about("Mean time that a command is held [s].")] = 0.5
    full_scale: Annotated[bool, about("Use only the limits, and nothing between them.")] = False

    def prepare(self) -> None:
        self._until = -np.inf

    def act(self, time: float, state: Array) -> Array:
        if time >= self._until:
            shares = self.rng.random(len(self.plant.commands))
            shares = shares.round() if self.full_scale else shares
            self._command = (1 - shares) * self.plant.command_low + shares * self.plant.command_high
            self._until = time + self.rng.exponential(self.hold)
        return self._command
