"""Which returns within the robot's body are the robot itself."""

import math

import numpy as np

from safelin_ros.world.scan_view import SECTORS, View
from safelin_ros.world.sweep import Mount

FIRST_SCANS = 5
SPREAD = 3  # sectors to each side over which one post's returns flicker
CARRIED = 0.1  # [m] that the rim moves before something that stays in its sectors is part of the robot
DOORSTEP = 0.15  # [m] beyond the rim: what was that near, and is now inside, has come in from outside


class Chassis:
    """It is what was there from the start, or moves with the robot; never what came in from outside."""

    def __init__(self, reach: float) -> None:
        self._reach, self._scans, self._odometer = reach, 0, 0.0
        self._own, self._since = np.zeros(SECTORS, bool), np.full(SECTORS, np.inf)
        self._pose: Mount | None = None
        self._entered = False
        self.intruded = False

    def with_intruders(self, view: View, pose: Mount, nearest: float) -> View:
        """`view`, with whatever else is within the body as obstacles.

        `nearest` is the gap from the body to the nearest obstacle known before it.
        """
        last, self._pose, self._scans = self._pose or pose, pose, self._scans + 1
        turn = abs(math.remainder(pose.yaw - last.yaw, math.tau))
        self._odometer += math.hypot(pose.x - last.x, pose.y - last.y) + self._reach * turn
        new = np.isfinite(view.inside) & ~self._own
        if not self.intruded:
            self._entered = nearest < DOORSTEP
        if new.any() and not self._entered:
            self._since[new] = np.minimum(self._since[new], self._odometer)
            carried = new & ((self._scans <= FIRST_SCANS) | (self._odometer - self._since > CARRIED))
            self._own |= np.any([np.roll(carried, side) for side in range(-SPREAD, SPREAD + 1)], axis=0)
            new &= ~self._own
        self.intruded = bool(new.any())
        if not self.intruded:
            return view
        ranges = np.where(new, np.minimum(view.inside, view.ranges), view.ranges)
        return view._replace(ranges=ranges, seen=view.seen | new, returns=view.returns + int(new.sum()))
