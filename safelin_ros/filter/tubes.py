"""The states that a drive may pass through while it brakes, and how far they are from each limit."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import clearances, paths
from safelin_ros.limits import Barrier
from safelin_ros.limits.base import LinearBarrier
from safelin_ros.limits.circles import Discs
from safelin_ros.limits.sensed import Sensed
from safelin_ros.world.body import POINT

STRIDE, SWING = 0.04, 0.1  # [m], [rad] between two poses of a base
TURNS = 3  # paths from the least turn to the greatest
WIDE = 0.2  # [m] between the extremes of an omni's travel, beyond which a path goes between them
JOINT_STRIDE = 0.1  # [rad] that a joint turns between two poses tried
FEWEST_POSES, MOST_POSES = 4, 12
ROUNDING = 1e-9


class Fan:
    """A base's body, swept along the extremes of its travel and of its turn."""

    def __init__(self, state: Array, bounds: Array, wander: Array, reach: float, steered: bool) -> None:
        """`bounds` is `(4, commands, K, m)`. `wander` is by how much each axis may move by itself.

        `reach` is that of the longest footprint, and zero for a body that turning does not move.
        """
        if not steered:
            bounds[0, :, :, -1] -= wander[-1]
            bounds[1, :, :, -1] += wander[-1]
        counts = [2]
        if len(wander) > 2:  # an obstacle could lie between the corners of a wide box
            counts = (2 + ((bounds[1, :, -1, :-1] - bounds[0, :, -1, :-1]).max(axis=0) > WIDE)).tolist()
        swing = min(SWING, STRIDE / reach) if reach else SWING
        self.states, self._come = paths.fan(
            state[:3], bounds, paths.mixes(*counts, TURNS), STRIDE, swing, reach, steered
        )
        self._wander, self._stride = math.hypot(*wander[:-1]), STRIDE + reach * swing

    def clearance(self, barrier: Barrier, far: float) -> Array:
        """The least along each command's paths, `(commands, limits)`. It may be capped at `far`."""
        if isinstance(barrier, Discs):
            corners, radii = POINT, barrier.radii + (self._wander - barrier.stand_off)
            if isinstance(barrier, Sensed):
                corners, radii = barrier.body.corners, np.full(len(radii), barrier.body.radius + self._wander)
            return clearances.clear_of_discs(
                self.states, self._come, self._stride, corners, barrier.centers, radii, far
            )
        # The slope is taken at the start, as wander is small and the same all along.
        slopes = np.zeros((self.states.shape[-1], barrier.count))
        slopes[barrier.axes] = barrier.tangent(self.states[0, 0, 0], 0.0)[1]
        values = barrier.values(self.states) - self._wander * np.hypot(slopes[0], slopes[1])
        return clearances.least_along(np.ascontiguousarray(values), self._come)


class Boxes:
    """A joint group's positions and velocities, as a box at each time."""

    def __init__(self, state: Array, bounds: Array, wander: Array) -> None:
        joints = len(wander)
        ends = np.concatenate([bounds[:2], bounds[2:]], axis=-1)
        self._middle, self._half = (ends[0] + ends[1]) / 2, (ends[1] - ends[0]) / 2
        self._middle[..., :joints] += state[:joints]
        self._half[..., :joints] += wander
        self._come = np.zeros(self._middle.shape[:2])
        np.cumsum(np.abs(np.diff(bounds[:2], axis=2)).max(axis=(0, 3)), axis=1, out=self._come[:, 1:])

    def clearance(self, barrier: Barrier, far: float) -> Array:
        """Exact for the first command. For the others, a curved limit is linear around that one's path."""
        if isinstance(barrier, LinearBarrier):
            values = barrier.value(self._middle) - self._half @ np.abs(barrier.normals)
            return clearances.least_along(values[:, None], self._come[:, None])
        times = self._spread_times()
        middle, half = self._middle[:, times], self._half[:, times, barrier.axes]
        here, slopes = barrier.tangent(middle[0], 0.0)
        offsets = (middle - middle[0])[..., barrier.axes]
        values = here + (offsets[:, :, None] @ slopes - half[:, :, None] @ np.abs(slopes))[:, :, 0]
        # Where the whole box lies uphill of the start, only the limit's curvature would say otherwise.
        way, growth = (middle - middle[:, :1])[..., barrier.axes], half - half[:, :1]
        gains = (way[:, :, None] @ slopes - growth[:, :, None] @ np.abs(slopes))[:, :, 0]
        values = np.where((gains >= -ROUNDING) & (here >= here[0]), np.maximum(values, values[:, :1]), values)
        come = np.ascontiguousarray(self._come[:, None, times])
        return clearances.least_along(np.ascontiguousarray(values[:, None]), come)

    def _spread_times(self) -> Array:
        """The first and the last, and a few at even distances between. Kinematics cost too much for more."""
        come = self._come[0]
        count = min(max(math.ceil(come[-1] / JOINT_STRIDE) + 2, FEWEST_POSES), MOST_POSES)
        times = np.minimum(come.searchsorted(np.arange(count) * (come[-1] / (count - 1))), len(come) - 1)
        times[-1] = len(come) - 1
        return times
