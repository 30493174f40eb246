"""Whatever a lidar sees."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.kernels import matching
from safelin_ros.limits.sensed import FARTHEST
from safelin_ros.limits.viewing import Viewing
from safelin_ros.settings import about
from safelin_ros.world.blanks import Blanks
from safelin_ros.world.body import in_frame
from safelin_ros.world.chassis import Chassis
from safelin_ros.world.scan_check import FROZEN
from safelin_ros.world.scan_memory import Motion
from safelin_ros.world.scan_view import SECTORS, View, read_sweep, sector_of, sweep_fault
from safelin_ros.world.slip import Slip
from safelin_ros.world.sweep import Mount, Sweep

MOST_TILT = 0.05  # [rad]
BLANK = "the lidar is blank where it saw obstacles, so that way is barred. If they have gone, call resume"
INTRUDED = "something has come within the robot's outline: it moves only away from it"
TILTED = "the lidar is tilted by {:.0f} degrees, so it needs a `points` barrier, on a cloud"


class Scan(Viewing):
    """Keeps a base off whatever a level lidar sees, and out of what no sensor can see."""

    noun, sensor = "scan", "lidar"

    sensor_inverted: Annotated[bool, about("With `sensor_pose`: the lidar is mounted upside down.")] = False
    nan_is_clear: Annotated[bool, about("The lidar sends NaN for no return, not for a fault.")] = False
    widest_gap: Annotated[
        float,
        Field(ge=0, le=1),
        about("A run of invalid or chassis beams wider than this is a sector not to enter [rad]."),
    ] = 0.26

    def prepare(self) -> None:
        self._slip, self._blanks = Slip(), Blanks()
        super().prepare()
        if self.mount and self.mount.tilt > MOST_TILT:
            raise InputError(f"sensor_pose: {TILTED.format(math.degrees(self.mount.tilt))}")
        if self.mount and self.sensor_inverted:
            self.mount = self.mount._replace(inverted=True)
        self._chassis, self._last_mount = Chassis(self.body.reach), self.mount
        self._in_view = np.zeros(SECTORS, bool), Mount(0.0, 0.0, 0.0)  # the sectors, and from where

    @property
    def slip(self) -> tuple[Array, float] | None:
        """Travel ahead, sideways and around beyond the odometry's, by the last scan; and its time."""
        return (self._slip.travel, self._slip.seconds) if self.live and self._slip.travel.any() else None

    def trust(self) -> None:
        super().trust()
        self._blanks.restart()

    def rehearse(self) -> None:
        super().rehearse()
        matching.match(np.zeros(SECTORS, complex), np.zeros(SECTORS, complex), np.zeros(3))

    def looks_at(self, points: Array) -> Array:
        """Which of `points` `(2, k)` lay in the last scan's view."""
        seen, lidar = self._in_view
        return seen[sector_of(np.angle(in_frame(points, lidar.x, lidar.y, lidar.yaw)))]

    def _fault(self, reading: Sweep, mount: Mount) -> str | None:
        return TILTED.format(math.degrees(mount.tilt)) if mount.tilt > MOST_TILT else sweep_fault(reading)

    def _take(self, reading: Sweep, mount: Mount, pose: Motion) -> str | None:
        view = read_sweep(reading, mount, self.body, self.ignored, self.widest_gap, self.nan_is_clear)
        lidar, obstacles, check = mount.placed(pose.x, pose.y, pose.yaw), self._obstacles, self._check
        if mount != self._last_mount:
            self._last_mount = mount
            self.trust()
        if self._repeats(reading.ranges):
            if check.repeats_wrongly(view, lidar):
                return FROZEN
            if view.returns >= self.min_returns and self._is_stale(reading.stamp, lidar):
                return None
        farthest = min(reading.range_max, FARTHEST)
        before = self.body.gaps(in_frame(self.centers, pose.x, pose.y, pose.yaw)).min()
        view = self._chassis.with_intruders(view, Mount(pose.x, pose.y, pose.yaw), before)
        if view.returns >= self.min_returns:
            view = self._blanks.mask(view, obstacles.expected(lidar), farthest)
            self._slip.update(reading.stamp, view, lidar, mount)
            check.update(view, lidar, self._slip.plausible)
        if fault := check.fault or self._look(view, mount):
            return fault
        distances, sectors = obstacles.seen_from(lidar)
        # A return just beyond range_min is lost as easily as one within it.
        looks = view.seen[sectors] & (distances > reading.range_min + self.clearance)
        for other in self.others:
            if isinstance(other, Scan):
                looks |= ~view.seen[sectors] & other.looks_at(obstacles.points)
        self._remember(reading.stamp, view, lidar, farthest, looks)
        self._in_view = view.seen, lidar
        return None

    def _forget_obstacles(self) -> None:
        super()._forget_obstacles()
        self._slip.restart()

    def _look(self, view: View, mount: Mount) -> str | None:
        """Note which ways are in view. Returns why the lidar is blind, if it is."""
        if view.returns < self.min_returns:
            return (
                "the lidar is blinded: it has next to no returns. If nothing is within its range, "
                f"write barriers.{self.name}.min_returns: 0"
            )
        bearings = np.angle(self.body.probes - complex(mount.x, mount.y)) - mount.yaw
        before, self.ways = self.ways, view.seen[sector_of(bearings)]
        ahead, behind = self.open_ways()[:2]
        if not (ahead or behind) and all(other.placed for other in self.others):
            self.ways = before
            return (
                "the lidar is blinded ahead and behind. If it sends NaN for no return, "
                f"write barriers.{self.name}.nan_is_clear: true"
            )
        blank = self._blanks.width and not (ahead and behind)
        self.trouble = INTRUDED if self._chassis.intruded else BLANK if blank else ""
        return None
