"""What one lidar sweep shows, sector by sector."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.world.body import Body
from safelin_ros.world.sweep import Mount, Sweep

SECTORS = 360
WIDTH = 2 * math.pi / SECTORS
BEARINGS = WIDTH * np.arange(SECTORS)
MOST_BEAMS = 100_000


class View(NamedTuple):
    """Sectors of one degree around the lidar, anticlockwise from its own zero. Each array is `(SECTORS,)`."""

    ranges: Array  # to the nearest obstacle [m]; infinite where there is none
    bearings: Array  # of that obstacle [rad]
    seen: Array  # false outside the field of view, and where a wide run of beams is invalid or masked
    returns: int  # beams that measured something beyond the chassis
    inside: Array  # to the nearest return within the robot's body [m], which `ranges` leaves out
    heights: Array | None = None  # (2, SECTORS): from where to where each obstacle reaches, if that is known


def sweep_fault(sweep: Sweep) -> str | None:
    """Why `sweep` cannot be read, if it cannot."""
    if sweep.ranges.ndim != 1 or not 0 < sweep.ranges.size <= MOST_BEAMS:
        return f"the scan must hold 1 to {MOST_BEAMS} ranges, not {sweep.ranges.size}"
    span = abs(sweep.angle_increment) * (sweep.ranges.size - 1)
    if not (math.isfinite(sweep.angle_min) and 0 < abs(sweep.angle_increment) < 2 and span < 7):
        return "the scan's angle_min and angle_increment must be in radians, and span at most one turn"
    if not 0 <= sweep.range_min < sweep.range_max:
        return "the scan's range_min must be at least 0, and below its range_max"
    return None


def read_sweep(
    sweep: Sweep, mount: Mount, body: Body, ignored: Sequence[Body], widest_gap: float, nan_is_clear: bool
) -> View:
    """Sort the beams by REP 117, and mask those that end within the robot's `body` or one of `ignored`.

    +Inf, 0.0 and anything past `range_max` are no return. -Inf is an obstacle too close to measure.
    """
    ranges, bearings, share = _beams(sweep, mount)
    clear = (ranges == 0) | (ranges > sweep.range_max) | (ranges == np.inf)
    if nan_is_clear:
        clear |= np.isnan(ranges)
    origin, returned, too_close = complex(mount.x, mount.y), ~clear & (ranges > 0), ranges == -np.inf
    distances = np.where(returned, ranges, 0.0)
    if too_close.any():
        # It may be anywhere up to range_min, so it is put against the chassis, unless all of that is chassis.
        distances[too_close] = body.exits(origin, bearings[too_close] + mount.yaw)
        too_close &= distances < sweep.range_min
    ends = origin + distances * np.exp(1j * (bearings + mount.yaw))
    for own in ignored:
        returned, too_close = (each & (own.gaps(ends) > 1e-6) for each in (returned, too_close))
    measured = returned & (body.gaps(ends) > 0)
    distances[~(measured | too_close)] = np.inf

    sectors = sector_of(bearings)
    nothing, within = np.full((2, SECTORS), np.inf), returned & ~measured
    view = View(nothing[0], BEARINGS.copy(), np.zeros(SECTORS, bool), measured.sum() // share, nothing[1])
    np.minimum.at(view.inside, sectors[within], ranges[within])
    nearest = nearest_per_sector(sectors, distances)
    view.ranges[sectors[nearest]], view.bearings[sectors[nearest]] = distances[nearest], bearings[nearest]
    view.seen[sectors[clear | measured | too_close]] = True
    return view._replace(seen=bridged(view.seen, widest_gap / WIDTH))


def sector_of(bearings: Array) -> Array:
    return np.rint(bearings / WIDTH).astype(int) % SECTORS


def nearest_per_sector(sectors: Array, distances: Array) -> Array:
    """Indices of the smallest finite distance in each sector that has one."""
    least = np.full(SECTORS, np.finfo(float).max)
    np.minimum.at(least, sectors, distances)
    return np.flatnonzero(distances == least[sectors])


def _beams(sweep: Sweep, mount: Mount) -> tuple[Array, Array, int]:
    """Ranges and bearings. A beam wider than a sector is fanned out into several, and their number given."""
    share = max(1, math.ceil(abs(sweep.angle_increment) / WIDTH - 0.01))
    steps = (np.arange(share * sweep.ranges.size) - (share - 1) / 2) / share
    bearings = sweep.angle_min + sweep.angle_increment * steps
    return np.repeat(sweep.ranges, share), -bearings if mount.inverted else bearings, share


def bridged(seen: Array, widest: float) -> Array:
    """`seen`, with each gap of at most `widest` sectors filled: a post's shadow, or a few lost beams."""
    known = np.flatnonzero(seen)
    if not known.size:
        return seen
    gaps = np.diff(known, append=known[0] + SECTORS) - 1
    return seen | (gaps <= widest)[np.cumsum(seen) - 1]
