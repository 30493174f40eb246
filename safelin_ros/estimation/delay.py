"""Which command delays the readings still allow."""

import numpy as np

from safelin_ros.arrays import Array

DELAYS_TRIED = 10  # steps beyond the stated one
# All in nats.
PER_STEP_LATER = 2.0  # against a delay that nobody stated, so that four steps are allowed for at first
POSSIBLE = 9.0  # a delay within this much of the best is allowed for
CONVINCING = 10.0  # by which another must beat the one in use
SETTLED = 25.0  # the most that is held against any, so that a change is noticed
MOST_PER_STEP = 6.0  # half that for the next delay, which a single lost command would also explain


class DelayTest:
    """A CUSUM test of each delay against the one in use. Steady commands tell nothing, and forget nothing."""

    def __init__(self, stated: int, measured: bool) -> None:
        self.delay = stated
        offsets = np.arange(stated + DELAYS_TRIED + 1) - stated
        self._against = np.minimum(PER_STEP_LATER * np.abs(offsets), SETTLED)
        if measured:
            self._against[offsets != 0] = SETTLED
        self.count = len(offsets)

    @property
    def possible(self) -> tuple[int, ...]:
        """The one in use, then the shortest and the longest of those that are left, where they differ."""
        left = np.flatnonzero(self._against <= self._against.min() + POSSIBLE).tolist()
        return tuple(dict.fromkeys([self.delay, min(left[0], self.delay), max(left[-1], self.delay)]))

    def update(self, costs: Array, may_change: bool) -> bool:
        """Take each delay's negative log-likelihood of one step. True if another is now in use."""
        most = MOST_PER_STEP * np.minimum(np.abs(np.arange(self.count) - self.delay), 2) / 2
        excess = np.minimum(np.maximum(costs - costs[self.delay], -most), MOST_PER_STEP)
        self._against = np.minimum(self._against + excess, SETTLED)
        best = int(self._against.argmin())
        if not (may_change and self._against[best] < -CONVINCING):
            return False
        self.delay, self._against = best, self._against - self._against[best]
        return True

    def settle(self) -> None:
        """Drop the case for any other delay: a robot that is held is explained by every long one."""
        self._against = np.where(self._against < 0, POSSIBLE, self._against)
