import numpy as np
import pytest

from benchmarks.bases import Base
from safelin_ros import InputError, SafetyLayer
from safelin_ros.scenario import Scenario

NOISY = ["simulator.faults={delay: 0.04, sensor_noise: {angle: 0.002, velocity: 0.05}}"]
HANGING = "simulator.initial_state={angle: 3.14}"
RIGS = {
    "base": (lambda: Base(0.7, 1.3, 0.1, 0.15, 0.05, 5).scenario([[99, -1, 99, 1]]), 30, 0.25),
    "arm": (lambda: Scenario.load("arm", ["barriers={joints: {type: joint_limits}}"]), 30, 0.05),
    "pendulum": (lambda: Scenario.load("pendulum", [HANGING, *NOISY]), 10, 0.15),
}


@pytest.mark.parametrize("name", RIGS)
def test_the_true_path_stays_within_a_forecast_that_is_not_wide(name):
    build, horizon, widest = RIGS[name]
    layer, rng = SafetyLayer(build()), np.random.default_rng(0)
    robot, plant = layer.scenario.simulator(), layer.plant
    commands = 0.5 * plant.command_scale * rng.uniform(-1, 1, (30, len(plant.commands))).repeat(20, axis=0)
    state, truth, forecasts = robot.measure(), [], {}
    for step, command in enumerate(commands):
        if 200 <= step < len(commands) - horizon and step % 5 == 0:
            forecasts[step] = layer.forecast(commands[step : step + horizon])
        robot.step(command)
        layer.observe(state, command, state := robot.measure())
        truth.append(robot.state)
    held = [
        (np.abs(plant.difference(np.array(truth[step : step + horizon]), mean)) <= half).all()
        for step, (mean, half) in forecasts.items()
    ]
    assert np.mean(held) >= 0.98
    assert np.median([half[-1, 0] for _, half in forecasts.values()]) < widest


@pytest.mark.parametrize("name", ["pendulum", "diff_drive"])
def test_a_forecast_changes_nothing_and_has_a_row_for_each_command(name):
    overrides = ["barriers={b: {type: bounds, state: x, max: 0.2}}"] * (name == "diff_drive")
    asked, left_alone = (SafetyLayer.load(name, overrides=overrides) for _ in range(2))
    state, full = np.zeros(len(asked.plant.states)), asked.plant.command_high
    for layer in (asked, left_alone):
        layer.step(state, full)
    assert [each.shape for each in asked.forecast([full] * 7)] == [(7, len(state))] * 2
    assert asked.step(state, full).command.tolist() == left_alone.step(state, full).command.tolist()


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ([[0.0]], "call step or observe first"),
        ([[0.0, 1.0]], "should hold"),
        ([[np.nan]], "NaN"),
        ([], "shape"),
    ],
)
def test_a_forecast_that_cannot_be_made_says_why(commands, cause):
    with pytest.raises(InputError, match=cause):
        SafetyLayer.load("pendulum").forecast(commands)


def test_reset_forgets_obstacles_and_waits_for_a_scan():
    layer, state = SafetyLayer.load("diff_drive"), np.zeros(5)
    layer.sense(state, np.full(360, 0.25), 0.0, np.radians(1))
    assert layer.step(state, [0.3, 0.0]).command[0] == 0
    layer.reset()
    assert layer.step(state, [0.3, 0.0]).status == "stopped"
    layer.sense(
        state,
        np.where(np.arange(360) > 175, np.where(np.arange(360) < 185, 5.0, np.inf), np.inf),
        0.0,
        np.radians(1),
    )
    assert layer.step(state, [0.3, 0.0]).status == "passed"
