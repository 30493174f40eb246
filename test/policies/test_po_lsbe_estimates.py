"""The Q estimate and the bonus-to-go against dynamic programming on the true MDP."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.po_lsbe.problems import random_linear
from safelin_ros.policies.po_lsbe import Settings
from safelin_ros.policies.po_lsbe.block_loss import block_loss, two_way_shares
from safelin_ros.policies.po_lsbe.bonus import Rollouts, evaluate_bonus
from safelin_ros.policies.po_lsbe.covariance import exact_inverse, weighted_norm


def draw(rng, chances):
    return (rng.random((len(chances), 1)) > chances.cumsum(axis=-1)[:, :-1]).sum(axis=-1)


def sample(seed, count):
    """A problem, a random policy, and that policy's rollouts and losses."""
    problem, rng = random_linear(seed, states=6, size=3, horizon=3), np.random.default_rng(seed)
    policy = rng.dirichlet(np.full(3, 4.0), (3, 6))
    states, steps = np.zeros(count, int), []
    for step in range(3):
        actions = draw(rng, policy[step, states])
        seen = problem.features[states], problem.features[states, actions], policy[step, states]
        steps.append((*seen, problem.losses[0, step, states, actions]))
        states = draw(rng, problem.transitions[step, states, actions])
    *fields, losses = map(np.array, zip(*steps, strict=True))
    return problem, policy, Rollouts(*fields), losses


def action_values(problem, policy, losses):
    values = losses.copy()
    for step in (1, 0):
        values[step] += problem.transitions[step] @ (policy[step + 1] * values[step + 1]).sum(axis=-1)
    return values


def bonuses(seed, dynamics_bonus):
    """OLSPE's bonus-to-go, the exact one, the exact backup of OLSPE's values, and the dynamics bonus."""
    problem, policy, data, _ = sample(seed, 300)
    settings = Settings(300, 0.01, 1.0, cost_bonus=0.3, dynamics_bonus=dynamics_bonus)
    bonus = evaluate_bonus(data, exact_inverse(data.taken, 0.01), settings).at(slice(None), None)
    estimate = bonus.to_go(problem.features, policy, settings)
    norms = weighted_norm(problem.features, bonus.inverse_covariance)
    immediate = 0.3 * (norms + (policy * norms).sum(axis=-1, keepdims=True))
    backup = immediate.copy()
    backup[:-1] += np.einsum("hsat,ht->hsa", problem.transitions[:-1], (policy * estimate).sum(axis=-1)[1:])
    optimism = dynamics_bonus * weighted_norm(problem.features, bonus.inverse_gram)
    return estimate, action_values(problem, policy, immediate), backup, optimism


@pytest.mark.parametrize("seed", range(8))
def test_bonus_to_go_is_optimistic_and_within_the_bounds_of_lemma_4(seed):
    estimate, exact, backup, optimism = bonuses(seed, dynamics_bonus=4.0)
    assert (estimate >= exact).all()
    assert (backup <= estimate).all()
    assert (estimate <= backup + 2 * optimism).all()


def test_bonus_to_go_without_the_dynamics_bonus_is_close_but_not_optimistic():
    estimate, exact, _, _ = bonuses(0, dynamics_bonus=0.0)
    assert np.allclose(estimate, exact, rtol=0.1)
    assert (estimate < exact - 1e-3).any()


def test_bonus_to_go_stops_at_its_ceiling():
    estimate, *_ = bonuses(0, dynamics_bonus=1e6)
    assert np.allclose(estimate, 2 * 0.3 * np.array([3, 2, 1])[:, None, None] / 0.1)


@pytest.mark.parametrize("inverse", ["exact", "mgr"])
def test_q_estimate_is_unbiased_but_for_the_regularisation(inverse):
    gamma, half = 0.05, 120_000
    problem, policy, block, losses = sample(1, 2 * half)
    settings = Settings(half, gamma, 1.0, 0.0, 0.0, inverse, mgr_depth=300)
    estimate = block_loss(two_way_shares(block, losses), settings).costs / 2
    exact = action_values(problem, policy, problem.losses[0]).reshape(3, -1)
    flat = problem.features.reshape(-1, 3)
    costs = np.linalg.lstsq(flat, exact.T, rcond=None)[0].T
    shrinkage = gamma * (exact_inverse(block.taken, gamma) @ costs[..., None])[..., 0]
    assert np.allclose(estimate @ flat.T, (costs - shrinkage) @ flat.T, atol=0.03)
    small = block_loss(two_way_shares(block, losses), replace(settings, regularisation=1e-5, inverse="exact"))
    assert np.allclose(small.costs / 2 @ flat.T, exact, atol=0.02)
