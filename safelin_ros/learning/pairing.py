"""Which command acted between which two states."""

from typing import Any, NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant

STAMP_JITTER = 0.1  # of dt: a gap this close to dt is taken to be dt
LONGEST_GAP = 4.5  # steps


class Transition(NamedTuple):
    """One step of `dt`, with the command that really acted."""

    state: Array
    command: Array
    next_state: Array
    epoch: int = 0


def is_regular(gap: Any, usual_gap: Any) -> Any:
    """Whether a gap between states [steps] is the usual one, not a dropped message or a clock jump."""
    return (gap > 0.55 * usual_gap) & (gap < 1.45 * usual_gap) & (gap < LONGEST_GAP)


def one_step(plant: Plant, state: Array, next_state: Array, gap: Any) -> Array:
    """Where the plant was `dt` after `state`, given that it reached `next_state` after `gap` steps."""
    gap = np.where(np.abs(gap - 1) <= STAMP_JITTER, 1.0, gap)
    return state + plant.difference(next_state, state) / gap[..., None]


class CommandHistory:
    """The commands of the last `length` steps, newest first."""

    def __init__(self, command: Array, length: int) -> None:
        self.commands = np.tile(command, (length, 1))
        self.known = 0  # how many of them were really sent

    def push(self, command: Array, steps: int = 1) -> None:
        """Record that `command` stood for `steps` steps."""
        self.commands[steps:] = self.commands[:-steps]
        self.commands[:steps] = command
        self.known = min(self.known + steps, len(self.commands))

    def acting(self, steps: int = 1) -> Array:
        """Row `d`: the command that acted `steps` steps ago if the delay is `d` steps."""
        return self.commands[steps - 1 : self.known]
