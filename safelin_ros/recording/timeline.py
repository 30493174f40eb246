"""One time axis for a recording whose stamps may jump."""

import numpy as np

from safelin_ros.arrays import Array

LONGEST_STEP = 10.0  # [s] by which a stamp may outrun the recorder's clock before that is a jump


class Timeline:
    """Seconds since the first of one topic's `stamps`, carried on across a reset or a jump of their clock.

    `arrivals` are on the recorder's clock. They only say on which side of a jump another message falls.
    """

    def __init__(self, arrivals: Array, stamps: Array, dt: float) -> None:
        steps = np.diff(stamps)
        jumps = np.flatnonzero((steps < -2 * dt) | (steps > np.diff(arrivals) + LONGEST_STEP))
        self._offsets = np.concatenate([[0.0], np.cumsum(dt - steps[jumps])]) - stamps[0]
        self._arrivals, self._spells = arrivals, np.searchsorted(jumps, np.arange(len(stamps)))
        self._times = stamps + self._offsets[self._spells]

    def place(self, arrivals: Array, stamps: Array) -> Array:
        """The times of messages that were stamped on the same clock."""
        nearest = np.minimum(np.searchsorted(self._arrivals, arrivals), len(self._arrivals) - 1)
        spells = np.clip(self._spells[nearest, None] + [0, -1, 1], 0, len(self._offsets) - 1)
        choices = stamps[:, None] + self._offsets[spells]
        best = np.abs(choices - self._times[nearest, None]).argmin(axis=1)
        return choices[np.arange(len(stamps)), best]
