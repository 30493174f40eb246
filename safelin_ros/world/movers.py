"""Which returns may be moving: those that stand in space which was seen to be free a moment ago."""

from collections import deque

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.world.body import in_frame
from safelin_ros.world.scan_view import sector_of
from safelin_ros.world.sweep import Mount

AGO, LEAST_AGO = 0.5, 0.25  # [s]; until a view is that old, anything may be moving
INSIDE, INSIDE_SHARE = 0.1, 0.02  # [m], and share of the range, from all that was seen then


class Movers:
    def __init__(self) -> None:
        self._views: deque[tuple[float, Mount, Array, Array]] = deque(maxlen=100)

    def forget(self) -> None:
        self._views.clear()

    def among(self, points: Array, stamp: float, sensor: Mount, free: Array) -> Array:
        """Those of `points` `(2, k)`. From `sensor`, each sector is now seen to be `free` that far [m]."""
        views = self._views
        views.append((stamp, sensor, free, points[0] + 1j * points[1]))
        while len(views) > 1 and stamp - views[1][0] >= AGO - 1e-6:
            views.popleft()
        then, sensor, free, earlier = views[0]
        if stamp - then < LEAST_AGO and len(views) != views.maxlen:
            return points
        seen = in_frame(points, sensor.x, sensor.y, sensor.yaw)
        inside = INSIDE + INSIDE_SHARE * np.abs(seen)
        sectors = sector_of(np.angle(seen))
        # A wall at a glancing angle spans many ranges within one sector.
        free = np.minimum(np.minimum(free[sectors - 1], free[sectors]), free[(sectors + 1) % len(free)])
        new = np.flatnonzero(np.abs(seen) + inside < free)
        nearest = np.abs(views[-1][3][new, None] - earlier).min(axis=1, initial=np.inf)
        return points[:, new[nearest > inside[new]]]
