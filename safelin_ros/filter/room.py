"""The middle of a plant's limits, and how much room it has there."""

from collections.abc import Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.local import NUDGE, LocalModel
from safelin_ros.limits.base import Barrier, state_bounds

STARTS, NEWTON_STEPS = 64, 12
SETTLED = 1e-4  # of a full command's effect: the change in a step that counts as rest
HOLDING = 0.9  # the share of its range from the middle, within which a command may hold the plant at rest
USUAL_SHARE = 1 / 3  # of the room that a state has
INDIRECT = (
    2.5  # a held command's effect grows by more than this in its second step, if it acts by way of a state
)
NEGLIGIBLE = 1e-3
USUAL_ANGLE = 0.5  # [rad]; further out, a linear law is a poor guide


def planes(barriers: Sequence[Barrier], states: Array) -> Array:
    """Each limit near each of `states` `(K, n)`, as coefficients of `[state, 1]`, `(K, R, n + 1)`."""
    rows, first = np.zeros((len(states), sum(each.count for each in barriers), states.shape[1] + 1)), 0
    for barrier in barriers:
        own, first = rows[:, first : first + barrier.count], first + barrier.count
        values, normals = barrier.tangent(states, 0.0)
        own[..., :-1][..., barrier.axes] = normals.swapaxes(-1, -2)
        own[..., -1] = values - (own[..., :-1] @ states[..., None])[..., 0]
    return rows


class Room:
    """Worked out on the nominal model, so that every node finds the same."""

    def __init__(self, dynamics: Dynamics, barriers: Sequence[Barrier]) -> None:
        self.dynamics, self.plant, self.barriers = dynamics, dynamics.plant, barriers
        plant, model, n = self.plant, LocalModel(dynamics), len(dynamics.plant.states)
        points = np.hstack(plant.sample(np.random.default_rng(0), STARTS))
        feeds = np.abs(model.linearise(points)[0][..., :n] - np.eye(n)).max(axis=(0, 1)) > 1e-7
        # Any other state, such as the distance along a road, may run on while the plant is at rest.
        self.matters = feeds | planes(barriers, points[:, :n])[..., :n].any(axis=(0, 1))
        self.swings = np.zeros(n, bool)  # the states that move others, but are left to themselves
        self.usual = plant.state_scale.copy()  # how far each state should stray while the plant brakes
        starts = self._starts(points)
        found, settled = self.settle(model, starts)
        inside, middle = self._depth(found[:, :n]) > 0, (plant.command_low + plant.command_high) / 2
        held = (np.abs(found[:, n:] - middle) <= HOLDING * (plant.command_high - middle)).all(axis=1)
        self.fault = _fault(settled & inside, held)  # why it has no rest point
        choices = starts if self.fault else found[settled & inside & held]
        depths = self._depth(choices[:, :n])
        self.home = choices[np.argmax(depths >= depths.max() - abs(depths.max()) / 4)]  # [state, command]
        self.rows = planes(barriers, self.home[None, :n])[0]
        self.sizes = np.maximum(self.rows @ np.append(self.home[:n], 1.0), 1e-9)  # each limit's room
        reach = (self.sizes[:, None] / (np.abs(self.rows[:, :n]) + 1e-30)).min(axis=0, initial=np.inf)
        self.usual = np.minimum(self.usual, USUAL_SHARE * reach)
        self.usual[plant.angle_indices] = np.minimum(self.usual[plant.angle_indices], USUAL_ANGLE)

    @property
    def on_positions(self) -> Array:
        """Which limits are on a position, `(R,)`."""
        return (self.rows[:, :-1] * self.dynamics.positions).any(axis=1)

    def pushes(self, model: LocalModel) -> Array:
        """What each full command does at once to each limit, or to its rate for a position, `(R, m)`."""
        plant, n = self.plant, len(self.matters)
        slopes, state, steps = self.rows[:, :n], self.home[:n], NUDGE * plant.state_scale
        maps = model.linearise(self.home[None])[0][0]
        first = maps[:, n:-1] * plant.command_scale
        rates = (plant.rate(state + np.diag(steps)) - plant.rate(state)).T / steps
        pushed = np.where(self.on_positions[:, None], slopes @ rates, slopes)
        once, twice = pushed @ first, pushed @ (first + maps[:, :n] @ first)
        direct = once * (np.abs(twice) < INDIRECT * np.abs(once))
        return direct * (np.abs(direct) > NEGLIGIBLE * np.abs(twice).max(axis=1, keepdims=True))

    def narrow(self) -> None:
        """Let only the limited states and their rates matter. A cart may then stop, shaken by its pole."""
        limited = self.rows[:, :-1].any(axis=0)
        steadied = limited | (self.dynamics.feeds[:, limited] > 0).any(axis=1)
        self.matters, self.swings = steadied, self.matters & ~steadied

    @property
    def free(self) -> Array:
        """Which of `[state, command]` a rest point is sought in."""
        return np.append(self.matters, np.ones(len(self.plant.commands), bool))

    @property
    def units(self) -> Array:
        """Of those."""
        return np.append(self.usual, self.plant.command_scale)[self.free]

    def restlessness(self, maps: Array) -> Array:
        """How the change in a step depends on what is `free`, in `units` and in a full command's effects."""
        slopes = (maps[..., :-1] - np.eye(*maps.shape[-2:])[:, :-1]) / self.dynamics.authority[:, None]
        return slopes[..., self.matters, :][..., self.free] * self.units

    def settle(self, model: LocalModel, points: Array) -> tuple[Array, Array]:
        """Rest points near `points` `(K, n + m)` by Newton's method, and which of them were found."""
        n, points = len(self.matters), points.copy()
        for _ in range(NEWTON_STEPS):
            with np.errstate(all="ignore"):
                maps = np.nan_to_num(model.linearise(points)[0], nan=1.0, posinf=1.0, neginf=1.0)
            change = (maps[..., :-1] @ points[..., None])[..., 0] + maps[..., -1] - points[:, :n]
            change = (change / self.dynamics.authority)[:, self.matters]
            if (settled := np.abs(change).max(axis=1) < SETTLED).all():
                break
            step = (np.linalg.pinv(self.restlessness(maps), 1e-7) @ change[..., None])[..., 0]
            points[:, self.free] -= self.units * step / np.maximum(np.abs(step).max(axis=1), 1.0)[:, None]
        return points, settled

    def _starts(self, points: Array) -> Array:
        """At a standstill: first the middle of the bounds, and then anywhere within them."""
        plant, n = self.plant, len(self.matters)
        low, high = state_bounds(plant, self.barriers)
        least = np.where(np.isfinite(low), low, np.minimum(plant.state_low, high - plant.state_scale))
        most = np.where(np.isfinite(high), high, np.maximum(plant.state_high, low + plant.state_scale))
        shares = (points[:, :n] - plant.state_low) / (plant.state_high - plant.state_low)
        shares[0], shares[:, ~self.dynamics.positions] = 0.5, 0.5
        middle = (plant.command_low + plant.command_high) / 2
        return np.hstack([least + shares * (most - least), np.tile(middle, (len(points), 1))])

    def _depth(self, states: Array) -> Array:
        """How far each state is inside its nearest limit, in the states' scales."""
        rows = planes(self.barriers, states)
        values = (rows[..., :-1] @ states[..., None])[..., 0] + rows[..., -1]
        return (values / (np.abs(rows[..., :-1]) @ self.plant.state_scale + 1e-30)).min(axis=1, initial=1e30)


def _fault(rests: Array, held: Array) -> str | None:
    if not rests.any():
        return "the model has no state of rest inside the limits. Widen them to take one in"
    if not (rests & held).any():
        return "holding it at rest takes nearly all of a command, or more. Raise plant.command_limits"
    return None
