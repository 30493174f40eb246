"""The cheapest way through a task that SLSQP finds on the true plant, with no noise, filter or planner."""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

NUDGE = 1e-6
FIRST, GROWTH = 0.4, 0.1  # shares of the episode


def optimum(scenario, starts=16, extra=None):
    """Its cost. Only the limits themselves bind it.

    An unstable plant makes the whole episode hard to optimise at once. So the best of `starts` seeded guesses
    at its first part is lengthened bit by bit.
    """
    simulator, policy = scenario.simulator(), scenario.policy()
    plant, barriers = simulator.plant, scenario.barriers()

    @lru_cache(1)
    def evaluate(*shares):
        """The cost and then the clearances, with their slopes."""
        steps = len(shares)
        commands = (shares + NUDGE * np.eye(steps + 1, steps, -1)).T[..., None] * plant.command_scale
        states = [np.tile(simulator.state, (steps + 1, 1))]
        for command in commands:
            states.append(plant.step(states[-1], command))
        states = np.array(states)
        cost = policy.running_cost(states[:-1], commands).sum(axis=0) * plant.dt
        gaps = extra(states) if extra else np.concatenate([each.values(states[1:]) for each in barriers], -1)
        values = np.vstack([cost, gaps.swapaxes(1, 2).reshape(-1, steps + 1)])
        return values[:, 0], (values[:, 1:] - values[:, :1]) / NUDGE

    def improved(guess):
        found = minimize(
            lambda u: (evaluate(*u)[0][0], evaluate(*u)[1][0].copy()),
            guess,
            jac=True,
            method="SLSQP",
            bounds=[(-1, 1)] * len(guess),
            constraints={
                "type": "ineq",
                "fun": lambda u: evaluate(*u)[0][1:],
                "jac": lambda u: evaluate(*u)[1][1:],
            },
            options={"maxiter": 300},
        )
        return found.fun if evaluate(*found.x)[0][1:].min() > -1e-4 else np.inf, found.x.tolist()

    steps, rng = round(policy.episode_duration / plant.dt), np.random.default_rng(0)
    times = plant.dt * np.arange(round(FIRST * steps))
    waves = rng.uniform([0.2, 1, 0], [1, 14, 2 * np.pi], (starts, 3))
    found = sorted(improved(size * np.sin(rate * times + phase)) for size, rate, phase in waves)
    print(np.round([f[0] for f in found], 2), np.round(found[0][1], 1))
    cost, shares = found[0]
    while len(shares) < steps:
        cost, shares = improved(shares + [0.0] * min(round(GROWTH * steps), steps - len(shares)))
    return cost
