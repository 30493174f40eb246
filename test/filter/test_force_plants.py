"""The one-step certificate with no model: poor sensors, unstated delays, drift, and what is proved."""

import numpy as np
import pytest

from benchmarks.estimates import DRIFTS, LIMIT, SENSORS, pressed_pendulum, slider
from safelin_ros import SafetyLayer
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario


@pytest.mark.parametrize("delay", [0.0, 0.04])
@pytest.mark.parametrize("sensor", list(SENSORS.values())[1:3])
def test_on_a_poor_sensor_the_pendulum_comes_near_its_limit_and_never_crosses(sensor, delay):
    record = pressed_pendulum(sensor, delay, seed=7)
    assert not record.crossed
    assert record.clearances["swing"][1000:].mean() < 0.15
    assert pressed_pendulum(sensor, delay, seed=7, baseline="unfiltered").crossed


@pytest.mark.parametrize("seed", [5, 10, 12, 20, 27, 33])
def test_a_few_noisy_samples_under_the_wrong_delay_do_not_throw_the_pendulum_over(seed):
    overrides = list(SENSORS.values())[3], "simulator.faults.delay=0.04", "simulator.initial_samples=0"
    assert not Loop(Scenario.load("pendulum", overrides), seed).run(duration=3, detail=False).crossed


def test_with_exact_states_the_pendulum_keeps_little_distance():
    record = Loop(Scenario.load("pendulum"), 7).run(duration=20, detail=False)
    assert not record.crossed
    assert record.clearances["swing"][250:].mean() < 0.12


@pytest.mark.parametrize("plants", DRIFTS.values(), ids=DRIFTS)
def test_a_drifting_position_comes_up_to_its_limit_and_stays_inside(plants):
    record = Loop(slider(*plants)).run(duration=30, detail=False)
    assert 0.97 * LIMIT < record.states[:, 0].max() <= LIMIT
    assert record.promised.mean() > 0.9
    assert Loop(slider(*plants), baseline="unfiltered").run(duration=5, detail=False).crossed


@pytest.mark.parametrize("seed", range(12))
def test_on_any_drifting_plant_a_promised_tick_is_inside_and_so_is_the_next(seed):
    rng = np.random.default_rng(seed)
    drift, known, current, gain, push = rng.uniform([-0.2, -0.3, -0.1, 0.6, -0.4], [0.2, 0.3, 0.1, 1.4, 0.4])
    true = {"drift": drift, "current": known + current, "gain": gain, "push": push}
    loop = Loop(slider({"current": known}, true, noise=rng.choice([0.0, 0.001, 0.003])), seed)
    record = loop.run(lambda time, state: [2.0 if time < 25 else -2.0], 50, detail=False)
    gaps, promised = record.clearances["ends"], record.promised
    assert gaps[promised].min() >= 0 and gaps[1:][promised[:-1]].min() >= 0
    assert promised.mean() > 0.8 and gaps.min() < LIMIT / 3


@pytest.mark.parametrize("reset", [True, False])
@pytest.mark.parametrize("state", [(1.3, -2.5), (1.001, -1.0), (-1.1, 2.0)])
def test_outside_a_limit_nothing_is_promised_however_fast_it_returns(state, reset):
    layer = SafetyLayer.load("pendulum")
    robot = layer.scenario.simulator()
    for _ in range(300):
        before, decision = robot.state, layer.step(robot.state, [15.0])
        robot.step(decision.command)
        layer.observe(before, decision.command, robot.state)
    assert decision.promised
    if reset:
        layer.reset()
    assert not layer.step(state, [0.0]).promised


def test_two_one_sided_bounds_act_as_one_two_sided():
    def states(*speeds):
        barriers = ", ".join(f"b{i}: {{type: bounds, state: velocity, {s}}}" for i, s in enumerate(speeds))
        overrides = [f"barriers={{swing: {{type: bounds, state: angle, min: -1, max: 1}}, {barriers}}}"]
        return Loop(Scenario.load("pendulum", overrides)).run(duration=5, detail=False).states

    both = states("min: -2, max: 2")
    assert both[:, 0].max() > 0.8
    np.testing.assert_allclose(states("min: -2", "max: 2"), both, atol=1e-3)


def test_a_plant_that_stems_a_current_exactly_is_not_taken_for_a_frozen_one():
    layer, state = SafetyLayer(slider({"current": 0.5}, {})), [0.0, -0.5]
    for _ in range(30):
        decision = layer.step(state, [0.0])
        layer.observe(state, decision.command, state)
    assert decision.status == "passed"
