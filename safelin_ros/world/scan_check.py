"""Whether scans shift and turn as the odometry says."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.world.scan_view import View, sector_of
from safelin_ros.world.slip import motion
from safelin_ros.world.sweep import Mount

STRIDE, SWING = 0.12, 0.12  # [m], [rad] of motion between two views that are compared
NEAR, NEAR_SHARE = 0.03, 0.01  # [m], and share of the range, within which a return is where it should be
DIRECTIONS = np.exp(1j * np.arange(12) * math.tau / 12)  # in which the lidar's zero might really point
FEWEST, ODDS, MOST = 15, 4.0, 0.7  # returns that only a rival explains; times the odometry's; share of all
VOTES, SLIP_VOTES = 2, 24  # comparisons in a row; and if slipping wheels explain them, as they soon grip

FROZEN = "the scan is frozen: it repeats while the odometry moves"
STILL = "the scan stands still while the odometry moves: it is frozen, or the wheels slip (call resume)"
MIRRORED = "the scans turn against the odometry: the lidar is upside down, or is wrongly said to be"
TURNED = "the scans do not shift as the odometry says: the lidar's yaw is wrong by about {:.0f} degrees"


class ScanCheck:
    """Compares each view with an earlier one, under the odometry's motion and under its rivals.

    A mismatch alone proves nothing, as people walk and stamps are late. A rival must explain the scene.
    """

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._earlier: tuple[Array, Mount] | None = None
        self._votes = 0
        self.fault: str | None = None

    def has_moved(self, lidar: Mount) -> bool:
        if self._earlier is None:
            return True
        shift, turn = motion(self._earlier[1], lidar)
        return abs(shift) >= STRIDE or abs(turn) >= SWING

    def repeats_wrongly(self, view: View, lidar: Mount) -> bool:
        """For a view that equals the last one: whether it should have changed. Along a wall it need not."""
        if self._earlier is None:
            return False
        points, (shift, turn) = self._earlier[0], motion(self._earlier[1], lidar)
        still, moved = (
            _matches(points, view),
            _matches((points - shift) * np.exp(-1j * turn), view, unseen=True),
        )
        return int((still & ~moved).sum()) > max(2, int((moved & ~still).sum()), still.sum() // 10)

    def update(self, view: View, lidar: Mount, slips: bool) -> None:
        """Take a view from `lidar`, its pose by the odometry. It `slips` if a slick floor explains it."""
        if self.fault:
            # Only a scan that has come to life clears it, as a robot that is stopped shows nothing new.
            if self.fault == STILL and self._earlier and _matches(self._earlier[0], view).mean() < MOST / 2:
                self.restart()
            return
        if not self.has_moved(lidar):
            return
        suspicion = self._earlier and self._compare(self._earlier[0], *motion(self._earlier[1], lidar), view)
        self._votes = self._votes + (1 if slips else SLIP_VOTES // VOTES) if suspicion else 0
        self.fault = suspicion if self._votes >= SLIP_VOTES else None
        self.keep(view, lidar)

    def keep(self, view: View, lidar: Mount) -> None:
        """Compare later views with this one."""
        seen = np.isfinite(view.ranges)
        self._earlier = view.ranges[seen] * np.exp(1j * view.bearings[seen]), lidar

    @staticmethod
    def _compare(points: Array, shift: complex, turn: float, view: View) -> str | None:
        moved = (points - shift) * np.exp(-1j * turn)
        stated = _matches(moved, view, unseen=True)
        if len(points) - stated.sum() < FEWEST:
            return None
        shifted = points - shift * DIRECTIONS[:, None]
        rivals = _matches(
            np.vstack([points, shifted * np.exp(-1j * turn), shifted * np.exp(1j * turn)]), view
        )
        seen = _matches(moved, view)
        best = int(rivals.sum(axis=1).argmax())
        won, lost = (rivals[best] & ~stated).sum(), (seen & ~rivals[best]).sum()
        if won < max(FEWEST, ODDS * lost, (len(points) - stated.sum()) * MOST):
            return None
        if best > len(DIRECTIONS) and abs(turn) >= SWING / 2:
            return MIRRORED
        angle = abs(math.degrees(np.angle(DIRECTIONS[(best - 1) % len(DIRECTIONS)])))
        return STILL if best == 0 else TURNED.format(angle) if angle else None


def _matches(points: Array, view: View, unseen: bool = False) -> Array:
    """Which `points`, complex numbers in the lidar's frame, lie among the returns around their sector.

    A wall at a glancing angle spans many ranges there. Those with no return around them count as `unseen`.
    """
    around = np.array([np.roll(view.ranges, side) for side in (-1, 0, 1)])
    nearest, farthest = (
        around.min(axis=0),
        np.where(np.isinf(around), np.inf if unseen else 0.0, around).max(axis=0),
    )
    ranges, sectors = np.abs(points), sector_of(np.angle(points))
    slack = NEAR + NEAR_SHARE * ranges
    among = (nearest[sectors] - slack < ranges) & (ranges < farthest[sectors] + slack)
    return among | (unseen & np.isinf(nearest[sectors]))
