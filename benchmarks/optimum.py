"""The cheapest way through a task that SLSQP finds on the true plant, with no noise, filter or planner."""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

NUDGE = 1e-6
WINDOW, KEPT = 0.5, 0.25  # shares of the episode


def optimum(scenario, starts=16):
    """Its cost. Only the limits themselves bind it.

    An unstable plant makes the whole episode hard to optimise at once. So a window slides along it, from
    the best of `starts` seeded guesses.
    """
    simulator, policy = scenario.simulator(), scenario.policy()
    plant, barriers = simulator.plant, scenario.barriers()

    @lru_cache(1)
    def evaluate(start, *shares):
        """The cost and then the clearances, with their slopes."""
        steps = len(shares)
        commands = (shares + NUDGE * np.eye(steps + 1, steps, -1)).T[..., None] * plant.command_scale
        states = [np.tile(start, (steps + 1, 1))]
        for command in commands:
            states.append(plant.step(states[-1], command))
        states = np.array(states)
        cost = policy.running_cost(states[:-1], commands).sum(axis=0) * plant.dt
        gaps = np.concatenate([each.values(states[1:]) for each in barriers], -1)
        values = np.vstack([cost, gaps.swapaxes(1, 2).reshape(-1, steps + 1)])
        return values[:, 0], (values[:, 1:] - values[:, :1]) / NUDGE, states[:, 0]

    def improved(start, guess):
        found = minimize(
            lambda u: (evaluate(start, *u)[0][0], evaluate(start, *u)[1][0].copy()),
            guess,
            jac=True,
            method="SLSQP",
            bounds=[(-1, 1)] * len(guess),
            constraints={
                "type": "ineq",
                "fun": lambda u: evaluate(start, *u)[0][1:],
                "jac": lambda u: evaluate(start, *u)[1][1:],
            },
            options={"maxiter": 300},
        )
        return found.fun if evaluate(start, *found.x)[0][1:].min() > -1e-4 else np.inf, found.x.tolist()

    steps, rng = round(policy.episode_duration / plant.dt), np.random.default_rng(0)
    times, start = plant.dt * np.arange(round(WINDOW * steps)), tuple(simulator.state)
    waves = rng.uniform([0.2, 1, 0], [1, 14, 2 * np.pi], (starts, 3))
    cost, shares = min(improved(start, size * np.sin(rate * times + phase)) for size, rate, phase in waves)
    spent, kept = 0.0, round(KEPT * steps)
    for _ in range(round((1 - WINDOW) / KEPT)):
        (first, *_), _, states = evaluate(start, *shares[:kept])
        spent, start = spent + first, tuple(states[-1])
        cost, shares = improved(start, shares[kept:] + [0.0] * kept)
    return spent + cost
