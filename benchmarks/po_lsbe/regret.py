"""Play a learner through its public API, and add up the exact expected loss of each policy it plays."""

from collections.abc import Iterator
from random import Random

import numpy as np

from benchmarks.po_lsbe.lsvi_ucb import LsviUcb
from benchmarks.po_lsbe.problems import Problem
from safelin_ros.arrays import Array
from safelin_ros.policies import PoLsbe


def play(learner: PoLsbe | LsviUcb, problem: Problem, mixtures: Array, seed: int) -> Iterator[Array]:
    """Play one episode per mixture, and yield that mixture just before."""
    random = Random(f"world {seed}")
    first, second = problem.losses.tolist()
    for mixture, (one, other) in zip(mixtures, mixtures.tolist(), strict=True):
        yield mixture
        states, actions = problem.roll_out(learner.act, random)
        losses = [
            one * first[step][state][action] + other * second[step][state][action]
            for step, (state, action) in enumerate(zip(states, actions, strict=True))
        ]
        learner.finish_episode(states, actions, losses)


def policy_table(learner: PoLsbe | LsviUcb, problem: Problem) -> Array:
    states = range(len(problem.features))
    return np.array([[learner.probabilities(h, state) for state in states] for h in range(problem.horizon)])


def regret(learner: PoLsbe | LsviUcb, problem: Problem, mixtures: Array, seed: int) -> float:
    """sum_k V^k(pi_k) - min_pi sum_k V^k(pi), the paper's Eq. 5."""
    total, valued_at = 0.0, -1
    for mixture in play(learner, problem, mixtures, seed):
        if learner.updates != valued_at:
            values, valued_at = problem.values(policy_table(learner, problem)), learner.updates
        total += mixture @ values
    return float(total) - problem.best_total(mixtures)
