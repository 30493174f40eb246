from itertools import product
from math import ceil, log

import numpy as np
import pytest

from safelin_ros.policies.po_lsbe.covariance import exact_inverse, geometric_resampling, weighted_norm

ATOMS = np.array([[1.0, 0.0, 0.0], [0.6, 0.8, 0.0], [0.0, -0.6, 0.8]])
CHANCES = np.array([0.6, 0.3, 0.1])
COVARIANCE = ATOMS.T * CHANCES @ ATOMS


def norm(matrices):
    return np.linalg.norm(matrices, 2, axis=(-2, -1))


def test_mgr_equals_the_symmetric_part_of_algorithm_3():
    chains, gamma, eye = np.random.default_rng(0).uniform(-0.5, 0.5, (4, 6, 3)), 0.1, np.eye(3)
    total = np.zeros((3, 3))
    for chain in chains:
        factors = [eye - (gamma * eye + np.outer(phi, phi)) / 2 for phi in chain]
        total += (eye + sum(np.linalg.multi_dot([eye, *factors[:n]]) for n in range(1, 7))) / 2 / len(chains)
    assert not np.allclose(total, total.T)
    assert np.allclose(geometric_resampling(chains.reshape(1, 24, 3), gamma, 6)[0], (total + total.T) / 2)


@pytest.mark.parametrize("gamma", [0.02, 0.2, 0.49])
def test_norm_of_either_inverse_is_at_most_one_over_gamma(gamma):
    samples = np.random.default_rng(0).normal(size=(30, 600, 3))
    samples[:10, :, 0] = 0  # a direction that is never seen attains the bound
    samples /= np.linalg.norm(samples, axis=-1, keepdims=True)
    for inverse in (geometric_resampling(samples, gamma, 600), exact_inverse(samples, gamma)):
        assert 0.99 <= gamma * norm(inverse).max() <= 1 + 1e-12


def test_mgr_averaged_over_every_possible_chain_is_the_truncated_series():
    gamma, depth = 0.3, 6
    chains = np.array(list(product(range(3), repeat=depth)))
    mean = np.tensordot(CHANCES[chains].prod(axis=1), geometric_resampling(ATOMS[chains], gamma, depth), 1)
    regularised = COVARIANCE + gamma * np.eye(3)
    left_out = np.linalg.matrix_power(np.eye(3) - regularised / 2, depth + 1)
    assert np.allclose(mean, (np.eye(3) - left_out) @ np.linalg.inv(regularised))


def test_mgr_bias_is_below_epsilon_at_the_depth_of_lemma_3_and_not_at_a_quarter_of_it():
    gamma, epsilon = 0.2, 0.04
    depth = ceil(2 / gamma * log(1 / (gamma * epsilon)))
    samples = ATOMS[np.random.default_rng(0).choice(3, (1, 8000 * depth), p=CHANCES)]
    target = np.linalg.inv(COVARIANCE + gamma * np.eye(3))
    assert norm(geometric_resampling(samples, gamma, depth)[0] - target) <= epsilon
    assert norm(geometric_resampling(samples[:, :12_000], gamma, 12)[0] - target) > 5 * epsilon


def test_weighted_norm_is_zero_where_the_matrix_is_negative():
    assert weighted_norm(np.eye(2), np.diag([4.0, -1.0])).tolist() == [2.0, 0.0]
