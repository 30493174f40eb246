"""The robust barrier condition: which commands are safe for every model in the ball."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Noise
from safelin_ros.filter.rows import build_rows
from safelin_ros.filter.settings import SafetySettings
from safelin_ros.learning.model import LearnedModel
from safelin_ros.limits.base import Barrier, LinearBarrier, state_bounds
from safelin_ros.plants import Plant
from safelin_ros.plants.drive import drive_of


class Condition:
    """`H(f + Wbar phi) - sum_i |g_i| beta_i |phi|_(Sigma^-1) >= (1 - eta) H(x) + eta s`, for every row.

    `s = sigma_h sqrt(2 ln(B H / delta_s) / (eta (2 - eta)))` pays for the noise once. Both terms are sums
    over states weighted by `|g_i|`, so they are gathered into one error per state, `scale * |phi| + offset`.
    """

    promises = True

    def __init__(self, model: LearnedModel, barriers: Sequence[Barrier], settings: SafetySettings) -> None:
        self.model, self.settings, self.plant = model, settings, model.dynamics.plant
        self.delay = model.stated_delay  # steps between a command being sent and acting
        self.hold = 1  # steps that it then stays in force
        self._still = np.zeros(len(self.plant.states))
        self._ends, self._end_errors = np.zeros((2, 2, len(self._still)))
        self.noise = Noise(model.confidence.noise, model.confidence.noise, self._still)
        self._fastest_decay = drive_of(self.plant).fastest_decay()
        self._all_barriers = list(barriers)
        self.top_speeds = _top_speeds(self.plant, barriers)
        self.use_barriers(barriers)

    def twin(self) -> "Condition":
        """Another on the same model and barriers."""
        twin = type(self)(self.model, self._all_barriers, self.settings)
        twin.use_barriers(self._active)
        return twin

    def follow(self, settings: SafetySettings, noise: Noise, delay: int, hold: int = 1) -> None:
        """Bring the margins up to date with these, and with the model's ball."""
        same = settings is self.settings and delay == self.delay and hold == self.hold
        if not (same and self.model.confidence is self._confidence):
            self.settings, self.noise, self.delay, self.hold = settings, noise, delay, hold
            self._follow_ball()
        elif noise is not self.noise:
            self.noise = noise
            self._follow_noise()

    def use_barriers(self, barriers: Sequence[Barrier]) -> None:
        self._active = list(barriers)
        self._adapts = any(barrier.lookahead is None and self.looks_ahead(barrier) for barrier in barriers)
        self.default_lookahead = 0.0
        self._follow_ball()

    def _follow_ball(self) -> None:
        self._confidence = self.model.confidence
        needed = self.needed_lookahead() if self._adapts else 1.0
        # The look-ahead grows at once, and shrinks only when that is worth rebuilding the rows.
        if not 0.95 * self.default_lookahead < needed <= self.default_lookahead:
            self.default_lookahead = 1.02 * needed
            self.rows = build_rows(self._active, self.default_lookahead)
            self.barriers = [barrier for rows in self.rows for barrier in rows.barriers]
            lookaheads = [self.lookahead(barrier) for barrier in self._active if self.looks_ahead(barrier)]
            self._longest = max([*lookaheads, self.plant.dt])
            self._shortest = min([*lookaheads, self._longest])
        self.eta = self.eta_over(self.hold * self.plant.dt)
        self._work_out_terms()
        self._follow_noise()

    def eta_over(self, seconds: float) -> float:
        """The share of its distance from a limit that the robot may give up within `seconds`."""
        return -math.expm1(-min(self.settings.decay_rate, self._fastest_decay / self.hold) * seconds)

    def needed_lookahead(self) -> float:
        return self.model.response.lookahead(self.model.confidence, self.top_speeds, self.hold)

    def lookahead(self, barrier: Barrier) -> float:
        return barrier.lookahead or self.default_lookahead

    def _follow_noise(self) -> None:
        noise = self.noise
        self._radius = self.model.confidence.radius(noise.step)
        self._last_noise = self._quantile * np.hypot(self._late_noise * noise.step, noise.doubt)
        scale, offset, self._once = self._margins()
        self._scale, self._offset = scale[None], offset[None]  # shaped as for one candidate

    def _margins(self) -> tuple[Array, Array, Array]:
        """Each state's error in a step, per unit of `|phi|` and from noise; and what is paid only once.

        The condition runs on the estimate, carried through the commands in flight. How far the truth is from
        that does not add up from step to step.
        """
        noise = self.noise
        below = np.maximum(noise.persistent @ self._below - noise.step @ self._smoothed_away, 0.0)
        once = self._quantile * (below + noise.doubt)
        return self._radius * self._per_radius, self.eta * self._per_noise * noise.persistent, once

    def _work_out_terms(self) -> None:
        """What `_margins` multiplies the noise and the ball's radius by."""
        plant, dynamics = self.plant, self.model.dynamics
        dt, eta, positions = plant.dt, self.eta_over(plant.dt), dynamics.positions
        levels = 2 * max(1, sum(barrier.count for barrier in self._all_barriers))
        steps = max(self.settings.risk_horizon / dt, 1.0)
        self._quantile = math.sqrt(2 * math.log(levels * steps / self.settings.delta))
        late, steps_ahead = self.delay + self.hold - 1, self._longest / dt
        self._late_noise = math.sqrt(1 + late)
        # A velocity's noise has moved its position further by the time that a command can answer it.
        carried = 1 + late * dt / self._shortest * ~positions
        self._per_noise = self._quantile * carried * _sum_of(eta)
        self._per_radius = self.hold + self.eta * steps_ahead * positions
        # Below its level, a position sums its own noise with eta = dt / lookahead. And each state has the
        # noise of `late` more steps, which no command has answered, and which a velocity passes on.
        own = positions * _sum_of(1 / steps_ahead) + late * eta * _sum_of(eta)
        passed_on = dt * math.sqrt(late * (late + 1) * (2 * late + 1) / 6)
        self._below = np.diag(own) + passed_on * dynamics.feeds
        # A position is its level, low-passed. So part of the level's stand-off is spare, and pays for that.
        spare = (1 - _low_passed(eta, dt / self._shortest)) * self._shortest * _sum_of(eta)
        self._smoothed_away = spare * plant.rate_matrix * plant.has_linear_rate

    def at(self, state: Array, in_flight: Iterable[Array] = (), drift: Array | None = None) -> Array:
        """Start a tick. Returns the state at which a new command will act, after those `in_flight`."""
        once = self._once
        for command in in_flight:
            change, novelty = self.model.evaluate(self.model.points(state, command))
            state, once = state + change, once + self._scale[0] * np.sqrt(novelty)
        self._start, self._paid_once = state, once
        for rows in self.rows:
            rows.at(state, self.eta, self._still if drift is None else drift, once)
        return state

    def slack(self, points: Array) -> Array:
        """Slack `(..., candidates, rows)` of points `[state, command, 1]` at the state of `at`."""
        change, novelty = self._predict(points)
        self._last = change, np.sqrt(novelty)
        return self.slack_of(change, self._last[1] * self._scale + self._offset)

    def ends_inside(self, state: Array) -> bool:
        """Whether `h >= 0` at `state`, and after the first command of the last `slack` for every model in
        the ball and all but the rarest noise. The promise rests on this, and not on any look-ahead."""
        (change, novelty), ends, errors = self._last, self._ends, self._end_errors
        ends[0], ends[1] = state - self._start, change[0]
        errors[1] = (self.delay + self.hold) * novelty[0] * self._radius + self._last_noise
        return all(
            each.item(each.argmin()) >= 0 for each in [rows.clearance(ends, errors) for rows in self.rows]
        )

    def mean_slack(self, points: Array, likeliest: bool = False) -> Array:
        """The slack without the doubt about the model, which favours whichever command is most familiar."""
        change = self._predict(points, likeliest)[0]
        return self.slack_of(change, np.broadcast_to(self._offset, change.shape))

    def row_noise(self) -> Array:
        """The noise along each row, `(rows,)`: a unit in which barriers of different kinds compare."""
        still = np.zeros((2, len(self._still)))
        exact, noisy = self.slack_of(still, np.array([still[0], self.noise.persistent]))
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
        errors = self._offset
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

    def margins(self, state: Array, command: Array) -> dict[str, float]:
        """The distance that noise and doubt make it keep from each barrier. It starts a tick of its own."""
        if not self.barriers:
            return {}
        points = self.model.points(state[None], command[None])
        self.at(state, [command] * self.delay)
        slacks = []
        for once, slack in ((self._paid_once, self.slack), (self._still, self._bare_slack)):
            for rows in self.rows:
                rows.at(state, self.eta, self._still, once)
            slacks.append(slack(points)[0])
        margins = (slacks[1] - slacks[0]) / self.eta
        found, start = {}, 0
        for barrier in self.barriers:
            found[barrier.name] = float(margins[start + int(barrier.values(state).argmin())])
            start += barrier.count
        return found

    def _bare_slack(self, points: Array) -> Array:
        change = self._predict(points)[0]
        return self.slack_of(change, np.zeros_like(change))

    def _predict(self, points: Array, likeliest: bool = False) -> tuple[Array, Array]:
        evaluate = partial(self.model.likeliest, noise=self.noise.step) if likeliest else self.model.evaluate
        change, novelty = evaluate(points)
        for _ in range(self.hold - 1):
            later = points.copy()
            later[..., : change.shape[-1]] += change
            further, also = evaluate(later)
            change, novelty = change + further, np.maximum(novelty, also)
        return change, novelty

    def looks_ahead(self, barrier: Barrier) -> bool:
        positions = self.model.dynamics.positions
        return bool((barrier.normals[positions] if isinstance(barrier, LinearBarrier) else positions).any())


class MeanCondition(Condition):
    """A baseline, not a safety rule: the textbook barrier on the model's mean, with no margin."""

    promises = False

    def _margins(self) -> tuple[Array, Array, Array]:
        return self._still, self._still, self._still


def _sum_of(eta: float) -> float:
    """The standard deviation of `sum (1 - eta)^j noise_j`, over that of one `noise_j`."""
    return 1 / math.sqrt(eta * (2 - eta))


def _low_passed(eta: float, share: float) -> float:
    """The share of that deviation which is left in `y' = y + share (sum - y)`."""
    both = (1 - eta) * (1 - share)
    return math.sqrt(share / (2 - share) * (1 + both) / (1 - both))


def _top_speeds(plant: Plant, barriers: Sequence[Barrier]) -> Array:
    """The largest size of each state: what its tightest bounds allow, or else its usual range."""
    sides = np.abs(state_bounds(plant, barriers))
    return np.where(np.isfinite(sides), sides, plant.state_scale).max(axis=0)
