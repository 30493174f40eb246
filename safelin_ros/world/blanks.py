"""Sectors in which a lidar has stopped seeing, although it sends "no return" for them as for open ground."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.world.scan_view import SECTORS, View

VANISHED = 35  # sectors at once. Someone who walks by uncovers fewer from one scan to the next.
SURE_RANGE = 0.7  # of the lidar's range; beyond that, returns come and go
CONFIRMED = 3  # scans
ALIVE = 3  # returns


class Blanks:
    """A run with no returns is blank if a wide stretch of obstacles vanished from it in one scan."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._runs: list[tuple[Array, int]] = []  # the sectors, and for how many scans

    @property
    def width(self) -> int:
        """Of those that are confirmed [sectors]."""
        return sum(len(run) for run, scans in self._runs if scans >= CONFIRMED)

    def mask(self, view: View, expected: Array, farthest: float) -> View:
        """`view`, with blank sectors unseen. `expected` has the ranges of the last scan's returns."""
        empty = np.isinf(view.ranges)
        self._runs = [(run, scans + 1) for run, scans in self._runs if (~empty[run]).sum() < ALIVE]
        vanished = empty & view.seen & (expected < SURE_RANGE * farthest)
        for run, _ in self._runs:
            vanished[run] = False
        if vanished.sum() >= VANISHED:
            order = np.roll(np.arange(SECTORS), -int(empty.argmin()))
            for run in np.split(order, np.flatnonzero(np.diff(empty[order])) + 1):
                if len(hit := np.flatnonzero(vanished[run])) >= VANISHED:
                    self._runs.append((run[hit[0] : hit[-1] + 1], 1))
        seen = view.seen.copy()
        for run, scans in self._runs:
            seen[run] &= scans < CONFIRMED
        return view._replace(seen=seen)
