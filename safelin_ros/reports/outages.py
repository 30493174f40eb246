"""Finding the times when plant and filter did not hear each other."""

from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.decision import Status
from safelin_ros.filter.watch import STALE
from safelin_ros.recording.record import Record

LEAST_STEPS = 8  # the simulator's stamps skip a few steps at a reset


class Outage(NamedTuple):
    start: float
    end: float
    restored: bool

    @property
    def duration(self) -> float:
        return self.end - self.start

    def __str__(self) -> str:
        ending = "then came back" if self.restored else "and never came back"
        return f"at {self.start:.2f} s for {self.duration:.2f} s, {ending}"


def find_outages(record: Record) -> list[Outage]:
    """Every silence longer than `state_timeout` after the first tick, whichever side made the record.

    The controller's side knows one by the filter's stop, and the plant's side by the missing ticks.
    """
    if not len(record.tick_times):
        return []
    timeout = max(record.outline.state_timeout, LEAST_STEPS * record.outline.dt)
    end = float(max(record.times.max(initial=-np.inf), record.tick_times.max()))
    spans = [
        *_stops(record, end),
        *_gaps(record.tick_times, end, timeout),
        *_gaps(record.times, end, timeout),
    ]
    merged: list[list[float]] = []
    for start, finish in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], finish)
        else:
            merged.append([start, finish])
    return [Outage(start, finish, finish < end) for start, finish in merged]


def _gaps(times: Array, end: float, timeout: float) -> list[tuple[float, float]]:
    times = np.append(times, end)
    return [(float(times[i]), float(times[i + 1])) for i in np.flatnonzero(np.diff(times) > timeout)]


def _stops(record: Record, end: float) -> list[tuple[float, float]]:
    """Each lasts until the filter runs again or, as a robot's waits for `resume`, until the state changes."""
    signs = record.tick_times[record.statuses != Status.STOPPED.value]
    if not record.true_states:
        signs = np.union1d(signs, record.times[1:][(np.diff(record.states, axis=0) != 0).any(axis=1)])
    signs, spans = np.append(signs, end), []
    for event in record.events:
        if event.kind == "stopped" and event.text.startswith(STALE) and event.time <= end:
            after = min(int(np.searchsorted(signs, event.time, side="right")), len(signs) - 1)
            spans.append((event.time - record.outline.state_timeout, float(signs[after])))
    return spans
