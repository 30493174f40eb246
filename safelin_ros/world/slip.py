"""Motion that the scans show and the odometry does not, as when wheels spin or skid."""

import cmath
import math
from collections import deque

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import matching
from safelin_ros.world.scan_view import View
from safelin_ros.world.sweep import Mount

PLAY = np.array([0.03, 0.03, 0.05])  # [m, m, rad] of disagreement that uneven stamps and noise explain
FADING = 2.0  # [s] within which that is forgotten
LONGEST_GAP = 0.5  # [s] between two views that are matched
CATCHING_UP = 4.0  # [s] within which a body reaches its wheels' speed
UNSURE = np.array([0.08, 0.08, 0.15])  # [m/s, m/s, rad/s] of a speed from two views
STANDING = 0.6  # [s] for which a body that reverses may seem to stand
HARDEST = np.array([3.0, 3.0, 10.0])  # [m/s^2, m/s^2, rad/s^2] on a slippery floor


class Slip:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._last: tuple[float, Array, Mount] | None = None
        self._play, self._speeds, self._moved_at = np.zeros(3), np.zeros(3), -math.inf
        self._wheels: deque[tuple[float, Array]] = deque()  # stamps, and speeds by the odometry
        self.travel, self.seconds = np.zeros(3), 0.0  # ahead, sideways and around, since the view before
        self.plausible = False  # the scans show a body that lags its wheels, and not a wrong or frozen lidar

    def update(self, stamp: float, view: View, lidar: Mount, mount: Mount) -> None:
        """Take a view from `lidar`, which is the pose of `mount` by the odometry."""
        points = np.where(np.isfinite(view.ranges), view.ranges, np.nan) * np.exp(1j * view.bearings)
        last, self._last, self.travel = self._last, (stamp, points, lidar), np.zeros(3)
        if last is None or not 0 < stamp - last[0] < LONGEST_GAP:
            self.plausible = False
            return
        self.seconds, (shift, turn) = stamp - last[0], motion(last[2], lidar)
        guess = np.array([shift.real, shift.imag, turn])
        stated, shown = _of_robot(guess, mount), _of_robot(matching.match(last[1], points, guess), mount)
        total = math.exp(-self.seconds / FADING) * self._play + shown - stated
        self._play = np.minimum(np.maximum(total, -PLAY), PLAY)
        self.travel = total - self._play
        self.plausible = self._lags(stamp, stated / self.seconds, shown / self.seconds)

    def _lags(self, stamp: float, wheels: Array, speeds: Array) -> bool:
        """Whether the body moves, smoothly, at speeds that its wheels have lately had."""
        self._wheels.append((stamp, wheels))
        while self._wheels[0][0] < stamp - CATCHING_UP:
            self._wheels.popleft()
        change, self._speeds = np.abs(speeds - self._speeds), speeds
        if (np.abs(speeds) > UNSURE).any():
            self._moved_at = stamp
        elif (change > HARDEST * self.seconds + UNSURE).any():
            self._moved_at = -math.inf
        if stamp - self._moved_at > STANDING or not self.travel.any():
            return False
        lately = np.array([np.zeros(3), *(each for _, each in self._wheels)])
        return bool(((lately.min(axis=0) - UNSURE < speeds) & (speeds < lately.max(axis=0) + UNSURE)).all())


def _of_robot(travel: Array, mount: Mount) -> Array:
    """From the lidar's, which also swings about the robot's origin."""
    x, y, turn = travel.tolist()
    shift = complex(x, y) * cmath.exp(1j * mount.yaw) - (cmath.exp(1j * turn) - 1) * complex(*mount[:2])
    shift *= cmath.exp(-0.5j * turn)
    return np.array([shift.real, shift.imag, turn])


def motion(before: Mount, after: Mount) -> tuple[complex, float]:
    """The shift in the earlier frame, and the turn."""
    shift = complex(after.x - before.x, after.y - before.y) * cmath.exp(-1j * before.yaw)
    return shift, math.remainder(after.yaw - before.yaw, math.tau)
