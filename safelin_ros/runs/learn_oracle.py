"""What regret is measured against. Only these runs know the simulator's truth, and no learner sees them."""

import copy
import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.policies.mppi import Mppi
from safelin_ros.policies.routes import Routes
from safelin_ros.runs.learn import Training
from safelin_ros.scenario import Scenario

CERTAINTY = 1e9  # samples' worth of data behind the true model's ball
MOST_ROUTES = 256


def true_model_training(scenario: Scenario, seed: int) -> Training:
    """The same planner, filter and noise, with the true plant as the model and no doubt about it."""
    informed = copy.copy(scenario)  # built anew, so that nothing worked out for the believed plant stays
    informed.plant = scenario.simulator(seed).plant
    informed.dynamics = Dynamics(informed.plant)
    informed.dynamics.authority = scenario.dynamics.authority  # the unit of the planner's barrier penalty
    noise = informed.plant.state_vector(scenario.simulator_settings.noise, "simulator.noise")
    training = Training(informed, seed, _certain_ball(informed.dynamics, noise))
    if isinstance(training.learner, Mppi):
        training.learner.plan_on = "nominal"
    return training


def _certain_ball(dynamics: Dynamics, noise: Array) -> Ball:
    prior = Ball.prior(dynamics)
    data = replace(
        prior.current,
        root=prior.current.root * math.sqrt(prior.current.regularizer / CERTAINTY),
        squares=CERTAINTY * noise**2,
        count=CERTAINTY,
    )
    return replace(prior, current=data, noise_floor=np.maximum(noise, prior.noise_floor))


def fixed_route_costs(
    scenario: Scenario, seed: int, ball: Ball, episodes: range
) -> dict[tuple[int, ...], Array]:
    """What each route would have cost in each of `episodes`; empty if there are over MOST_ROUTES.

    Congestion does not change the motion, so a route is driven once for each distinct set of levels.
    """
    training = Training(scenario, seed, ball)
    learner, congestion = training.learner, training.congestion
    assert isinstance(learner, Routes)
    if math.prod(map(len, learner.stages)) > MOST_ROUTES:
        return {}
    costs = {}
    for route in itertools.product(*(range(len(stage)) for stage in learner.stages)):
        learner.fixed_route = route
        known: dict[tuple[float, ...], float] = {}
        for episode in episodes:
            if (levels := congestion.levels(episode)) not in known:
                training.episodes_run = episode
                known[levels] = training.episode().cost
        costs[route] = np.array([known[congestion.levels(episode)] for episode in episodes])
    return costs


def oracle_costs(
    training: Training, seed: int, episodes: range, progress: Callable[[range], Iterable[int]] = iter
) -> tuple[Array | None, str]:
    """The oracle's cost in the `episodes` that `training` ran, and what it is or why there is none."""
    scenario = training.scenario
    if isinstance(training.learner, Routes):
        costs = fixed_route_costs(scenario, seed, training.ball, episodes)
        if not costs:
            return None, f"there are over {MOST_ROUTES} routes to compare with"
        best = min(costs, key=lambda route: costs[route].sum())
        return costs[best], f"the best fixed route ({', '.join(map(str, best))})"
    if scenario.simulator_settings.type == "mujoco":
        return None, "MuJoCo is too slow to plan on"
    oracle = true_model_training(scenario, seed)
    return np.array([oracle.episode().cost for _ in progress(episodes)]), "the true model"
