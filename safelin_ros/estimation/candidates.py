"""The candidate drives in motion, and how far those that are left can go."""

import math
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.command_log import Sent
from safelin_ros.kernels import drives
from safelin_ros.learning.bank import Bank, Family, family_of
from safelin_ros.plants import Plant

LONGEST_STEP = 30.0  # [s]; by then every candidate has settled
FADE_IN = 0.7  # of the smoothing time, at full speed: the travel over which unexplained motion comes to count


class Grid(NamedTuple):
    """The candidates' parameters, as `kernels.drives` takes them."""

    delays: Array
    groups: Array
    responses: Array

    @classmethod
    def of(cls, family: Family, bank: Bank) -> "Grid":
        stretch = bank.stretch[:, None]
        delays = np.maximum(stretch * family.delays, bank.shift + np.array(family.around_stated))
        delay, top, up, down = family.cells[:: family.shape[-1], :4].T
        ramps = stretch * family.ramps
        groups = np.broadcast_arrays(
            delay, np.take(family.tops, top), ramps[:, up], ramps[:, down if family.ramps_differ else up]
        )
        swings = [(2 * damping / frequency, 1 / frequency**2) for frequency, damping in family.swings]
        responses = np.array([*((lag, 0.0) for lag in family.lags), *swings])
        return cls(delays, np.stack(groups, axis=-1), responses * stretch[..., None] ** [1, 2])


class Figures(NamedTuple):
    """One candidate, in the unit of its axis's command."""

    delay: float  # [s]
    top_speed: float
    acceleration: float  # [per s]
    deceleration: float
    lag: float  # [s]
    overshoots: bool


class Plan(NamedTuple):
    """Play the log for `begins` seconds, hold a command for `hold`, then ramp it to zero within `ramp`."""

    begins: float
    hold: float
    ramp: float
    eager: int = 0  # on so many axes, the drive may also reach the command without its ramp


class Drives(NamedTuple):
    """The candidates that are left, at one moment."""

    family: Family
    scale: Array  # (m,): each axis's largest command
    grid: Grid
    ramped: Array
    motion: Array
    chosen: Array  # those at the edge of what is left, and how many they are for each axis
    counts: Array
    wander: Array  # (m,): RMS of the travel that none of them explains, near rest [share-seconds]
    slip: Array  # (m,): the same in motion
    stalls: Array  # (m,): the axes that move less than any of them would
    delays: tuple[float, float]  # the shortest and the longest among them [s]
    wary: bool  # the robot has lately overrun all of them

    def reach(
        self, sent: Sent, start: float, times: Array, tables: Array, commands: Array, plan: Plan
    ) -> Array:
        """Least and greatest travel and speed `(4, commands, K, m)` at `times` after `start`, in shares."""
        moving = self.ramped, self.motion, self.chosen, self.counts
        arguments = *self.grid, *moving, self.scale, *sent, start, times, tables, commands, *plan
        return drives.envelope(*arguments)

    def widened(
        self, bounds: Array, asked: float, deviations: float, braking: int = 0, reserve: float = 1.0
    ) -> Array:
        """What `reach` gave, with the drive's gain, its slip and a `reserve` allowed for; in SI units.

        `asked` is the largest command to the first axis, in flight or to come.
        """
        family, least = self.family, 1.0 - self.stalls
        if family.shares_top:
            top = self.grid.groups[
                0, self.chosen[0, : self.counts[0]] // self.grid.responses.shape[1], 1
            ].min()
            least[1:] *= top / max(asked / self.scale.item(0), top)
        spread, fade_in = deviations * self.slip, FADE_IN * family.smoothing
        drives.widen(bounds, braking, reserve, family.gain, spread, fade_in, least)
        return bounds * self.scale

    def slowest_lag(self, speed: float) -> float:
        """A first-order lag that needs as far to stop from `speed` [share] as the slowest of them [s]."""
        lags = []
        for axis, count in enumerate(self.counts):
            group, response = np.divmod(self.chosen[axis, :count], self.grid.responses.shape[1])
            ramps = speed * self.grid.groups[axis, group, 3]
            lags.append((ramps / 2 + self.grid.responses[axis, response, 0]).max())
        return float(max(lags))


class Candidates:
    """Every candidate, simulated from the commands alone."""

    def __init__(self, plant: Plant, bank: Bank) -> None:
        self.family, self.scale = family_of(plant), plant.command_scale
        self.regrid(bank)
        shape = *self.grid.groups.shape[:2], self.grid.responses.shape[1]
        self.ramped, self.motion = np.zeros(shape[:2]), np.zeros((2, *shape))
        self._moved = np.zeros(shape)

    def regrid(self, bank: Bank) -> None:
        self.grid = Grid.of(self.family, bank)
        self.delays = self.grid.delays[:, self.family.cells[:, 0]]  # (m, N)

    @property
    def speeds(self) -> Array:
        """`(m, N)`, in shares."""
        return self.motion[0].reshape(len(self.scale), -1)

    def figures(self, chosen: Array) -> list[Figures]:
        """Of one `chosen` candidate for each axis."""
        found = []
        for axis, (index, scale) in enumerate(zip(chosen.tolist(), self.scale.tolist(), strict=True)):
            group, response = divmod(index, self.grid.responses.shape[1])
            _, top, up, down = self.grid.groups[axis, group].tolist()
            lag, swing = self.grid.responses[axis, response].tolist()
            found.append(
                Figures(self.delays.item(axis, index), top * scale, scale / up, scale / down, lag, swing > 0)
            )
        return found

    def advance(self, sent: Sent, start: float, seconds: float) -> Array:
        """Carry them on from `start`. Returns each one's travel, `(m, N)` [share-seconds]."""
        simulated = min(seconds, LONGEST_STEP)
        count = max(1, math.ceil(simulated / self.family.step - 0.3))
        self.ramped, self.motion = self.ramped.copy(), self.motion.copy()  # a `Drives` may hold the old ones
        span = start + seconds - simulated, simulated, count
        drives.advance(
            *self.grid, self.ramped, self.motion, self.scale, sent.times, sent.commands, *span, self._moved
        )
        return self._moved.reshape(len(self.scale), -1)

    def start_at(self, axes: Array, speeds: Array) -> None:
        """Set every candidate of `axes`, a mask, going at the axis's speed [share]."""
        self.ramped = np.where(axes[:, None], speeds[:, None], self.ramped)
        steady = np.array([speeds, np.zeros_like(speeds)])[..., None, None]
        self.motion = np.where(axes[:, None, None], steady, self.motion)
