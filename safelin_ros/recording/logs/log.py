"""States and commands as they were logged, on a clock that only runs forward."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.limits.sensed import Sensed
from safelin_ros.world.sweep import Mount, Reading

BREAK = 1000.0  # [s]: stands for a clock jump. Longer than any step or delay, so nothing pairs across it.


class LoggedScan(NamedTuple):
    time: float  # at which it came. That and its stamp are on the log's clock.
    reading: Reading
    mount: Mount | None
    names: list[str] | None = None  # of the barriers that take it; by default all


@dataclass(frozen=True)
class Log:
    """Both series are finite, and in order of time [s]."""

    name: str
    source: str  # the columns or topics that were read, for the user to check
    state_times: Array
    states: Array
    command_times: Array
    commands: Array
    scans: Callable[[list[Sensed]], Iterable[LoggedScan]] | None = None  # reads them one by one
    arrivals: Array | None = None  # of the states, on the recorder's clock


def steady(stamps: Array) -> Array:
    """`stamps` from zero, with a `BREAK` in place of each step back and each longer gap."""
    gaps = np.diff(stamps, prepend=stamps[:1])
    return np.cumsum(np.where((gaps < 0) | (gaps > BREAK), BREAK, gaps))


def usable(times: Array, values: Array, keep_last: bool = False) -> tuple[Array, Array]:
    """The finite rows, and of those that share a time only the first, or the last."""
    finite = (np.abs(values) < 1e12).all(axis=1)
    times, values = times[finite], values[finite]
    alone = (np.diff(times, append=np.inf) if keep_last else np.diff(times, prepend=-np.inf)) > 0
    return times[alone], values[alone]


def nearest(times: Array, wanted: Array) -> Array:
    """For each of `wanted`, the index of the nearest of the sorted `times`."""
    return np.searchsorted((times[1:] + times[:-1]) / 2, wanted)
