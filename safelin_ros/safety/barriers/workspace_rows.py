"""The barrier condition for a gap that curves with the joint positions."""

from collections.abc import Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.safety.barriers.base import Barrier

_COASTS = np.array([[0.0], [1.0], [1.0]])  # which of the three levels allow for unequal lags


class WorkspaceRows:
    """`Rows` for a gap `h(q)` of a joint group. They keep the arm's whole braking path clear.

    A stop is blind, and a sliding tool stays off the table only while its joints cancel each other. So the
    usual level `h + T g v`, with `g = dh/dq` and `T` the look-ahead, is not enough. Three take its place:

        A = min(h + T g v, h(q + T v))      the path q + s v, whichever way the gap curves along it
        B = A - D                           its end, as joints with a short lag stop early
        C = h + (L / T) (A - h) - D         the same end after a ramp that takes no time

    `D = sum_j (L - lag_j) g_j v_j`, and `L` is the longest lag. A row's slack is the least of the three
    levels' own. It is exact for the first candidate, and each level is linear around that for the others.
    """

    def __init__(self, barrier: Barrier, lookahead: float, lags: Array) -> None:
        self.barriers: Sequence[Barrier] = [barrier]
        self._barrier, self._lookahead, self._joints = barrier, lookahead, len(lags)
        self._lead = lookahead * barrier.plant.rate_matrix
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
        first, shares = change[..., :1, :], self._shares[..., None]
        levels, is_tangent, slopes = self._levels(self._state + first)
        here, ahead = slopes[..., :1, :, :], slopes[..., 1:, :, :]
        # Against q the tangent has the slope g + T (dg/dq) v, which is g(q + T v) to first order.
        by_position = here + shares * (ahead - here)
        by_velocity = shares * self._lookahead * np.where(is_tangent[..., None, :], here, ahead)
        gradients = np.concatenate([by_position, by_velocity - self._early[..., None] * here], axis=-2)
        self._gradients = gradients
        slack = (change - first)[..., None, :, :] @ gradients - errors[..., None, :, :] @ np.abs(gradients)
        return (slack + (levels - self._kept)[..., None, :]).min(axis=-3)

    def gradient(self) -> Array:
        return self._gradients[..., 0, :, :]

    def _levels(self, state: Array) -> tuple[Array, Array, Array]:
        """For `(..., 1, n)`: the levels `(..., 3, rows)`, where `A` is its tangent, and `g` at both ends."""
        lead = state.dot(self._lead)
        gaps, slopes = self._barrier.tangent(np.concatenate([state, state + lead], axis=-2), self._lookahead)
        gap, here = gaps[..., :1, :], slopes[..., 0, :, :]
        tangent, chord = lead[..., : self._joints] @ here, gaps[..., 1:, :] - gap
        early = (self._early * state[..., self._joints :]) @ here
        return gap + self._shares * np.minimum(tangent, chord) - early, tangent < chord, slopes
