"""Ball_t for a built-in drive: a grid of candidate drives for each axis, and the evidence against each."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant

MOST_STRETCH = 8.0


@dataclass(frozen=True)
class Family:
    """The drives that a kind of robot may have. Times are in seconds, and speeds are shares of the limit."""

    delays: tuple[float, ...]
    around_stated: tuple[float, ...]  # where each delay lies from a stated one, if that is later
    tops: tuple[float, ...]  # the speed at which it tops out
    ramps: tuple[float, ...]  # from rest to full speed
    ramps_differ: bool  # whether braking may have another ramp than speeding up
    lags: tuple[float, ...]
    swings: tuple[tuple[float, float], ...]  # responses that overshoot: frequency [rad/s] and damping
    step: float  # the longest over which candidates are simulated
    smoothing: float  # of the measured speed; long enough to cancel jitter in the stamps
    resolution: float  # the error in that speed which tells two candidates apart
    gain: float  # how wrong the speed may be, as a share of itself
    shares_top: bool  # when the first axis tops out, the others may be slowed in proportion
    shakes: bool  # the axes push one another about, so that one at rest may slip as if it moved

    @cached_property
    def cells(self) -> Array:
        """Each candidate's indices, `(N, 5)`: delay, top, ramp up, ramp down, response."""
        return np.array(list(itertools.product(*map(range, self.shape))))

    @property
    def shape(self) -> tuple[int, ...]:
        ramps, responses = len(self.ramps), len(self.lags) + len(self.swings)
        return len(self.delays), len(self.tops), ramps, ramps if self.ramps_differ else 1, responses

    @cached_property
    def neighbours(self) -> Array:
        """The next candidate below and above along each index, `(N, 5, 2)`; -1 where there is no order."""
        ordered = np.array([*self.shape[:-1], len(self.lags)])
        strides = np.cumprod([1, *self.shape[:0:-1]])[::-1]
        inner = (self.cells > 0) & (self.cells < ordered - 1)
        around = np.arange(len(self.cells))[:, None, None] + strides[:, None] * [-1, 1]
        return np.where(inner[..., None], around, -1)


FAMILIES = {
    "wheels": Family(
        delays=(0.0, 0.05, 0.1, 0.2, 0.35, 0.6),
        around_stated=(-0.2, -0.05, 0.0, 0.1, 0.25, 0.5),
        tops=(1.0, 0.87, 0.74, 0.6, 0.45, 0.3, 0.2),
        ramps=(0.05, 0.5, 1.1, 2.5),
        ramps_differ=True,
        lags=(0.04, 0.15, 0.45, 1.0),
        swings=(),
        step=0.05,
        smoothing=0.35,
        resolution=0.05,
        gain=0.1,
        shares_top=True,
        shakes=False,
    ),
    # A joint's gain is always taken as full, or a speed slider that is turned back up would defeat it.
    "joints": Family(
        delays=(0.0, 0.01, 0.02, 0.04, 0.07, 0.11),
        around_stated=(-0.04, -0.01, 0.0, 0.02, 0.05, 0.11),
        tops=(1.0,),
        ramps=(0.001, 0.08, 0.11, 0.15, 0.2, 0.27, 0.37, 0.5, 0.75),
        ramps_differ=False,
        lags=(0.008, 0.02, 0.035, 0.055, 0.08, 0.12, 0.2, 0.45, 1.0),
        swings=((30, 0.3), (45, 0.3), (60, 0.3), (22, 0.5), (32, 0.6), (45, 0.7)),
        step=0.01,
        smoothing=0.05,
        resolution=0.02,
        gain=0.05,
        shares_top=False,
        shakes=True,
    ),
}


@dataclass(frozen=True)
class Bank:
    """The long memory. An increment to it is a Bank too."""

    sums: Array  # (m, N): each candidate's squared speed error, less the least one at each tick, over time
    least: Array  # (m,): that least one over time
    seconds: Array  # (m,): the time
    stretch: Array  # (m,): how many times slower than its family's the axis's candidates are
    shift: float  # the stated or measured delay, around which the candidates' delays lie [s]
    updates: int = 0

    @classmethod
    def blank(cls, plant: Plant, shift: float | None = None) -> "Bank":
        """Nothing ruled out, on a grid that reaches what the scenario states."""
        family, m = family_of(plant), len(plant.commands)
        stretch = np.clip(plant.stated_lags() / family.lags[-1], 1.0, MOST_STRETCH)
        shift = plant.settings.command_delay if shift is None else shift
        return cls(np.zeros((m, len(family.cells))), np.zeros(m), np.zeros(m), stretch, shift)

    def plus(self, evidence: "Evidence") -> "Bank":
        added, kept = evidence.added, ~evidence.cleared
        return replace(
            added,
            sums=kept[:, None] * self.sums + added.sums,
            least=kept * self.least + added.least,
            seconds=kept * self.seconds + added.seconds,
            updates=self.updates + 1,
        )

    def allowed(self, family: Family, risk: float) -> Array:
        """Which candidates it has not ruled out, `(m, N)`. The floor grows as a likelihood ratio's would."""
        noise = self.least / np.maximum(self.seconds, family.smoothing)
        tests = math.log(self.sums.shape[1] / risk) / math.log(384 / 0.01)  # the floor was tuned for these
        floor = tests * 1.5 * family.smoothing * (family.resolution**2 + 20 * noise)
        return self.sums <= (3 * self.sums.min(axis=1) + floor)[:, None]


@dataclass(frozen=True)
class Evidence:
    """What the filter has seen of its drives since it last told the estimator."""

    added: Bank
    cleared: Array  # (m,): the axes that have changed, so that what was known of them is void


def family_of(plant: Plant) -> Family:
    return FAMILIES[plant.drive_family]
