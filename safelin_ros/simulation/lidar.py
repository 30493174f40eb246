"""A simulated planar lidar."""

import math

import numpy as np

from safelin_ros.arrays import Array, wrap
from safelin_ros.errors import InputError
from safelin_ros.simulation.world import World
from safelin_ros.world.sweep import Mount, Sweep


class Lidar:
    """Takes each sweep in an instant. It sits at `mount`, unless the world's settings say otherwise."""

    def __init__(self, world: World, mount: Mount, rng: np.random.Generator) -> None:
        self._world, self._rng = world, rng
        self._settings = settings = world.settings.lidar
        if settings.range_min >= settings.range_max:
            raise InputError("simulator.world.lidar: range_min must be below range_max")
        inverted = mount.inverted if settings.inverted is None else settings.inverted
        self.mount = Mount(*(settings.pose or mount[:3]), inverted)
        self._last: Array | None = None
        self._increment = settings.field_of_view / settings.beams
        self._angles = self._increment * (np.arange(settings.beams) - settings.beams // 2)

    def is_due(self, time: float, dt: float) -> bool:
        """Whether a sweep falls in the step of `dt` that ends at `time`."""
        before, now = (math.floor(moment * self._settings.rate + 1e-6) for moment in (time - dt, time))
        return now > before and not any(
            0 <= time - start < length for start, length in self._settings.outages
        )

    def sweep(self, time: float, x: float, y: float, yaw: float) -> Sweep:
        """What it reports from a robot at that pose."""
        settings, lidar = self._settings, self.mount.placed(x, y, yaw)
        headings = lidar.yaw + (-self._angles if lidar.inverted else self._angles)
        ranges = self._world.cast(lidar.x, lidar.y, headings)
        ranges += settings.noise * self._rng.standard_normal(settings.beams)
        lost, invalid = self._rng.random((2, settings.beams))
        ranges[(ranges > settings.range_max) | (lost < settings.dropout_rate)] = np.inf
        ranges[ranges < settings.range_min] = -np.inf
        if settings.zeros:
            ranges[np.isinf(ranges)] = 0.0
        ranges[invalid < settings.nan_rate] = np.nan
        for start, length, bearing, width in settings.blanks:
            if 0 <= time - start < length:
                ranges[np.abs(wrap(self._angles - bearing)) <= width / 2] = 0.0
        if self._last is not None and any(0 <= time - start < length for start, length in settings.freezes):
            ranges = self._last
        self._last = ranges
        return Sweep(
            time, ranges, float(self._angles[0]), self._increment, settings.range_min, settings.range_max
        )
