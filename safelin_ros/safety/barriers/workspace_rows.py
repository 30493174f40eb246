"""The barrier condition for a gap that curves with the joint positions."""

from collections.abc import Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.safety.barriers.base import Barrier


class WorkspaceRows:
    """`Rows` for a gap `h(q)` of a joint group, with the look-ahead level

        H = min(h(q) + T g(q) v,  h(q + T v))            g = dh/dq, T = lookahead

    Joints that brake together travel along `q + s v`, with `s < T`. The first term bounds `h` on that path
    where it curves away from the limit. The second does where it curves toward it, as under a tool that
    slides along a table, which the first alone would let dip into the table as it stops. Braking at
    `dv/dt = -v / T` lowers neither this level nor that of a joint limit, so they do not conflict.

    The level is exact for the first candidate, and linear around it for the others.
    """

    def __init__(self, barrier: Barrier, lookahead: float) -> None:
        self.barriers: Sequence[Barrier] = [barrier]
        self._barrier, self._lookahead = barrier, lookahead
        self._joints = len(barrier.plant.commands)
        self._lead = lookahead * barrier.plant.rate_matrix

    def at(self, state: Array, eta: float) -> None:
        self._state = state[..., None, :]
        level = self._level(self._state)[0]
        self.allowed = eta * level
        self._kept = level - self.allowed

    def slack(self, change: Array, errors: Array) -> Array:
        first = change[..., :1, :]
        level, straight, slopes = self._level(self._state + first)
        here, ahead = slopes[..., 0, :, :], slopes[..., 1, :, :]
        # Against q the first term has the slope g + T (dg/dq) v, which is g(q + T v) to first order.
        by_velocity = self._lookahead * np.where(straight, here, ahead)
        self._gradient = np.concatenate([ahead, by_velocity], axis=-2)
        return (change - first) @ self._gradient - errors @ np.abs(self._gradient) + (level - self._kept)

    def gradient(self) -> Array:
        return self._gradient

    def _level(self, state: Array) -> tuple[Array, Array, Array]:
        """For `(..., 1, n)`: `H` and whether it is the first term, `(..., 1, rows)`, and `g` at both ends."""
        lead = state.dot(self._lead)
        gaps, slopes = self._barrier.tangent(np.concatenate([state, state + lead], axis=-2), self._lookahead)
        straight = gaps[..., :1, :] + lead[..., : self._joints] @ slopes[..., 0, :, :]
        return np.minimum(straight, gaps[..., 1:, :]), straight < gaps[..., 1:, :], slopes
