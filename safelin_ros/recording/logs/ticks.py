"""Which logged states to use: about one per `dt`, and only ones that were really measured."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.recording.logs.log import Log, nearest

SLOWEST_SENSOR = 0.5  # [s]
FEWEST_UPDATES = 20


def tick_rows(log: Log, dt: float, velocities: Array) -> Array:
    """Indices into `log.states`. `velocities` names the states that change whenever the robot is driven."""
    times = log.state_times
    rows, period = np.arange(len(times)), float(np.median(np.diff(times)))
    # A logger that is faster than a sensor repeats its reading, and a repeat is not a measurement.
    held = [updates for column in log.states[:, velocities].T if (updates := _updates(times, column, period))]
    if held:
        updated, sensor_period = max(held, key=lambda each: (round(each[1] / period), len(each[0])))
        if sensor_period > 0.5 * dt:
            # The first and the last row may each repeat an older reading.
            rows, period = _thinned(times, sensor_period, updated)[1:-1], sensor_period
    if period >= 0.7 * dt:
        return rows
    # Steps that start where the commands change hold one command each.
    changed = log.command_times[1:][(np.diff(log.commands, axis=0) != 0).any(axis=1)]
    steps = np.diff(changed) / dt
    on_ticks = len(steps) and ((steps > 0.5) & (np.abs(steps - np.rint(steps)) < 0.25)).mean() > 0.9
    return rows[_thinned(times[rows], dt, changed if on_ticks else changed[:0])]


def _updates(times: Array, column: Array, row_period: float) -> tuple[Array, float] | None:
    """The times at which a held reading changes, and their period; None if it is not held."""
    updated = times[1:][np.diff(column) != 0]
    if len(updated) < FEWEST_UPDATES:
        return None
    gaps = np.diff(updated)
    shortest, usual = np.percentile(gaps, [5, 40])
    if not (1.5 * row_period < shortest and usual < min(1.55 * shortest, SLOWEST_SENSOR)):
        return None
    return updated, float(gaps[np.abs(gaps / usual - 1) < 0.4].mean())


def _thinned(times: Array, period: float, preferred: Array) -> Array:
    """Indices of times about `period` apart, which fall on the `preferred` times where those are near."""
    due = times + period
    if len(preferred):
        near = preferred[nearest(preferred, due)]
        due = np.where(np.abs(near - due) <= 0.5 * period, near, due)
    following = np.maximum(nearest(times, due), np.arange(1, len(times) + 1))
    rows, row = [], 0
    while row < len(times):
        rows.append(row)
        row = following.item(row)
    return np.array(rows)
