"""The barrier condition for a gap that curves with the joint positions."""

import math
from collections.abc import Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.limits.base import Barrier

STRIDE = 0.4  # [rad]: the most that a joint turns between two poses tried on the braking path
MOST_POSES = 8
_COASTS = np.array([[0.0], [1.0], [1.0]])  # which of the three levels allow for unequal lags


class WorkspaceRows:
    """`Rows` for a gap `h(q)` of a joint group. They keep the arm's whole braking path clear.

    A stop is blind, and a sliding tool stays off the table only while its joints cancel each other. So the
    usual level `h + T g v`, with `g = dh/dq` and `T` the look-ahead, is not enough. Three take its place:

        A = h + T min_s (h(q + s v) - h) / s    the steepest fall along the path, for a few s in [0, T]
        B = A - D                               the path's end, as joints with a short lag stop early
        C = h + (L / T) (A - h) - D             the same end after a ramp that takes no time

    `D = sum_j (L - lag_j) g_j v_j`, and `L` is the longest lag. A row's slack is the least of the three
    levels' own. It is exact for the first candidate, and each level is linear around that for the others.
    """

    def __init__(self, barrier: Barrier, lookahead: float, lags: Array) -> None:
        self.barriers: Sequence[Barrier] = [barrier]
        self._barrier, self._lookahead, self._joints = barrier, lookahead, len(lags)
        self._lead = lookahead * barrier.plant.rate_matrix
        poses = min(math.ceil(lookahead * barrier.plant.command_scale.max() / STRIDE), MOST_POSES)
        self._poses = np.arange(poses + 1)[:, None]
        self._fractions = self._poses / poses
        self._stretch = poses / np.maximum(self._poses, 1)
        self.set_lags(lags)

    def set_lags(self, lags: Array) -> None:
        """How far each joint coasts, per unit of its speed [s]."""
        lags = np.minimum(lags, self._lookahead)
        self._shares = np.array([[1.0], [1.0], [lags.max() / self._lookahead]])
        self._early = _COASTS * (lags.max() - lags)

    def at(self, state: Array, eta: float) -> None:
        self._state = state[..., None, :]
        levels = self._levels(self._state)[0]
        self.allowed = eta * levels.min(axis=-2, keepdims=True)
        self._kept = (1 - eta) * levels

    def slack(self, change: Array, errors: Array) -> Array:
        first = change[..., :1, :]
        levels, rises, slopes = self._levels(self._state + first)
        steepest = self._poses == rises.argmin(axis=-2)[..., None, :]
        here, there = slopes[..., :1, :, :], (slopes * steepest[..., None, :]).sum(axis=-3, keepdims=True)
        shares = self._shares[..., None]
        # Within one step a command hardly moves q, so the slope against q may leave out the curvature.
        by_position = here + shares * (there - here)
        by_velocity = shares * self._lookahead * there - self._early[..., None] * here
        self._gradients = gradients = np.concatenate([by_position, by_velocity], axis=-2)
        slack = (change - first)[..., None, :, :] @ gradients - errors[..., None, :, :] @ np.abs(gradients)
        return (slack + (levels - self._kept)[..., None, :]).min(axis=-3)

    def gradient(self) -> Array:
        return self._gradients[..., 0, :, :]

    def _levels(self, state: Array) -> tuple[Array, Array, Array]:
        """For `(..., 1, n)`: the levels `(..., 3, rows)`, and each pose's term of `A - h` and its `g`."""
        lead = state.dot(self._lead)
        gaps, slopes = self._barrier.tangent(state + self._fractions * lead, self._lookahead)
        gap, here = gaps[..., :1, :], slopes[..., 0, :, :]
        rises = (gaps - gap) * self._stretch
        rises[..., :1, :] = lead[..., : self._joints] @ here  # the limit as s goes to zero
        early = (self._early * state[..., self._joints :]) @ here
        return gap + self._shares * rises.min(axis=-2, keepdims=True) - early, rises, slopes
