"""The command that stood at each moment of a log."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.pairing import LONGEST_GAP, is_regular
from safelin_ros.plants import Plant
from safelin_ros.recording.logs.log import BREAK, Log

MOST_UNKNOWN = 0.2  # share of a step


class CommandTrack:
    """Each command stands until the next, unless the log may have missed one in between."""

    def __init__(self, log: Log, plant: Plant, outages: Array) -> None:
        """`outages` are the times at which the log falls silent, or its clock jumps."""
        times = log.command_times
        waits = np.diff(times, append=max(times[-1], log.state_times[-1]) + BREAK)
        lasts = np.minimum(waits, _lifetimes(log, waits, plant))
        lasts = np.minimum(lasts, np.append(outages, np.inf)[np.searchsorted(outages, times)] - times)
        self._times, self._lasts = times, lasts
        self._values = np.column_stack([log.commands, np.ones(len(times))])
        areas = self._values * lasts[:, None]
        self._before = np.cumsum(areas, axis=0) - areas

    def mean(self, starts: Array, ends: Array) -> Array:
        """The time-weighted mean command in each window, `(windows, m)`; NaN where it is not known."""
        area = self._area(ends) - self._area(starts)
        known = area[:, -1:]
        return area[:, :-1] / np.where(known > (1 - MOST_UNKNOWN) * (ends - starts)[:, None], known, np.nan)

    def _area(self, until: Array) -> Array:
        index = np.maximum(np.searchsorted(self._times, until, side="right") - 1, 0)
        stood = np.clip(until - self._times[index], 0.0, self._lasts[index])
        return self._before[index] + stood[:, None] * self._values[index]


def _lifetimes(log: Log, waits: Array, plant: Plant) -> Array | float:
    """Where a steady stream of commands breaks off, the drive may hold the last one or time out."""
    period = np.median(waits)
    if is_regular(waits / period, 1.0).mean() < 0.7:
        return np.inf
    # A joystick sends one stop command and falls silent, and the braking that follows matters most.
    stopped = (log.commands == plant.stop_command).all(axis=1) & (waits > LONGEST_GAP * period)
    return np.where(stopped, np.inf, 1.45 * max(period, plant.dt))
