"""Safe learning of a task: each episode, plan on a hopeful model from the ball."""

from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.filter.condition import Condition
from safelin_ros.learning.ball import Ball
from safelin_ros.policies.learner import Learner
from safelin_ros.policies.mppi.cost import Cost, TargetCost, checked_cost
from safelin_ros.policies.mppi.overrun import Overrun
from safelin_ros.policies.mppi.planner import Planner
from safelin_ros.policies.mppi.rollout import Rollout
from safelin_ros.policies.mppi.shortfall import Shortfall
from safelin_ros.settings import NonNegative, Positive, about

MOST_POINTS = 2_000_000  # samples times steps
WORTH_TRYING = 0.3  # of the gap from the best rollout to the median, by which a draw must beat the centre


class Mppi(Learner):
    """Optimism with MPPI, over rollouts that are charged for what the filter would not allow."""

    target: Annotated[dict[str, float], about("The wanted value of each named state.")] = {}
    weights: Annotated[
        dict[str, NonNegative],
        about("Cost per second of each state's squared error; 1 where it has a target."),
    ] = {}
    effort: Annotated[NonNegative, about("Cost per second of a full command.")] = 0.01
    cost: Annotated[
        str | None, about("`module:function` giving cost per second, in place of the three keys above.")
    ] = None
    episodes: Annotated[int, Field(ge=1), about("How many episodes to learn for.")] = 15
    episode_duration: Annotated[Positive, about("Length of one episode [s].")] = 5.0
    exploration: Annotated[
        NonNegative, about("Spread of the drawn models, as a share of the ball; 0 plans on the mean.")
    ] = 1.0
    draws: Annotated[
        int, Field(ge=1, le=1000), about("Models drawn for each episode. It plans on the most hopeful.")
    ] = 6
    plan_on: Annotated[
        Literal["learned", "nominal"], about("`nominal` plans on the model as written, for comparison.")
    ] = "learned"
    horizon: Annotated[Positive, about("How far ahead it plans [s].")] = 1.5
    samples: Annotated[int, Field(ge=4), about("Rollouts per update.")] = 256
    replan_steps: Annotated[int, Field(ge=1), about("Ticks between two updates.")] = 1
    first_updates: Annotated[int, Field(ge=1), about("Updates before an episode's first command.")] = 5
    spread: Annotated[Positive, about("Size of the largest perturbations, as a share of full command.")] = 1.0
    smoothness: Annotated[Positive, about("Time over which a perturbation changes [s].")] = 0.2
    temperature: Annotated[
        Positive, about("As a share of the gap between the best and the median rollout. Lower is greedier.")
    ] = 0.05
    barrier_weight: Annotated[
        NonNegative, about("How hard rollouts are held to the barrier condition; 0 leaves it to the filter.")
    ] = 3.0

    def prepare(self) -> None:
        plant = self.plant
        steps = round(self.horizon / plant.dt)
        if steps <= self.replan_steps:
            raise InputError(f"policy.horizon: must span more than replan_steps ticks of {plant.dt:g} s")
        if steps * self.samples > MOST_POINTS:
            raise InputError(
                f"policy: {self.samples} samples of {steps} steps is past the limit of {MOST_POINTS} "
                "points; lower `samples` or `horizon`"
            )
        self.running_cost = self._running_cost()
        self._rollout = Rollout(self.dynamics, steps, self.samples)
        self._planner = Planner(plant, steps, self.samples, self.spread, max(self.smoothness / plant.dt, 1.0))
        self._draws = np.random.default_rng(self.rng.integers(2**63))
        self._latency = 0
        self._start: Array | None = None  # of the last episode
        self.begin_episode(self.toolkit.prior())

    def _running_cost(self) -> Cost:
        if self.cost is None:
            return TargetCost(self.plant, self.target, self.weights, self.effort)
        if self.target or self.weights:
            raise InputError(
                "policy: `cost` takes the place of `target` and `weights`; give one or the other"
            )
        return checked_cost(self.cost, self.toolkit.resolve(self.cost, {}, where="policy.cost"), self.plant)

    def planned_episodes(self) -> int:
        return self.episodes

    def allow_for_latency(self, steps: int) -> None:
        self._latency = steps

    def begin_episode(self, ball: Ball) -> Array:
        condition = self.toolkit.condition(ball)
        confidence, plan = condition.model.confidence, None
        if self.plan_on == "nominal":
            weights = np.zeros_like(confidence.center)
        elif self._start is None or not self.exploration:
            weights = confidence.center
        else:
            weights, plan = self._most_hopeful(condition, self._start)
        self._use(condition, weights, plan)
        self._step: int | None = None  # the tick at which the plan starts
        self._next_update = 0
        return weights

    def _most_hopeful(self, condition: Condition, start: Array) -> tuple[Array, Array]:
        """The ball's centre, or the draw that promises clearly less cost than it; and the plan for that."""
        confidence, seed = condition.model.confidence, self._draws.integers(2**63)
        tried: list[tuple[float, Array, Array]] = []
        draws = [confidence.sample(self._draws, self.exploration) for _ in range(self.draws)]
        for weights in (confidence.center, *draws):
            self._use(condition, weights)
            rng = np.random.default_rng(seed)  # the same for each, so that luck favours none
            for _ in range(self.first_updates):
                self._planner.update(rng, partial(self._scores, start), self._fixed)
            cost, gap = self._outlook
            tried.append((cost - WORTH_TRYING * gap * (not tried), weights, self._planner.plan))
        return min(tried, key=lambda each: each[0])[1:]

    def _use(self, condition: Condition, weights: Array, plan: Array | None = None) -> None:
        room, self._delay = self.toolkit.room(), condition.delay
        self._shortfall = Overrun(room, weights) if room else Shortfall(condition, weights)
        self._rollout.use(weights)
        self._planner.reset(plan)

    @property
    def _fixed(self) -> int:
        """The commands for the next ticks are already on their way, so the plan is free only after them."""
        return min(self._latency + self._delay, len(self._planner.plan) - 1)

    def follow(self, ball: Ball) -> None:
        self._shortfall.follow(ball)

    def finished(self, time: float) -> bool:
        return time > self.episode_duration - self.plant.dt / 2

    def end_episode(self, states: Array, commands: Array) -> float:
        return float(np.sum(self.running_cost(states, commands)) * self.plant.dt)

    def act(self, time: float, state: Array) -> Array:
        planner, step = self._planner, round(time / self.plant.dt)
        fixed = self._fixed
        if self._step is None:
            self._start = state.copy()
        updates = self.first_updates if self._step is None else int(step >= self._next_update)
        planner.shift(0 if self._step is None else step - self._step)
        self._step = step
        for _ in range(updates):
            planner.update(self.rng, partial(self._scores, state), fixed)
            self._next_update = step + self.replan_steps
        return planner.plan[fixed].copy()

    def _scores(self, state: Array, commands: Array) -> Array:
        """Each rollout's cost in units of the temperature; infinite where it has diverged."""
        with np.errstate(all="ignore"):
            states = self._rollout(state, commands)
            costs = self.running_cost(states[1:], commands).sum(axis=0)
            scores, gap = _gaps(costs)
            if self.barrier_weight:
                shortfall = self._shortfall(states, commands).sum(axis=0) * self.plant.dt
                scores = _gaps(scores + self.barrier_weight * shortfall)[0]
            best = scores.argmin()
            self._outlook = float(costs[best] if scores[best] == 0 else np.inf), gap
            return scores / self.temperature


def _gaps(costs: Array) -> tuple[Array, float]:
    """Costs above the best, in units of the median's gap, so that a task's own drop out; and that gap."""
    sound = np.isfinite(costs)
    if not sound.any():
        return np.full(len(costs), np.inf), 1.0
    ordered = np.sort(costs[sound]).astype(float)
    gap = ordered[len(ordered) // 2] - ordered[0] or ordered[-1] - ordered[0] or 1.0
    return np.where(sound, (costs - ordered[0]) / gap, np.inf), gap
