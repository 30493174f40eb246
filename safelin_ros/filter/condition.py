"""The robust barrier condition: which commands are safe for every model in the ball."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.rows import build_rows
from safelin_ros.filter.settings import SafetySettings
from safelin_ros.learning.features import CONSTANT
from safelin_ros.learning.model import LearnedModel
from safelin_ros.limits.base import Barrier, LinearBarrier


class Standing(NamedTuple):
    """Where the robot is with respect to one barrier, in that barrier's unit."""

    value: float  # the smallest h; negative outside the safe set
    margin: float  # the distance that noise and doubt about the model make the filter keep


class Condition:
    """`H(f + Wbar phi) - sum_i |g_i| beta_i |phi|_(Sigma^-1) >= (1 - eta) H(x) + eta s`, for every row.

    `s = sigma_h sqrt(2 ln(B H / delta_s) / (eta (2 - eta)))` pays for the noise once. Both terms are sums
    over states weighted by `|g_i|`, so they are gathered into one error per state, `scale * |phi| + offset`.
    """

    promises = True

    def __init__(self, model: LearnedModel, barriers: Sequence[Barrier], settings: SafetySettings) -> None:
        self.model, self.settings, self.plant = model, settings, model.dynamics.plant
        self.delay = 0  # steps between a command being sent and acting
        self.hold = 1  # steps that it then stays in force
        self.default_lookahead = 0.0
        self._noise = self._persistent_noise = model.confidence.noise
        # Closing at a rate r makes a force fall at about r times its size, which a rate limit must allow.
        swings = self.plant.command_step / self.plant.dt / (self.plant.command_high - self.plant.command_low)
        self._fastest_decay = math.inf if self.plant.velocity_commanded else float(swings.min())
        self._all_barriers = list(barriers)
        self.top_speeds = _top_speeds(self.plant.state_scale, barriers)
        self.use_barriers(barriers)

    def use_barriers(self, barriers: Sequence[Barrier]) -> None:
        self._active = list(barriers)
        self.sensed = [barrier for barrier in barriers if barrier.sensed]
        self._adapts = any(barrier.lookahead is None and self.looks_ahead(barrier) for barrier in barriers)
        self.default_lookahead = 0.0
        self.follow_ball()

    def follow_ball(self) -> None:
        """Call when the model has a new ball."""
        needed = self.needed_lookahead() if self._adapts else 1.0
        # The look-ahead grows at once, and shrinks only when that is worth rebuilding the rows.
        if not 0.95 * self.default_lookahead < needed <= self.default_lookahead:
            self.default_lookahead = 1.02 * needed
            self.rows = build_rows(self._active, self.default_lookahead)
            self.barriers = [barrier for rows in self.rows for barrier in rows.barriers]
            lookaheads = [self.lookahead(barrier) for barrier in self._active if self.looks_ahead(barrier)]
            self._longest = max([*lookaheads, self.plant.dt])
            self._shortest = min([*lookaheads, self._longest])
        for barrier in self._active:
            barrier.follow_model(self.model)
        self.set_noise(self._noise, self._persistent_noise)

    def eta_over(self, seconds: float) -> float:
        """The share of its distance from a limit that the robot may give up within `seconds`."""
        return -math.expm1(-min(self.settings.decay_rate, self._fastest_decay / self.hold) * seconds)

    def needed_lookahead(self) -> float:
        return self.model.response.lookahead(self.model.confidence, self.top_speeds, self.hold)

    def lookahead(self, barrier: Barrier) -> float:
        return barrier.lookahead or self.default_lookahead

    def set_noise(self, noise: Array, persistent_noise: Array) -> None:
        """Work out the margins. Call too after changing `settings`, `delay` or `hold`."""
        self.eta = self.eta_over(self.hold * self.plant.dt)
        self._per_noise, self._per_radius, self._drift = self._margin_terms()
        self.follow_noise(noise, persistent_noise)

    def follow_noise(self, noise: Array, persistent_noise: Array) -> None:
        """The part of `set_noise` that is needed when nothing else has changed."""
        self._noise, self._persistent_noise = noise, persistent_noise
        scale, offset = self._margins()
        self._scale, self._offset = scale[None], offset[None]  # shaped as for one candidate
        self._errors_at_rest = self._offset

    def _margins(self) -> tuple[Array, Array]:
        scale = self.model.confidence.radius(self._noise) * self._per_radius
        return scale, self._persistent_noise * self._per_noise + self._drift

    def _margin_terms(self) -> tuple[Array, Array, Array]:
        """Each state's error per unit of noise, per unit of the ball's radius, and from learned drift."""
        dt, eta, positions = self.plant.dt, self.eta, self.model.dynamics.positions
        levels = 2 * max(1, sum(barrier.count for barrier in self._all_barriers))
        steps = max(self.settings.risk_horizon / dt, 1.0)
        tail = 2 * math.log(levels * steps / self.settings.delta)
        # Noise that arrives while commands are in flight adds to the sum, and moves the position further.
        late = self.delay + self.hold - 1
        in_flight = (1 + late * self.eta_over(dt)) * (1 + late * dt / self._shortest)
        stand_off = in_flight * _deviations(tail, self.eta_over(dt))
        # A position obeys the same recursion below its look-ahead level, with eta = dt / lookahead.
        steps_ahead = self._longest / dt
        stand_off_below = _deviations(tail, 1 / steps_ahead)
        drift = steps_ahead * CONSTANT * np.abs(self.model.weights[:, -1])
        return (
            eta * (stand_off + stand_off_below * positions),
            self.hold + eta * steps_ahead * positions,
            eta * drift * positions,
        )

    def at(self, state: Array, in_flight: Sequence[Array] = ()) -> Array:
        """Start a tick. Returns the state at which a new command will act, after those `in_flight`."""
        self._errors_at_rest = self._offset
        for command in in_flight:
            change, novelty = self.model.evaluate(self.model.points(state, command))
            state = state + change
            self._errors_at_rest = self._errors_at_rest + self.eta * self._scale * np.sqrt(
                novelty[..., None, :]
            )
        for rows in self.rows:
            rows.at(state, self.eta)
        return state

    def slack(self, points: Array) -> Array:
        """Slack `(..., candidates, rows)` of points `[state, command, 1]` at the state of `at`."""
        change, novelty = self._predict(points)
        return self.slack_of(change, np.sqrt(novelty) * self._scale + self._errors_at_rest)

    def mean_slack(self, points: Array) -> Array:
        """The slack without the doubt about the model, which favours whichever command is most familiar."""
        change = self._predict(points)[0]
        return self.slack_of(change, np.broadcast_to(self._offset, change.shape))

    def row_noise(self) -> Array:
        """The noise along each row, `(rows,)`: a unit in which barriers of different kinds compare."""
        still = np.zeros((2, len(self._noise)))
        exact, noisy = self.slack_of(still, np.array([still[0], self._persistent_noise]))
        return exact - noisy + 1e-12

    def slack_of(self, change: Array, errors: Array) -> Array:
        """The slack of a predicted `change` whose states may be off by `errors`."""
        if len(self.rows) == 1:
            return self.rows[0].slack(change, errors)
        if not self.rows:
            return np.ones((*change.shape[:-1], 1))
        return np.concatenate([rows.slack(change, errors) for rows in self.rows], axis=-1)

    def starts_inside(self) -> bool:
        """Whether `H >= s` in every row, which is where the promise starts."""
        errors = self._errors_at_rest
        return bool(self.slack_of(np.zeros_like(errors), errors).min() >= 0)

    def inside(self) -> bool:
        """Whether `H >= 0` in every row."""
        return all(each.item(each.argmin()) >= 0 for each in [rows.allowed for rows in self.rows])

    def recovery(self, state: Array) -> Array:
        """Per row, the part of the condition that asks for a return from beyond a crossed limit."""
        allowed = np.concatenate([rows.allowed[0] for rows in self.rows])
        return np.where(self.values(state) < 0, -np.minimum(allowed, 0.0), 0.0)

    def values(self, state: Array) -> Array:
        """`h` itself, in the order of the rows."""
        return np.concatenate([barrier.values(state) for barrier in self.barriers], axis=-1)

    def barrier_of(self, row: int) -> Barrier:
        for barrier in self.barriers:
            row -= barrier.count
            if row < 0:
                break
        return barrier

    def standing(self, state: Array, command: Array) -> dict[str, Standing]:
        """Each barrier's value and margin at its nearest limit. It starts a tick of its own."""
        if not self.barriers:
            return {}
        points = self.model.points(state[None], command[None])
        self.at(state, [command] * self.delay)
        for rows in self.rows:
            rows.at(state, self.eta)
        change = self._predict(points)[0]
        margins = (self.slack_of(change, np.zeros_like(change)) - self.slack(points))[0] / self.eta
        standing, start = {}, 0
        for barrier in self.barriers:
            values = barrier.values(state)
            nearest = int(values.argmin())
            standing[barrier.name] = Standing(float(values[nearest]), float(margins[start + nearest]))
            start += len(values)
        return standing

    def _predict(self, points: Array) -> tuple[Array, Array]:
        change, novelty = self.model.evaluate(points)
        for _ in range(self.hold - 1):
            later = points.copy()
            later[..., : change.shape[-1]] += change
            further, also = self.model.evaluate(later)
            change, novelty = change + further, np.maximum(novelty, also)
        return change, novelty

    def looks_ahead(self, barrier: Barrier) -> bool:
        positions = self.model.dynamics.positions
        return bool((barrier.normals[positions] if isinstance(barrier, LinearBarrier) else positions).any())


class MeanCondition(Condition):
    """A baseline, not a safety rule: the textbook barrier on the model's mean, with no margin."""

    promises = False

    def _margins(self) -> tuple[Array, Array]:
        nothing = np.zeros(len(self.plant.states))
        return nothing, nothing


def _deviations(tail: float, eta: float) -> float:
    """How many sigmas bound `sum (1 - eta)^j noise_j`, where `tail = 2 ln(1 / probability)`."""
    return math.sqrt(tail / (eta * (2 - eta)))


def _top_speeds(ranges: Array, barriers: Sequence[Barrier]) -> Array:
    """The largest size of each state: what a two-sided bound allows, or else its usual range."""
    top = ranges.copy()
    for barrier in barriers:
        if isinstance(barrier, LinearBarrier) and barrier.count == 2:
            (bounded,) = np.nonzero(barrier.normals.any(axis=1))
            if len(bounded) == 1:
                top[bounded] = np.abs(barrier.offsets).max()
    return top
