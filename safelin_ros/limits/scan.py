"""Whatever a lidar sees."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.limits.base import Stopping
from safelin_ros.limits.circles import Discs
from safelin_ros.limits.shape import Shape
from safelin_ros.settings import NonNegative, Positive, about
from safelin_ros.world.blanks import Blanks
from safelin_ros.world.chassis import Chassis
from safelin_ros.world.scan_check import FROZEN, ScanCheck
from safelin_ros.world.scan_memory import LONGEST_SKEW, Motion, Obstacles, Trail
from safelin_ros.world.scan_view import SECTORS, View, read_sweep, sees_way, sweep_fault
from safelin_ros.world.sweep import Mount, Sweep

FARTHEST = 100.0  # [m]
USUAL_PERIOD = 0.2  # [s] between scans, until their stamps tell
APPROACH = 0.02  # [m] nearer from one scan to the next: more than range noise moves the nearest point
WARY_SCANS = 10
BLANK = "the lidar is blank where it saw obstacles, so that way is barred. If they have gone, call resume"
INTRUDED = "something has come within the robot's radius: it moves only away from it"
STATES = Motion._fields[1:]


class Scan(Discs):
    """Keeps a round differential drive off whatever its lidar sees, and out of what it cannot see."""

    sensed = True
    count = SECTORS
    _placed = False  # a scan has been placed in the odometry's frame

    robot_radius: Annotated[
        Positive, about("Of a circle about the turning centre that holds the whole robot [m].")
    ]
    clearance: Annotated[
        NonNegative, about("Kept beyond the radius, for range noise and the gaps between beams [m].")
    ] = 0.05
    sensor_pose: Annotated[
        tuple[float, float, float] | None,
        about("The lidar's `[x, y, yaw]` on the robot [m, rad], for where `/tf_static` does not give it."),
    ] = None
    sensor_inverted: Annotated[bool, about("With `sensor_pose`: the lidar is mounted upside down.")] = False
    obstacle_speed: Annotated[
        NonNegative, about("Be at rest before anything this fast can arrive [m/s]. Walls slow the robot too.")
    ] = 0.0
    rest_speed: Annotated[
        Positive, about("For `obstacle_speed`: slower than this counts as at rest, and is allowed [m/s].")
    ] = 0.05
    min_returns: Annotated[
        int, Field(ge=0), about("With fewer returns the lidar is taken to be blinded. 0 suits open ground.")
    ] = 3
    nan_is_clear: Annotated[bool, about("The lidar sends NaN for no return, not for a fault.")] = False
    widest_gap: Annotated[
        float,
        Field(ge=0, le=1),
        about("A run of invalid or chassis beams wider than this is a sector not to enter [rad]."),
    ] = 0.26
    memory: Annotated[
        int, Field(ge=0), about("For this many scans an obstacle is kept although its beam has no return.")
    ] = 10

    def prepare(self) -> None:
        plant = self.plant
        if not (plant.velocity_commanded and len(plant.commands) == 2 and set(STATES) <= set(plant.states)):
            raise InputError(f"needs a velocity-commanded plant like diff_drive, with {', '.join(STATES)}")
        if self.sensor_pose and abs(self.sensor_pose[2]) > math.tau:
            raise InputError(
                f"sensor_pose: the yaw is in radians; {self.sensor_pose[2]:g} looks like degrees"
            )
        self.mount = Mount(*self.sensor_pose, self.sensor_inverted) if self.sensor_pose else None
        self._indices = [plant.index(name) for name in STATES]
        self._trail, self._obstacles = Trail(*plant.command_scale.tolist()), Obstacles(self.memory)
        self._chassis, self._blanks, self._check = Chassis(self.robot_radius), Blanks(), ScanCheck()
        self._last_ranges, self._last_mount = b"", self.mount
        self._radii = np.full(SECTORS, self.robot_radius + self.clearance)
        self._forget_obstacles()
        self._sees_ahead = self._sees_behind = False
        self._wary = 0  # scans for which something that came nearer by itself forbids creeping
        self._scan_stamp, self._usual_age = math.nan, USUAL_PERIOD

    @property
    def stand_off(self) -> float:
        return self.clearance

    def follow(self, stamp: float, state: Array) -> None:
        if not self._trail.add(Motion(stamp, *state[self._indices].tolist())):
            self._forget_obstacles()

    def forget(self) -> None:
        self._trail.readings.clear()
        self._forget_obstacles()

    def trust(self) -> None:
        self._blanks.restart()
        self._check.restart()

    def sense(self, sweep: Sweep, mount: Mount | None) -> str | None:
        mount = mount or self.mount
        if mount is None:
            return (
                f"the lidar's pose is unknown: write barriers.{self.name}.sensor_pose: [x, y, yaw], "
                "or publish it on /tf_static"
            )
        if fault := sweep_fault(sweep) or self._stamp_fault(sweep.stamp):
            return fault
        view = read_sweep(sweep, mount, self.robot_radius, self.widest_gap, self.nan_is_clear)
        pose = self._trail.at(sweep.stamp)
        lidar = mount.placed(pose.x, pose.y, pose.yaw)
        if mount != self._last_mount:
            self._last_mount = mount
            self.trust()
        ranges = sweep.ranges.tobytes()
        self.live, self._last_ranges = ranges != self._last_ranges, ranges
        if self._placed and not self.live and not self._check.fault:
            if self._check.repeats_wrongly(view, lidar):
                return FROZEN
            if not (
                self._check.has_moved(lidar) or view.returns < self.min_returns or self._obstacles.fading
            ):
                self._scan_stamp = sweep.stamp
                return None  # placed anew, a frozen scan would carry the obstacles along with the robot
        # A return just beyond range_min is lost as easily as one within it.
        nearest, farthest = sweep.range_min + self.clearance, min(sweep.range_max, FARTHEST)
        before = np.hypot(self.centers[0] - pose.x, self.centers[1] - pose.y).min()
        view = self._chassis.with_intruders(view, Mount(pose.x, pose.y, pose.yaw), before)
        if view.returns >= self.min_returns:
            view = self._blanks.mask(view, self._obstacles.expected(lidar), farthest)
            self._check.update(view, lidar)
        if fault := self._check.fault or self._look(view, mount):
            return fault
        points = self._obstacles.update(view, lidar, nearest, farthest)
        after = np.hypot(points[0] - pose.x, points[1] - pose.y).min()
        self._wary = WARY_SCANS if self._placed and after < before - APPROACH else max(self._wary - 1, 0)
        self.set_discs(points, self._radii)
        if self._placed and sweep.stamp > self._scan_stamp:
            self._usual_age += 0.2 * (min(self._age(), LONGEST_SKEW) - self._usual_age)
        self._scan_stamp, self._placed = sweep.stamp, True
        return None

    def command_limits(self, state: Array, stopping: Stopping) -> tuple[list[float], list[float]]:
        if not self._placed:
            return [0.0, 0.0], [0.0, 0.0]
        linear = angular = math.inf
        if self.obstacle_speed:
            linear, angular = self._speeds_among_people(state, *stopping())
        back, ahead = linear if self._sees_behind else 0.0, linear if self._sees_ahead else 0.0
        return [0.0 - back, 0.0 - angular], [ahead, angular]

    def describe(self) -> list[str]:
        where = (
            "x {:g} m, y {:g} m, yaw {:g} rad".format(*self.mount[:3])
            if self.mount
            else "its pose on /tf_static"
        )
        return [
            f"{self.clearance:g} m between what the lidar sees and a robot of radius {self.robot_radius:g} m",
            f"the lidar is at {where}{', upside down' * self.sensor_inverted}",
            f"obstacles move at up to {self.obstacle_speed:g} m/s",
        ]

    def shapes(self, state: Array) -> list[Shape]:
        robot = Shape("discs", np.array([[*state[self.axes], 0.0]]), self.robot_radius + self.clearance)
        return [robot, Shape("spheres", np.pad(self._obstacles.points.T, ((0, 0), (0, 1))), 0.015)]

    def _forget_obstacles(self) -> None:
        self._obstacles.forget()
        if not self._check.fault:
            self._check.restart()
        self.set_discs(np.full((2, SECTORS), 1e3 * FARTHEST), self._radii)
        self._placed = False

    def _speeds_among_people(self, state: Array, lookahead: float, late: float) -> tuple[float, float]:
        """The largest commands after which the robot and its rim can still come to rest in time."""
        speed, yaw_rate = map(abs, state[self._indices[3:]].tolist())
        unaware = max(self._age(), self._usual_age) + late
        room = self.value(state).min() - (self.obstacle_speed + speed) * unaware
        top = resting_speed(float(room), lookahead, self.obstacle_speed, self.rest_speed)
        # It may creep, or a wall would hold it for ever. At `top`, only the stop command is left.
        most = top - self.rest_speed * (2.0 if self._wary else 0.5)
        linear, rim = (max(0.0, min(2 * (top - now), most)) for now in (speed, self.robot_radius * yaw_rate))
        return linear, rim / self.robot_radius

    def _age(self) -> float:
        return self._trail.readings[-1].stamp - self._scan_stamp

    def _stamp_fault(self, stamp: float) -> str | None:
        if not self._trail.readings:
            return "waiting for a scan that follows the first state"
        if not abs(stamp - self._trail.readings[-1].stamp) <= LONGEST_SKEW:
            return (
                f"the scan's stamp is over {LONGEST_SKEW:g} s from the odometry's: "
                "stamp both from one clock, and check use_sim_time"
            )
        return None

    def _look(self, view: View, mount: Mount) -> str | None:
        """Note which ways are in view. Returns why the lidar is blind, if it is."""
        ahead, behind = (sees_way(view, mount, self.robot_radius, direction) for direction in (1.0, -1.0))
        if view.returns < self.min_returns:
            return (
                "the lidar is blinded: it has next to no returns. If nothing is within its range, "
                f"write barriers.{self.name}.min_returns: 0"
            )
        if not (ahead or behind):
            return (
                "the lidar is blinded ahead and behind. If it sends NaN for no return, "
                f"write barriers.{self.name}.nan_is_clear: true"
            )
        self._sees_ahead, self._sees_behind = ahead, behind
        blank = self._blanks.width and not (ahead and behind)
        self.trouble = INTRUDED if self._chassis.intruded else BLANK if blank else None
        return None


def resting_speed(room: float, lag: float, obstacle_speed: float, rest_speed: float) -> float:
    """The speed `v` from which a robot is down to `rest_speed` before an obstacle `room` away reaches it.

    With a first-order `lag` it rolls `lag v` at most, for `lag ln(v / rest_speed)` seconds, so
    `lag (v + obstacle_speed ln(v / rest_speed)) = room`. Never below `rest_speed`.
    """
    budget = room / lag
    if budget <= rest_speed:
        return rest_speed
    power = min(budget / obstacle_speed, math.log(budget / rest_speed))
    for _ in range(5):  # Newton's method, from above a convex function
        speed = rest_speed * math.exp(power)
        power -= (speed + obstacle_speed * power - budget) / (speed + obstacle_speed)
    return rest_speed * math.exp(power)
