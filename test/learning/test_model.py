import numpy as np
import pytest

from safelin_ros.learning.ball import Ball
from safelin_ros.learning.model import LearnedModel
from safelin_ros.scenario import Scenario


@pytest.mark.parametrize(
    ("name", "features"), [("pendulum", "physical"), ("point_mass", "physical"), ("cart_pole_rail", "both")]
)
def test_the_fast_evaluation_equals_the_definition(name, features):
    scenario = Scenario.load(name, [f"learning.features={features}", "learning.fourier_count=20"])
    dynamics, ball = scenario.dynamics, scenario.simulated_ball()
    model = LearnedModel(dynamics, ball, 0.01)
    states, commands = scenario.plant.sample(np.random.default_rng(1), 7)
    change, novelty = model.evaluate(model.points(states, commands))
    phi = dynamics.features(states, commands)
    expected = np.einsum("kgi,gij,kgj->kg", phi, np.linalg.inv(ball.current.gram()), phi)[:, dynamics.groups]
    np.testing.assert_allclose(
        states + change, dynamics.step(ball.current.weights, states, commands), atol=1e-10
    )
    np.testing.assert_allclose(novelty, expected, rtol=1e-6)


def test_data_in_which_commands_do_nothing_leave_the_command_a_gain():
    scenario = Scenario.load("pendulum")
    dynamics, plant = scenario.dynamics, scenario.plant
    states, commands = plant.sample(np.random.default_rng(0), 500)
    ball = Ball.prior(dynamics).with_samples(dynamics, states, commands, plant.step(states, 0 * commands))
    model = LearnedModel(dynamics, ball, 0.01)
    change = model.evaluate(model.points(np.zeros(2), np.array([[0.0], [15.0]])))[0]
    assert change[1, 1] - change[0, 1] == pytest.approx(0.1 * 15 * 0.02 / 0.333)


def test_fourier_features_approximate_a_gaussian_kernel():
    overrides = ["learning={features: fourier, fourier_count: 3000, fourier_inputs: [x], lengthscale: 0.2}"]
    fourier = Scenario.load("point_mass", overrides).dynamics.features.fourier
    states = np.zeros((4, 4))
    states[:, 0] = 0, 0.5, 1, 3
    np.testing.assert_allclose(
        fourier(states) @ fourier(states[0]), np.exp(-(states[:, 0] ** 2) / 2), atol=0.06
    )


def test_the_default_lookahead_is_longer_for_a_weaker_plant_and_for_an_unknown_one():
    def lookahead(*overrides):
        scenario = Scenario.load("cart_pole_rail", overrides)
        return scenario.condition(scenario.simulated_ball()).default_lookahead

    assert lookahead("simulator.parameters.cart_mass=2.6") > 1.8 * lookahead()
    assert lookahead("simulator.initial_samples=0") > 2.5 * lookahead()
