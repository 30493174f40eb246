"""Which candidate drives the measured motion still allows."""

from dataclasses import replace

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import drives
from safelin_ros.learning.bank import MOST_STRETCH, Bank, Evidence, Family

# Speeds are shares of the axis's limit, and times are multiples of the family's smoothing time.
SHORT_MEMORY = 2.0
SHORT_RATIO, SHORT_FLOOR = 6.0, 0.01  # a candidate stays if its recent squared error is within these
LINGER, LINGER_SPEED = 3.0, 0.2  # one that fitted above that speed stays for that time afterwards
MISFIT = 0.12  # recent RMS error beyond which even the best candidate does not describe the drive
STILL = 0.015
HELD = 0.3  # of the slowest candidate's speed: a robot below this is not following
ACTIVE = 0.1  # speed from which unexplained travel counts wholly as slip, and not as wander
SUM_TIME, SPREAD_MEMORY = 3.0, 9.0  # of unexplained travel, and of its mean square
SHAKE_MEMORY = 600.0  # of the largest mean square, as hard shakes are rare
SETTLING = 3.0  # after the candidates were set going from a reading, their errors prove nothing
STRETCH = 1.5


class DriveTest:
    """Scores candidates on displacement alone, so speed readings may be as poor as they like.

    The short memory notices a change within a second. The long one, a `Bank`, keeps what hard starts and
    stops have shown through any amount of cruising. A candidate is kept if both allow it.
    """

    def __init__(self, family: Family, bank: Bank, risk: float) -> None:
        self.family, self.risk, self.bank = family, risk, bank
        axes, self._slowest = len(bank.least), self._on_the_slow_edge(family)
        self._smoothed, self._recent, self._pending, self._lingers = np.zeros((4, *bank.sums.shape))
        self._least, self._seconds, self._quiet = np.zeros((3, axes))
        self.speed = np.zeros(axes)  # measured and smoothed
        self._sums, self._squares = np.zeros((2, 2, axes))  # of unexplained travel: near rest, and in motion
        self._shaken = np.zeros(axes)
        self.held, self.stalls, self.overruns, self._suspect, self._cleared = np.zeros((5, axes), bool)
        self.watched = np.ones(axes, bool)  # the axes on which a misfit means trouble
        self.forgets = True  # a change of the drive clears the long memory
        self.use(bank)

    @property
    def spread(self) -> Array:
        """RMS of the travel that no kept candidate explains, near rest and in motion, `(2, m)`."""
        return np.sqrt([self._shaken, self._squares[1]] if self.family.shakes else self._squares)

    @property
    def best(self) -> Array:
        """Each axis's likeliest candidate."""
        return np.where(self.kept, self.bank.sums + self._pending, np.inf).argmin(axis=1)

    def use(self, bank: Bank) -> None:
        self.bank, self.kept = bank, bank.allowed(self.family, self.risk)

    def restart(self, axes: Array, speeds: Array, settling: float = SETTLING) -> None:
        """The candidates of `axes`, a mask, were set going at `speeds`."""
        self.speed = np.where(axes, speeds, self.speed)
        self._smoothed[axes], self._recent[axes] = speeds[axes, None], 0.0
        self._quiet[axes] = settling * self.family.smoothing
        self.held, self.stalls = self.held & ~axes, self.stalls & ~axes
        self._discard(axes)

    def update(self, moved: Array, travel: Array, seconds: float, commanded: Array) -> Array:
        """Take each candidate's travel and the measured one. Returns the axes whose drive has changed.

        `commanded` says which axes have lately been told to move.
        """
        time = seconds / self.family.smoothing
        fade, share = np.exp(-time), -np.expm1(-time / SHORT_MEMORY)
        self.speed = fade * self.speed + (1 - fade) * travel / seconds
        scores = self._smoothed, self._recent, self._pending
        least, best, low, high, slowest, fastest = drives.score(
            moved, self.kept, self.speed, fade, seconds, share, *scores
        )
        self._least += seconds * least
        self._seconds += seconds
        self._quiet -= seconds
        was_lost = self.stalls
        self._diagnose(best > MISFIT**2, slowest, fastest, commanded)
        self._track_spread(travel, low, high, np.maximum(-slowest, fastest), time)
        # One that was only late is explained by some candidate, and that must count against the others.
        explained = (best < self.family.resolution**2) & ~self._suspect & ~self.held
        self.stalls = self.stalls & ~explained
        if (recovered := was_lost & ~self.stalls & ~explained).any():
            self._smoothed[recovered], self._recent[recovered] = self.speed[recovered, None], 0.0
            self._quiet[recovered] = SETTLING * self.family.smoothing
        lost = self.stalls | self.overruns | (self._quiet > 0)
        self._discard(lost)
        return self._select(best, lost, time)

    def evidence(self) -> Evidence | None:
        """What has been seen since the last call, which now joins the long memory."""
        ready = ~self._suspect
        if not (self._cleared.any() or (self._pending.max(axis=1) * ready).max() > 1e-9):
            return None
        evidence = Evidence(self._added(ready), self._cleared)
        self.bank, self._cleared = self.bank.plus(evidence), np.zeros_like(ready)
        self._discard(ready)
        return evidence

    def discard(self) -> None:
        """Leave what has been seen since the last `evidence` out of the long memory."""
        self._discard(np.ones_like(self.held))

    def stretch(self, axes: Array) -> Array:
        """Slow the candidates of those of `axes` whose best is as slow as any. Returns which they are."""
        axes = (
            axes & self._slowest[self._recent.argmin(axis=1)] & (self.bank.stretch * STRETCH <= MOST_STRETCH)
        )
        self.bank = replace(self.bank, stretch=np.where(axes, STRETCH, 1.0) * self.bank.stretch)
        self._clear(axes)
        return axes

    def _diagnose(self, misfit: Array, slowest: Array, fastest: Array, commanded: Array) -> None:
        """Tell a robot that moves too little, as under an e-stop or a slider, from one that overruns."""
        size, way = np.abs(self.speed), np.where(slowest + fastest < 0, -1.0, 1.0)
        least = np.maximum(np.minimum(way * slowest, way * fastest), 0.0)
        most, onward = np.maximum(way * slowest, way * fastest), way * self.speed
        self.held = (least > 2 * STILL) & (size < HELD * least)
        self.held, misfit = self.held & self.watched, misfit & self.watched
        short = (onward > -MISFIT) & (onward < least)
        # Once lost, an axis stays so until it has caught up: its recent errors say nothing meanwhile.
        behind = (onward < least - self.family.resolution) | (commanded & (size < STILL))
        self.stalls = self.held | (misfit & short) | (self.stalls & behind)
        self.overruns = misfit & ~self.stalls & ((onward > most) | (onward < -MISFIT))
        # Until it moves, a slow drive cannot be told from one that is switched off.
        self._suspect = commanded & (size < STILL)

    def _track_spread(self, travel: Array, low: Array, high: Array, expected: Array, time: float) -> None:
        low, high = np.where(self.stalls, [np.minimum(low, 0.0), np.maximum(high, 0.0)], [low, high])
        activity = np.minimum(np.maximum(expected, np.abs(self.speed)) / ACTIVE, 1.0)
        weights = np.array([1 - activity, activity])
        unexplained = travel - np.minimum(np.maximum(travel, low), high)
        self._sums = np.exp(-time / SUM_TIME) * self._sums + weights * unexplained
        self._squares += weights * -np.expm1(-time / SPREAD_MEMORY) * (self._sums**2 - self._squares)
        self._shaken = np.maximum(np.exp(-time / SHAKE_MEMORY) * self._shaken, self._squares.max(axis=0))

    def _select(self, best: Array, lost: Array, time: float) -> Array:
        remembered = self.bank.plus(Evidence(self._added(~self._suspect), self._cleared))
        allowed = remembered.allowed(self.family, self.risk)
        recent = (self._recent <= (SHORT_RATIO * best + SHORT_FLOOR**2)[:, None]) | lost[:, None]
        kept, changed = allowed & recent, np.zeros_like(lost)
        if (disagree := ~kept.any(axis=1)).any():
            # A drive that lies between the candidates is nearer to one in this second, another in the next.
            misfit = np.where(allowed, self._recent, np.inf).min(axis=1)
            changed = disagree & (misfit > SHORT_RATIO * best + self.family.resolution**2) & ~self._suspect
            kept[disagree] = np.where(changed[:, None], recent, allowed)[disagree]
        # A drive beyond the grid fits now one odd candidate and now another, so the others linger.
        self._lingers -= time
        self._lingers[recent & (np.abs(self.speed) > LINGER_SPEED)[:, None]] = LINGER
        kept |= allowed & (self._lingers > 0)
        self.kept = np.where((self._suspect & ~lost)[:, None], self.kept, kept)
        if self.forgets and changed.any():
            self._clear(changed)
        return changed & self.watched & self.forgets

    def _added(self, axes: Array) -> Bank:
        sums, least, seconds = axes[:, None] * self._pending, axes * self._least, axes * self._seconds
        return Bank(sums, least, seconds, self.bank.stretch, self.bank.shift, 1)

    def _clear(self, axes: Array) -> None:
        self._cleared = self._cleared | axes
        self._discard(axes)

    def _discard(self, axes: Array) -> None:
        if axes.any():
            self._pending[axes] = self._least[axes] = self._seconds[axes] = 0.0

    @staticmethod
    def _on_the_slow_edge(family: Family) -> Array:
        delay, _, up, down, response = family.cells.T
        braking = down if family.ramps_differ else up
        ends = len(family.delays) - 1, len(family.ramps) - 1, len(family.lags) - 1
        return (delay == ends[0]) | (braking == ends[1]) | (response == ends[2])
