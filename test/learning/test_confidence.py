from dataclasses import replace

import numpy as np
import pytest

from safelin_ros.learning.ball import Ball
from safelin_ros.learning.confidence import ConfidenceSet, PaperConfidenceSet, paper_sample_size
from safelin_ros.learning.design import d_optimal, design_points
from safelin_ros.scenario import Scenario

NOISE = np.array([0.0005, 0.02])


@pytest.fixture(scope="module")
def dynamics():
    return Scenario.load("pendulum").dynamics


def true_weights(dynamics, rng):
    weights = rng.standard_normal((2, dynamics.features.size))
    return 0.6 * dynamics.norm_bound[:, None] * weights / np.linalg.norm(weights, axis=1, keepdims=True)


def learned(dynamics, ball, weights, rng, states, commands):
    after = dynamics.step(weights, states, commands) + NOISE * rng.standard_normal(states.shape)
    return ball.with_samples(dynamics, states, commands, after)


@pytest.mark.parametrize("kind", [ConfidenceSet, PaperConfidenceSet])
def test_the_truth_stays_inside_at_all_times_as_often_as_promised(dynamics, kind):
    escapes = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        weights, ball, inside = (
            true_weights(dynamics, rng),
            replace(Ball.prior(dynamics), noise_floor=NOISE),
            [],
        )
        for count in (1, 1, 2, 4, 10, 30, 100, 400):
            ball = learned(dynamics, ball, weights, rng, *dynamics.plant.sample(rng, count))
            inside.append(kind(dynamics, ball, 0.1).contains(weights))
        escapes += not all(inside)
        assert not kind(dynamics, ball, 0.1).contains(0.3 * weights)
    assert escapes <= 4


def test_the_default_radius_is_far_smaller_than_the_papers(dynamics):
    ball = Scenario.load("pendulum").simulated_ball()
    assert (
        2.5 * ConfidenceSet(dynamics, ball, 0.005).radius()[1]
        < PaperConfidenceSet(dynamics, ball, 0.005).radius()[1]
    )


def test_the_radius_never_uses_less_noise_than_its_data_hold(dynamics):
    confidence = ConfidenceSet(dynamics, Scenario.load("pendulum").simulated_ball(), 0.005)
    np.testing.assert_allclose(confidence.noise, NOISE, rtol=0.06)
    np.testing.assert_array_equal(confidence.radius(NOISE / 100), confidence.radius())
    assert (confidence.radius(3 * NOISE) > 2.5 * confidence.radius()).all()


def test_membership_needs_ball_0_as_well(dynamics):
    rng = np.random.default_rng(0)
    first, second = true_weights(dynamics, rng), true_weights(dynamics, rng)
    old, new = (
        learned(dynamics, Ball.prior(dynamics), w, rng, *dynamics.plant.sample(rng, 500))
        for w in (first, second)
    )
    assert ConfidenceSet(dynamics, new, 0.01).contains(second)
    assert not ConfidenceSet(dynamics, replace(new, initial=old.current), 0.01).contains(second)


@pytest.mark.parametrize("kind", [ConfidenceSet, PaperConfidenceSet])
@pytest.mark.parametrize("scale", [0.1, 1.0, 50.0])
def test_samples_differ_and_lie_inside(dynamics, kind, scale):
    confidence, rng = (
        kind(dynamics, Scenario.load("pendulum").simulated_ball(), 0.01),
        np.random.default_rng(0),
    )
    samples = [confidence.sample(rng, scale) for _ in range(10)]
    assert all(map(confidence.contains, samples))
    assert np.std(samples, axis=0).min() > 0


def test_the_design_meets_its_certificate_and_beats_a_uniform_one(dynamics):
    features = dynamics.features(*dynamics.plant.sample(np.random.default_rng(0), 400))

    def leverage(shares):
        rows = features[:, 0]
        return np.einsum("ki,ij,kj->k", rows, np.linalg.inv(rows.T * shares @ rows + 1e-6 * np.eye(5)), rows)

    best = leverage(d_optimal(features, 1e-6)).max()
    assert best <= 1.05 * 5
    assert best < 0.7 * leverage(np.full(400, 1 / 400)).max()


def test_lemma_1_bounds_the_error_everywhere_with_its_sample_size(dynamics):
    rng, error = np.random.default_rng(0), 0.2
    count = paper_sample_size(2, 5, NOISE.max(), np.linalg.norm(dynamics.norm_bound), error, 0.1)
    weights = true_weights(dynamics, rng)
    ball = learned(dynamics, Ball.prior(dynamics), weights, rng, *design_points(dynamics, count, rng))
    confidence = PaperConfidenceSet(dynamics, ball.as_initial(dynamics), 0.1)
    features = dynamics.features(*dynamics.plant.sample(rng, 5000))
    # John's theorem, with the ridge: |phi|^2_(Sigma^-1) <= r / N at every point.
    bound = 2 * confidence.radius()[0] * np.sqrt(1.2 * 5 / count)
    for candidate in (confidence.center, confidence.sample(rng, 100.0)):
        assert (
            np.linalg.norm(dynamics.correction(candidate - weights, features), axis=1).max() < bound < error
        )
