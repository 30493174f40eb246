"""What one lidar sweep shows, sector by sector."""

import math
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array, wrap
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
    inside: Array  # to the nearest return within the robot's circle [m], which `ranges` leaves out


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


def read_sweep(sweep: Sweep, mount: Mount, radius: float, widest_gap: float, nan_is_clear: bool) -> View:
    """Sort the beams by REP 117, and mask those that end within `radius` of the robot's centre.

    +Inf, 0.0 and anything past `range_max` are no return. -Inf is an obstacle too close to measure.
    """
    ranges, bearings, share = _beams(sweep, mount)
    near, far = _chassis(bearings + mount.yaw, mount, radius)
    clear = (ranges == 0) | (ranges > sweep.range_max) | (ranges == np.inf)
    if nan_is_clear:
        clear |= np.isnan(ranges)
    measured = ~clear & (ranges > 0) & ((ranges > far) | (ranges < near))
    # It may be anywhere up to range_min, so it is put against the chassis, unless all of that is chassis.
    too_close = (ranges == -np.inf) & (far < sweep.range_min)
    distances = np.where(measured, ranges, np.where(too_close, far, np.inf))

    sectors = sector_of(bearings)
    nothing, within = np.full((2, SECTORS), np.inf), ~clear & ~measured & (ranges > 0)
    view = View(nothing[0], BEARINGS.copy(), np.zeros(SECTORS, bool), measured.sum() // share, nothing[1])
    np.minimum.at(view.inside, sectors[within], ranges[within])
    nearest = nearest_per_sector(sectors, distances)
    view.ranges[sectors[nearest]], view.bearings[sectors[nearest]] = distances[nearest], bearings[nearest]
    view.seen[sectors[clear | measured | too_close]] = True
    return view._replace(seen=_bridged(view.seen, widest_gap / WIDTH))


def sector_of(bearings: Array) -> Array:
    return np.rint(bearings / WIDTH).astype(int) % SECTORS


def nearest_per_sector(sectors: Array, distances: Array) -> Array:
    """Indices of the smallest finite distance in each sector that has one."""
    least = np.full(SECTORS, np.finfo(float).max)
    np.minimum.at(least, sectors, distances)
    return np.flatnonzero(distances == least[sectors])


def sees_way(view: View, mount: Mount, radius: float, direction: float) -> bool:
    """Whether the robot's whole width is in view, one radius ahead of it (`direction` 1) or behind (-1)."""
    left, right = (
        math.atan2(side - mount.y, 2 * direction * radius - mount.x) - mount.yaw for side in (radius, -radius)
    )
    return bool(view.seen[sector_of(right + wrap(left - right) * np.linspace(0, 1, SECTORS // 2))].all())


def _beams(sweep: Sweep, mount: Mount) -> tuple[Array, Array, int]:
    """Ranges and bearings. A beam wider than a sector is fanned out into several, and their number given."""
    share = max(1, math.ceil(abs(sweep.angle_increment) / WIDTH - 0.01))
    steps = (np.arange(share * sweep.ranges.size) - (share - 1) / 2) / share
    bearings = sweep.angle_min + sweep.angle_increment * steps
    return np.repeat(sweep.ranges, share), -bearings if mount.inverted else bearings, share


def _chassis(headings: Array, mount: Mount, radius: float) -> tuple[Array, Array]:
    """The ranges at which each beam enters and leaves the robot's circle; both zero if it misses it."""
    along = -mount.x * np.cos(headings) - mount.y * np.sin(headings)
    square = along * along + radius**2 - mount.x**2 - mount.y**2
    half = np.sqrt(np.maximum(square, 0.0))
    return np.maximum(along - half, 0.0) * (square > 0), np.maximum(along + half, 0.0) * (square > 0)


def _bridged(seen: Array, widest: float) -> Array:
    """`seen`, with each gap of at most `widest` sectors filled: a post's shadow, or a few lost beams."""
    known = np.flatnonzero(seen)
    if not known.size:
        return seen
    gaps = np.diff(known, append=known[0] + SECTORS) - 1
    return seen | (gaps <= widest)[np.cumsum(seen) - 1]
