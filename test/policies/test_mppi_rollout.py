import numpy as np
import pytest

from safelin_ros import SafetyLayer
from safelin_ros.policies.mppi.rollout import Rollout
from safelin_ros.policies.mppi.shortfall import Shortfall
from safelin_ros.scenario import Scenario

MANY_WAVES = ["learning={features: fourier, fourier_count: 100}"]  # more than one block, the last one short
PAPER = ["safety.rule=paper"]


def rolled_out(name, overrides, samples=1500, steps=4):
    scenario = Scenario.load(name, [*overrides, "simulator.initial_samples=300"])
    ball, plant, rng = scenario.simulated_ball(), scenario.plant, np.random.default_rng(0)
    weights = scenario.condition(ball).model.confidence.sample(rng)
    rollout = Rollout(scenario.dynamics, steps, samples)
    rollout.use(weights)
    commands = plant.sample(rng, steps * samples)[1].reshape(steps, samples, -1).astype(np.float32)
    return scenario, ball, weights, rollout, commands


@pytest.mark.parametrize(
    ("name", "overrides"),
    [("swing_up", []), ("swing_up", MANY_WAVES), ("cart_pole", []), ("windy_field", []), ("diff_drive", [])],
)
def test_rollouts_equal_the_dynamics_in_single_precision(name, overrides):
    scenario, _, weights, rollout, commands = rolled_out(name, overrides)
    start = 0.3 * scenario.plant.state_high
    states = rollout(start, commands)
    expected = np.tile(start, (commands.shape[1], 1))
    for command, state in zip(commands, states[1:], strict=True):
        expected = scenario.dynamics.step(weights, expected, command.astype(float))
        np.testing.assert_allclose(state, expected, atol=2e-4)
    assert states.dtype == np.float32


@pytest.mark.parametrize("wave", range(3))
def test_a_single_wave_is_a_cosine_over_many_turns(wave):
    dynamics = Scenario.load("windy_field").dynamics
    fourier, weights = dynamics.features.fourier, np.zeros((4, dynamics.features.size))
    weights[2, -2 - wave] = 1 / fourier.amplitude
    starts = np.zeros((2000, 4))
    starts[:, :2] = np.linspace([-20, 10], [20, -15], len(starts))
    rollout, commands = Rollout(dynamics, 1, len(starts)), np.zeros((1, len(starts), 2), np.float32)
    rollout.use(weights)
    expected = dynamics.step(weights, starts, commands[0].astype(float))
    assert np.ptp(expected[:, 2]) > 1.99
    np.testing.assert_allclose(rollout(starts, commands)[1], expected, atol=3e-5)


@pytest.mark.parametrize(
    ("name", "overrides", "start"),
    [
        ("swing_up", [], [-0.7, -2.1]),
        ("swing_up", PAPER, [-0.7, -2.1]),
        ("cart_pole", ["safety.certificate=auto", "barriers.rail.lookahead=0.25"], [0.3, 1.0, 1.0, 0.0]),
        ("windy_field", [], [-2.0, 0.1, 0.7, 0.0]),
    ],
)
def test_the_rollouts_that_are_charged_are_those_the_filter_would_correct(name, overrides, start):
    scenario, ball, weights, rollout, commands = rolled_out(name, overrides, samples=200, steps=1)
    shortfall, start = Shortfall(scenario.condition(ball), weights), np.array(start)
    charged = shortfall(rollout(start, commands), commands)[0] > 0
    layer = SafetyLayer(scenario, ball)
    layer.core.tracker.model.adopt(weights)
    corrected = np.array([layer.step(start, command).status != "passed" for command in commands[0]])
    assert 0.1 < corrected.mean() < 0.9
    assert (charged == corrected).mean() > 0.97
