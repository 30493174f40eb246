"""Simulated range sensors: a planar lidar, a depth camera and a sonar. Each reads in an instant."""

import math
from typing import Any

import numpy as np

from safelin_ros.arrays import Array, wrap
from safelin_ros.limits.sensed import Sensed
from safelin_ros.simulation.world import World
from safelin_ros.simulation.world_settings import CameraSettings, LidarSettings, SonarSettings
from safelin_ros.world.sweep import Cloud, Echo, Mount, Reading, Sweep

SONAR_RAYS = np.linspace(-0.5, 0.5, 31)  # across its cone


class Ranging:
    """Reads at its rate, but for outages and freezes. A subclass writes `_measure`."""

    def __init__(self, world: World, settings: Any, mount: Mount, rng: np.random.Generator) -> None:
        self._world, self._settings, self.mount, self._rng = world, settings, mount, rng
        self._last: Reading | None = None

    def read(self, time: float, dt: float, pose: list[float]) -> Reading | None:
        """From a robot at `[x, y, yaw]`, if a reading falls in the step of `dt` that ends at `time`."""
        before, now = (math.floor(moment * self._settings.rate + 1e-6) for moment in (time - dt, time))
        if now == before or _during(time, self._settings.outages):
            return None
        reading = self._measure(time, self.mount.placed(*pose))
        if self._last is None or not _during(time, self._settings.freezes):
            self._last = reading
        return self._last._replace(stamp=time)

    def _measure(self, time: float, sensor: Mount) -> Reading:
        raise NotImplementedError

    def _noisy(self, ranges: Array) -> Array:
        """By REP 117."""
        ranges = ranges + self._settings.noise * self._rng.standard_normal(len(ranges))
        ranges[ranges > self._settings.range_max] = np.inf
        return np.where(ranges < self._settings.range_min, -np.inf, ranges)


class Lidar(Ranging):
    """It sits at `mount`, unless its settings say otherwise."""

    def __init__(self, world: World, settings: LidarSettings, mount: Mount, rng: np.random.Generator) -> None:
        inverted = mount.inverted if settings.inverted is None else settings.inverted
        super().__init__(world, settings, Mount(*(settings.pose or mount[:3]), inverted), rng)
        self._increment = settings.field_of_view / settings.beams
        self._angles = self._increment * (np.arange(settings.beams) - settings.beams // 2)

    def _measure(self, time: float, sensor: Mount) -> Sweep:
        settings, angles = self._settings, self._angles
        ranges = self._noisy(
            self._world.cast(sensor.x, sensor.y, sensor.yaw + (-angles if sensor.inverted else angles))
        )
        lost, invalid = self._rng.random((2, settings.beams))
        ranges[lost < settings.dropout_rate] = np.inf
        if settings.zeros:
            ranges[np.isinf(ranges)] = 0.0
        ranges[invalid < settings.nan_rate] = np.nan
        for *spell, bearing, width in settings.blanks:
            if _during(time, [spell]):
                ranges[np.abs(wrap(angles - bearing)) <= width / 2] = 0.0
        return Sweep(time, ranges, float(angles[0]), self._increment, settings.range_min, settings.range_max)


class Camera(Ranging):
    """It looks along its x axis, and sees the floor too."""

    def __init__(
        self, world: World, settings: CameraSettings, mount: Mount, rng: np.random.Generator
    ) -> None:
        super().__init__(world, settings, mount, rng)
        angles = (
            np.linspace(-0.5, 0.5, n) * wide
            for n, wide in zip(settings.pixels, settings.field_of_view, strict=True)
        )
        across, up = (each.ravel() for each in np.meshgrid(*angles))
        self._rays = np.column_stack([np.cos(across) * np.cos(up), np.sin(across) * np.cos(up), np.sin(up)])

    def _measure(self, time: float, sensor: Mount) -> Cloud:
        x, y, z = sensor.matrix[:, :3] @ self._rays.T
        level = np.maximum(np.hypot(x, y), 1e-9)
        ranges = self._noisy(
            self._world.cast(sensor.x, sensor.y, np.arctan2(y, x), sensor.z, z / level) / level
        )
        return Cloud(
            time, (np.where(np.isinf(ranges), np.nan, ranges)[:, None] * self._rays).astype(np.float32)
        )


class Sonar(Ranging):
    def _measure(self, time: float, sensor: Mount) -> Echo:
        settings: SonarSettings = self._settings
        ranges = self._world.cast(sensor.x, sensor.y, sensor.yaw + settings.field_of_view * SONAR_RAYS, 0.0)
        echo = self._noisy(ranges.min(keepdims=True)).item()
        return Echo(time, echo, settings.field_of_view, settings.range_min, settings.range_max)


def sensor_for(feed: list[Sensed], world: World, rng: np.random.Generator) -> Ranging:
    """The true sensor of the barriers in `feed`, where they believe it to be."""
    settings, mount = world.settings, feed[0].mount or Mount(0.0, 0.0, 0.0)
    if feed[0].noun == "cloud":
        return Camera(world, settings.camera, mount, rng)
    if feed[0].noun == "range":
        return Sonar(world, settings.sonar, mount, rng)
    own = (settings.lidars[each.name] for each in feed if each.name in settings.lidars)
    return Lidar(world, next(own, settings.lidar), mount, rng)


def _during(time: float, spells: Any) -> bool:
    return any(0 <= time - start < length for start, length in spells)
