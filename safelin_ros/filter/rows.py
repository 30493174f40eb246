"""The barrier condition, row by row.

With `dh/dt` from the plant's rate and its drift, the look-ahead level `H = h + lookahead * dh/dt`,
and `g` its gradient, a row's slack is

    H(x + change) - (1 - eta) H(x) - sum_i |g_i| errors_i - eta sum_i |dh/dx_i| once_i

and a command is safe where no slack is negative. The three classes give that same number, and differ in
how much of it they can work out before the tick. States are `(..., n)`; `change` and `errors` hold one row
per candidate command, `(..., candidates, n)`.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.limits.base import Barrier, LinearBarrier
from safelin_ros.limits.circles import Discs


class Rows(Protocol):
    barriers: Sequence[Barrier]

    @property
    def allowed(self) -> Array:
        """`eta H(x)`, less the last term, `(..., 1, rows)`."""

    def at(self, state: Array, eta: float, drift: Array, once: Array) -> None:
        """Take the state that the candidates start from, how fast its positions drift, and by how much
        each state may be off in a way that does not add up, `(n,)` each."""

    def clearance(self, change: Array, errors: Array) -> Array:
        """`h(x + change)`, less what `errors` can take from it, `(candidates, rows)`."""

    def slack(self, change: Array, errors: Array) -> Array:
        """`(..., candidates, rows)`."""

    def gradient(self) -> Array:
        """`g` as the last `slack` used it, `(..., n, rows)`."""


class FixedRows:
    """Linear barriers on a plant whose velocities are states: all of them in one constant matrix."""

    def __init__(self, barriers: Sequence[LinearBarrier], lookaheads: Sequence[float]) -> None:
        self.barriers: Sequence[Barrier] = barriers
        rate = barriers[0].plant.rate_matrix
        self._gradient = np.hstack(
            [b.normals + ahead * rate @ b.normals for b, ahead in zip(barriers, lookaheads, strict=True)]
        )
        self._size = np.abs(self._gradient)
        self._offsets = np.concatenate([barrier.offsets for barrier in barriers])
        self._normals = np.hstack([barrier.normals for barrier in barriers])
        self._steepness = np.abs(self._normals)
        self._lead = self._normals * np.repeat(lookaheads, [barrier.count for barrier in barriers])

    def at(self, state: Array, eta: float, drift: Array, once: Array) -> None:
        self._state = state
        offsets = self._offsets + drift.dot(self._lead) - once.dot(self._steepness)
        self.allowed = eta * (state[..., None, :].dot(self._gradient) + offsets)

    def clearance(self, change: Array, errors: Array) -> Array:
        return (self._state + change).dot(self._normals) - errors.dot(self._steepness) + self._offsets

    def slack(self, change: Array, errors: Array) -> Array:
        return change.dot(self._gradient) - errors.dot(self._size) + self.allowed

    def gradient(self) -> Array:
        return self._gradient


class DistanceRows:
    """Distances to discs, on a plant whose velocities are states.

    Each is replaced for the tick by its tangent plane, which lies below it, so no curvature is left to
    bound. The errors are taken along the worst direction that a normal can have.
    """

    def __init__(self, barrier: Discs, lookahead: float) -> None:
        self.barriers: Sequence[Barrier] = [barrier]
        self._barrier, self._eta = barrier, np.array(np.nan)
        rate = barrier.plant.rate_matrix
        self._lead = np.ascontiguousarray(lookahead * rate[:, barrier.axes])
        self._place = np.ascontiguousarray(np.eye(len(rate))[:, barrier.axes])
        self._reach, self._drift_lead = self._place + self._lead, lookahead * self._place
        self._total = np.ones((2, barrier.radii.size))

    def at(self, state: Array, eta: float, drift: Array, once: Array) -> None:
        if eta != self._eta.item():
            self._eta, self._allowed_lead, self._allowed_drift = (
                np.array(eta),
                eta * self._lead,
                eta * self._drift_lead,
            )
        self._product = np.ndarray.dot if state.ndim == 1 else np.matmul  # equal there, and quicker
        self._offsets, self._distances = self._barrier.offsets(state)
        self._gaps = self._distances - self._barrier.radii[None]
        self._allowed_gap = self._eta * (self._gaps - math.hypot(*once[self._barrier.axes].tolist()))
        self._allowed_move = state[..., None, :].dot(self._allowed_lead) + drift.dot(self._allowed_drift)

    def clearance(self, change: Array, errors: Array) -> Array:
        spread = errors.dot(self._place)
        moved = change.dot(self._place).dot(self._offsets) / self._distances
        return moved + self._gaps - np.hypot(spread[:, :1], spread[:, 1:])

    @property
    def allowed(self) -> Array:
        return self._slack_after(self._allowed_move)

    def slack(self, change: Array, errors: Array) -> Array:
        spread = errors.dot(self._reach)
        slack = self._slack_after(change.dot(self._reach) + self._allowed_move)
        slack -= np.sqrt((spread * spread).dot(self._total))
        return slack

    def gradient(self) -> Array:
        return self._reach @ self._offsets / self._distances

    def _slack_after(self, move: Array) -> Array:
        return self._product(move, self._offsets) / self._distances + self._allowed_gap


class CurvedRows:
    """Any barrier on any plant.

    A convex one keeps its tangent plane and `g` for the whole tick. For another, both are taken at the first
    candidate, whose level is then exact.
    """

    def __init__(self, barrier: Barrier, lookahead: float) -> None:
        self.barriers: Sequence[Barrier] = [barrier]
        self._barrier, self._plant, self._lookahead = barrier, barrier.plant, lookahead
        self._steps = 1e-6 * self._plant.state_scale[:, None]
        self._nudges = np.vstack([np.zeros(len(self._steps)), np.diag(self._steps[:, 0])])

    def at(self, state: Array, eta: float, drift: Array, once: Array) -> None:
        self._state, self._drift = state[..., None, :], drift
        self._plane = (self._state, *self._barrier.tangent(state, self._lookahead))
        level = self._linearise(self._state, self._plane)
        self._size = np.abs(self._gradient)
        self.allowed = eta * (level - (once[self._barrier.axes] @ np.abs(self._plane[2]))[..., None, :])
        self._kept = level - self.allowed

    def clearance(self, change: Array, errors: Array) -> Array:
        barrier = self._barrier
        return barrier.values(self._state + change) - errors[:, barrier.axes] @ np.abs(self._plane[2])

    def slack(self, change: Array, errors: Array) -> Array:
        barrier, after, plane = self._barrier, self._state + change, self._plane
        if not barrier.convex:
            first = after[..., :1, :]
            plane = (first, *barrier.tangent(first[..., 0, :], self._lookahead))
            self._linearise(first, plane)
            # The level also turns with the barrier's own gradient: its Hessian times the velocity.
            moved = first[..., 0, :] + self._plant.dt * self._plant.rate(first[..., 0, :])
            turn = barrier.tangent(moved, self._lookahead)[1] - plane[2]
            self._gradient[..., barrier.axes, :] += self._lookahead / self._plant.dt * turn
            self._size = np.abs(self._gradient)
        return self._level(after, *plane) - self._kept - errors @ self._size

    def _linearise(self, state: Array, plane: tuple[Array, Array, Array]) -> Array:
        """Take `g` at `state`, and return the level there."""
        levels = self._level(state + self._nudges, *plane)
        self._gradient = (levels[..., 1:, :] - levels[..., :1, :]) / self._steps
        return levels[..., :1, :]

    def gradient(self) -> Array:
        return self._gradient

    def _level(self, states: Array, anchor: Array, value: Array, normals: Array) -> Array:
        ahead = states - anchor + self._lookahead * (self._plant.rate(states) + self._drift)
        level = value[..., None, :] + ahead[..., self._barrier.axes] @ normals
        sway = self._plant.sway(states, self._lookahead)
        if sway is not None:  # only mobile plants sway, and their first two states are x and y
            level -= sway[..., None] * np.hypot(normals[..., :1, :], normals[..., 1:2, :])
        return level


def build_rows(barriers: Sequence[Barrier], default_lookahead: float) -> list[Rows]:
    """The cheapest form of the condition that is exact for each barrier."""
    fixed: list[LinearBarrier] = []
    rows: list[Rows] = []
    for barrier in barriers:
        plant = barrier.plant
        if isinstance(barrier, LinearBarrier) and plant.has_linear_rate:
            fixed.append(barrier)
        elif isinstance(barrier, Discs) and plant.has_linear_rate:
            rows.append(DistanceRows(barrier, barrier.lookahead or default_lookahead))
        else:
            rows.append(CurvedRows(barrier, barrier.lookahead or default_lookahead))
    if fixed:
        rows.insert(0, FixedRows(fixed, [barrier.lookahead or default_lookahead for barrier in fixed]))
    return rows
