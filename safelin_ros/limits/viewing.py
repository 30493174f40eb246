"""What lidars and clouds share: a memory of obstacles by sector, and care around those that move."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.limits.sensed import Sensed, Stopping
from safelin_ros.settings import NonNegative, Positive, about
from safelin_ros.world.body import in_frame
from safelin_ros.world.movers import Movers
from safelin_ros.world.scan_check import ScanCheck
from safelin_ros.world.scan_memory import LONGEST_SKEW, Obstacles
from safelin_ros.world.scan_view import SECTORS, View
from safelin_ros.world.sweep import Mount

REST_SPEED = 0.05  # [m/s]
USUAL_PERIOD = 0.2  # [s] between readings, until their stamps tell


class Viewing(Sensed):
    count = SECTORS

    obstacle_speed: Annotated[
        NonNegative, about("Be at rest before anything that is seen to move can arrive at this speed [m/s].")
    ] = 0.0
    rest_speed: Annotated[
        Positive, about("For `obstacle_speed`: slower than this counts as at rest [m/s].")
    ] = REST_SPEED
    min_returns: Annotated[
        int, Field(ge=0), about("With fewer returns the sensor is taken to be blinded. 0 suits open ground.")
    ] = 3
    memory: Annotated[
        int,
        Field(ge=0),
        about("For this many readings an obstacle is kept although there is no return from it."),
    ] = 10

    def prepare(self) -> None:
        self._obstacles, self._check, self._movers = Obstacles(self.memory), ScanCheck(), Movers()
        self._last_ranges, self._stamp, self._usual_age = b"", math.nan, USUAL_PERIOD
        super().prepare()

    def trust(self) -> None:
        self._check.restart()

    def describe(self) -> list[str]:
        return [*super().describe(), f"obstacles move at up to {self.obstacle_speed:g} m/s"]

    def _repeats(self, ranges: Array) -> bool:
        """Whether these are the last reading's, bit for bit."""
        self.live, self._last_ranges = ranges.tobytes() != self._last_ranges, ranges.tobytes()
        return self.placed and not self.live and not self._check.fault

    def _is_stale(self, stamp: float, sensor: Mount) -> bool:
        """Of a reading that repeats. Placed anew, a frozen one would carry the obstacles along."""
        if self._check.has_moved(sensor) or self._obstacles.fading:
            return False
        self._stamp = stamp
        self._moving = np.zeros((2, 0))
        return True

    def _remember(
        self,
        stamp: float,
        view: View,
        sensor: Mount,
        farthest: float,
        looks: Array,
        hidden: Array | bool = False,
    ) -> None:
        """As `Obstacles.update`."""
        was_placed, obstacles = self.placed, self._obstacles
        self._place(points := obstacles.update(view, sensor, farthest, looks, hidden))
        if self.obstacle_speed:
            free = np.hypot(points[0] - sensor.x, points[1] - sensor.y) * view.seen
            self._moving = self._movers.among(obstacles.points, stamp, sensor, free)
        if was_placed and stamp > self._stamp:
            self._usual_age += 0.2 * (min(self._age(), LONGEST_SKEW) - self._usual_age)
        self._stamp = stamp

    def _seen(self) -> Array:
        return self._obstacles.points

    def _forget_obstacles(self) -> None:
        super()._forget_obstacles()
        self._obstacles.forget()
        self._movers.forget()
        self._moving = np.zeros((2, 0))
        if not self._check.fault:
            self._check.restart()

    def _top_speeds(self, state: Array, stopping: Stopping) -> tuple[float, float]:
        """The largest commands after which the robot and its rim can still come to rest in time."""
        if not self._moving.size:
            return math.inf, math.inf
        x, y, yaw, ahead, yaw_rate, *aside = state[self.indices].tolist()
        (lag, late), speed, reach = stopping(), math.hypot(ahead, *aside), self.body.reach
        room = self.body.gaps(in_frame(self._moving, x, y, yaw)).min() - self.clearance
        room -= (self.obstacle_speed + speed) * (max(self._age(), self._usual_age) + late)
        top = resting_speed(float(room), lag, self.obstacle_speed, self.rest_speed)
        # At `top`, only the stop command is left.
        linear, rim = (
            max(0.0, min(2 * (top - now), top - 2 * self.rest_speed))
            for now in (speed, reach * abs(yaw_rate))
        )
        return (linear / math.sqrt(1 + len(aside)), rim / reach) if linear else (0.0, 0.0)

    def _age(self) -> float:
        return self._trail.readings[-1].stamp - self._stamp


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
