"""What the filter leaves with its watchdog, as a list of numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Belief, Noise
from safelin_ros.plants import Plant


class Beat(NamedTuple):
    command: Array  # the last one sent
    skew: float = 0.0  # by which the robot's clock is ahead [s]
    belief: Belief | None = None  # to go on from, for a plant that takes a force. Its time is minus its age.

    def numbers(self) -> Array:
        if (belief := self.belief) is None:
            return np.append(self.command, self.skew)
        return np.concatenate(
            [self.command, [self.skew, belief.time, belief.delays[0]], belief.state, *belief.noise]
        )


def read_beat(plant: Plant, numbers: Sequence[float]) -> Beat | None:
    """None if it holds no usable command."""
    values, m, n = np.array(numbers), len(plant.commands), len(plant.states)
    if len(values) not in (m + 1, m + 3 + 4 * n) or not np.isfinite(values).all():
        return None
    command, belief = np.clip(values[:m], plant.command_low, plant.command_high), None
    if len(values) > m + 1:
        state, *noise = values[m + 3 :].reshape(4, n)
        belief = Belief(values.item(m + 1), state, Noise(*noise), (int(values[m + 2]),), 1.0, False)
    return Beat(command, values.item(m), belief)
