"""Whatever a sonar or an infrared ranger sees."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array, wrap
from safelin_ros.limits.sensed import FARTHEST, NOWHERE, Sensed
from safelin_ros.settings import about
from safelin_ros.world.body import WAYS
from safelin_ros.world.scan_memory import Motion
from safelin_ros.world.slip import motion
from safelin_ros.world.sweep import Echo, Mount

ACROSS = np.linspace(-0.5, 0.5, 25)  # of the cone
AROUND_WAY = 0.5  # [rad] beside its cone, within which it counts as looking that way
MOST_PITCH = 0.5  # [rad]
FROZEN_TRAVEL, FROZEN_SHARE, FROZEN_COUNT = 0.3, 0.3, 5  # [m] or share of the range, over so many readings
FROZEN = "the range is frozen: it repeats while the odometry moves toward it"


class Ranger(Sensed):
    """Keeps a base off what a `Range` reports, which may lie anywhere across its cone."""

    noun, sensor = "range", "range sensor"
    count = len(ACROSS)

    memory: Annotated[
        int, Field(ge=0), about("For this many readings with no echo, the last one is kept.")
    ] = 3

    def _fault(self, reading: Echo, mount: Mount) -> str | None:
        if abs(mount.pitch) > MOST_PITCH:
            return "the range sensor points too far up or down to measure what is in the way: leave it out"
        if not (0 <= reading.field_of_view <= math.pi and 0 <= reading.min_range <= reading.max_range > 0):
            return "the range's field_of_view must be in radians, and its min_range at most its max_range"
        return "the range is NaN" if math.isnan(reading.range) else None

    def _take(self, reading: Echo, mount: Mount, pose: Motion) -> str | None:
        """By REP 117, and anything below `min_range` is too close to measure."""
        sensor, level = mount.placed(pose.x, pose.y, pose.yaw), math.cos(mount.pitch)
        self.ways[:] = (np.abs(wrap(np.angle(WAYS) - mount.yaw)) < reading.field_of_view / 2 + AROUND_WAY)[
            :, None
        ]
        measured = reading.min_range <= reading.range < reading.max_range
        if self._is_frozen(reading.range, sensor) and measured:
            return FROZEN
        rays = np.exp(1j * reading.field_of_view * ACROSS)
        arc = (reading.range * level if measured else 0.0) * rays
        on_robot = complex(mount.x, mount.y) + arc * np.exp(1j * mount.yaw)
        own = np.any([each.gaps(on_robot) <= 0 for each in self.ignored], axis=0)
        if reading.range < reading.max_range and not own.all():
            self._misses = 0
            self._echo = complex(sensor.x, sensor.y) + arc * np.exp(1j * sensor.yaw) + NOWHERE * own
        elif (misses := self._misses + 1) > self.memory or not self._echo.size:
            self._echo = self._echo[:0]
        else:
            self._misses = misses
        # With no sensor that sees further, the robot must be able to stop within this one's range.
        alone = all(isinstance(other, Ranger) for other in self.others)
        sight = min(reading.max_range, FARTHEST) * level if alone else NOWHERE
        ends = complex(sensor.x, sensor.y) + sight * rays * np.exp(1j * sensor.yaw)
        points = self._echo if self._echo.size else ends
        self._place(np.array([points.real, points.imag]))
        return None

    def trust(self) -> None:
        self._since: tuple[float, Mount] | None = None  # the range, and where it was first read
        self._repeated = 0

    def _is_frozen(self, value: float, sensor: Mount) -> bool:
        self.live = self._since is None or value != self._since[0]
        if self._since is None or self.live:
            self._since, self._repeated = (value, sensor), 0
        self._repeated += 1
        toward = motion(self._since[1], sensor)[0].real
        return self._repeated > FROZEN_COUNT and toward > min(FROZEN_TRAVEL, FROZEN_SHARE * value)

    def _seen(self) -> Array:
        near = self._echo[np.abs(self._echo) < NOWHERE / 2]
        return np.array([near.real, near.imag])

    def _forget_obstacles(self) -> None:
        super()._forget_obstacles()
        self._echo, self._misses = np.zeros(0, complex), 0
        self.trust()
