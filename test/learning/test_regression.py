import numpy as np
import pytest

from safelin_ros.learning.regression import Regression

GROUPS = np.array([0, 1, 0])


def data(seed, count):
    rng = np.random.default_rng(seed)
    return rng.uniform(-1, 1, (count, 2, 4)), rng.standard_normal((count, 3))


def assert_is_the_ridge_solution(regression, features, targets):
    for state, group in enumerate(GROUPS):
        rows = features[:, group]
        gram = 1e-3 * np.eye(4) + rows.T @ rows
        weights = np.linalg.solve(gram, rows.T @ targets[:, state])
        objective = ((targets[:, state] - rows @ weights) ** 2).sum() + 1e-3 * weights @ weights
        np.testing.assert_allclose(regression.weights[state], weights, atol=1e-9)
        np.testing.assert_allclose(regression.gram()[group], gram, atol=1e-7 * len(rows))
        assert regression.information[group] == pytest.approx(np.linalg.slogdet(gram / 1e-3)[1])
        assert regression.squares[state] == pytest.approx(objective)


@pytest.mark.parametrize("count", [2, 30, 20_000])
def test_updates_one_at_a_time_equal_the_batch_solution(count):
    features, targets = data(count, count)
    regression = Regression.empty(3, 2, 4, 1e-3)
    for sample in zip(features, targets, strict=True):
        regression = regression.with_sample(GROUPS, *sample)
    assert_is_the_ridge_solution(regression, features, targets)


def test_batches_and_single_samples_mix():
    features, targets = data(0, 101)
    regression = Regression.empty(3, 2, 4, 1e-3).with_samples(GROUPS, features[:50], targets[:50])
    regression = regression.with_sample(GROUPS, features[50], targets[50])
    assert_is_the_ridge_solution(
        regression.with_samples(GROUPS, features[51:], targets[51:]), features, targets
    )


def test_shrinking_keeps_the_estimate_and_widens_the_doubt():
    full = Regression.empty(3, 2, 4, 1e-3).with_samples(GROUPS, *data(0, 2000))
    small = full.shrunk(20)
    np.testing.assert_array_equal(small.weights, full.weights)
    np.testing.assert_allclose(small.gram(), full.gram() / 100, atol=2e-3)
    assert small.shrunk(50) is small
