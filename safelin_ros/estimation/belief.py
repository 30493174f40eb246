"""What the filter believes at one tick."""

import math
from typing import NamedTuple

from safelin_ros.arrays import Array
from safelin_ros.estimation.candidates import Drives
from safelin_ros.estimation.unanswered import Ghost

LONGEST_HOLD = 50  # steps


class Noise(NamedTuple):
    """Standard deviations per state, `(n,)`."""

    step: Array  # of what one step of the estimate leaves unexplained
    persistent: Array  # the same, raised to what such errors add up to when they last
    doubt: Array  # of the estimate itself


class Belief(NamedTuple):
    time: float  # of the newest reading, on the command log's clock [s]
    state: Array  # the estimate
    noise: Noise
    delays: tuple[int, ...]  # steps: the likeliest, then the shortest and the longest still possible
    period: float  # the usual time between ticks [steps]
    trusted: bool  # false while the robot does what no believed plant would
    drift: Array | None = None  # (n,): how much faster each position moves than its `rate` says
    drives: Drives | None = None  # of a built-in drive: the candidates that are left
    ghost: Ghost | None = None  # where it is if readings that stand still are frozen
    silent: Array | None = None  # (m,): the axes that have ignored their commands for a while, if any has
    curvatures: tuple[float, float] = (0.0, 0.0)  # between which a steered base's steering stands [1/m]

    @property
    def hold(self) -> int:
        """For how many steps a command usually stands."""
        return min(max(1, math.ceil(self.period - 0.25)), LONGEST_HOLD)
