"""Where the robot was when a sweep was taken, and the obstacles that it has seen."""

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array, wrap
from safelin_ros.world.scan_view import SECTORS, WIDTH, View, nearest_per_sector, sector_of
from safelin_ros.world.sweep import Mount

LONGEST_SKEW = 1.0  # [s] between a scan's stamp and the newest odometry's
JUMP = 0.1  # [m] or [rad], beyond what twice the top speeds explain
THIN, STANDS_OUT = 0.04, 0.15  # [m]: a return is thin if that far to each side all is that much farther
RANGE_NOISE = 0.03  # [m]


class Motion(NamedTuple):
    """One odometry reading."""

    stamp: float
    x: float
    y: float
    yaw: float
    speed: float
    yaw_rate: float
    lateral_speed: float = 0.0

    def at(self, stamp: float) -> "Motion":
        """The reading carried to a nearby time, at constant speeds."""
        seconds = stamp - self.stamp
        turn = self.yaw_rate * seconds
        shift = complex(self.speed, self.lateral_speed) * cmath.rect(seconds, self.yaw + turn / 2)
        return Motion(stamp, self.x + shift.real, self.y + shift.imag, self.yaw + turn, *self[4:])


class Trail:
    """The odometry of the last `LONGEST_SKEW` seconds."""

    def __init__(self, top_speed: float, top_yaw_rate: float) -> None:
        self._top_speed, self._top_yaw_rate = top_speed, top_yaw_rate
        self.readings: deque[Motion] = deque()

    def add(self, motion: Motion) -> bool:
        """False if the pose or the clock jumped, so that nothing placed before is where it was."""
        readings = self.readings
        follows = not readings or self._follows(readings[-1], motion)
        if readings and not (follows and motion.stamp > readings[-1].stamp):
            readings.clear()
        readings.append(motion)
        while readings[0].stamp < motion.stamp - LONGEST_SKEW:
            readings.popleft()
        return follows

    def at(self, stamp: float) -> Motion:
        return min(self.readings, key=lambda motion: abs(motion.stamp - stamp)).at(stamp)

    def _follows(self, last: Motion, motion: Motion) -> bool:
        elapsed = motion.stamp - last.stamp
        if elapsed <= 0:
            return elapsed == 0  # a caller with no clock gives one stamp throughout
        return (
            math.hypot(motion.x - last.x, motion.y - last.y) <= JUMP + 2 * self._top_speed * elapsed
            and abs(math.remainder(motion.yaw - last.yaw, math.tau))
            <= JUMP + 2 * self._top_yaw_rate * elapsed
        )


class Obstacles:
    """The nearest obstacle in each sector, in the odometry frame.

    A sector with a return holds that. One without keeps what was seen there before: for `patience` scans
    if the lidar looks there, since beams drop out, and for as long as it cannot look. Something thin, such
    as a panel seen edge on, is kept likewise in front of a farther return: the beam may have passed it by.
    """

    def __init__(self, patience: int) -> None:
        self._patience = patience
        self.forget()

    def forget(self) -> None:
        self.points, self.heights = np.zeros((2, 2, 0))
        self._misses, self._thin = np.zeros(0, int), np.zeros(0, bool)

    @property
    def fading(self) -> bool:
        """Whether it holds any that the last scan looked for and did not find."""
        return bool(self._misses.any())

    def expected(self, lidar: Mount) -> Array:
        """In each sector of `lidar`, the range to what the last scan saw; infinite where it saw nothing."""
        distances, bearings = self._from(lidar)
        ranges, fresh = np.full(SECTORS, np.inf), self._misses == 0
        np.minimum.at(ranges, sector_of(bearings[fresh]), distances[fresh])
        return ranges

    def seen_from(self, lidar: Mount) -> tuple[Array, Array]:
        """Each obstacle's distance and sector."""
        distances, bearings = self._from(lidar)
        return distances, sector_of(bearings)

    def _from(self, lidar: Mount) -> tuple[Array, Array]:
        offsets = self.points - [[lidar.x], [lidar.y]]
        return np.hypot(*offsets), wrap(np.arctan2(offsets[1], offsets[0]) - lidar.yaw)

    def update(self, view: View, lidar: Mount, farthest: float, looks: Array, hidden: Array | bool) -> Array:
        """Take a view from `lidar`, which `looks` at some of the obstacles, and sees up to `farthest` [m].

        Those that are `hidden` are kept in front of a farther return too.

        Returns a point per sector, `(2, SECTORS)`. An empty sector's is at `farthest`, where sight ends.
        """
        distances, bearings = self._from(lidar)
        sectors = sector_of(bearings)
        misses = self._misses + looks
        behind = view.ranges[sectors]
        unrefuted = np.isinf(behind) | ((self._thin | hidden) & (distances < behind - RANGE_NOISE))
        kept = unrefuted & (misses <= self._patience) & (distances < farthest)
        old = nearest_per_sector(sectors, np.where(kept, distances, np.inf))

        ranges, angles, missed = view.ranges.copy(), view.bearings.copy(), np.zeros(SECTORS, int)
        thin = _thin(ranges)
        for array, values in ((ranges, distances), (angles, bearings), (missed, misses), (thin, self._thin)):
            array[sectors[old]] = values[old]
        found = np.isfinite(ranges)
        if view.heights is not None:
            heights = view.heights.copy()
            heights[:, sectors[old]] = self.heights[:, old]
            self.heights = heights[:, found]
        ranges, angles = np.where(found, ranges, farthest), angles + lidar.yaw
        points = np.array([lidar.x + ranges * np.cos(angles), lidar.y + ranges * np.sin(angles)])
        self.points, self._misses, self._thin = points[:, found], missed[found], thin[found]
        return points


def _thin(ranges: Array) -> Array:
    sectors, aside = (
        np.arange(SECTORS),
        np.clip(np.ceil(THIN / WIDTH / (ranges + 1e-9)), 1, SECTORS // 8).astype(int),
    )
    beside = np.minimum(ranges[sectors - aside], ranges[(sectors + aside) % SECTORS])
    return beside > ranges + STANDS_OUT
