import numpy as np
import pytest

from safelin_ros.scenario import Scenario


def simulator(*overrides, seed=0):
    return Scenario.load("pendulum", overrides).simulator(seed)


def acted(simulator, commands):
    result = []
    for command in commands:
        simulator.step(None if command is None else np.array([command]))
        result.append(simulator.acting[0])
    return result


@pytest.mark.parametrize(
    ("override", "sent", "expected"),
    [
        ("simulator.faults.delay=0.04", [1.0, 2.0, 3.0, 4.0], [0, 0, 1, 2]),
        ("simulator.missing_command=hold", [1.0, None], [1, 1]),
        ("simulator.missing_command=zero", [1.0, None], [1, 0]),
        ("simulator.faults.deadband.torque=2", [1.0, -3.0], [0, -3]),
        ("simulator.faults.saturation.torque=2", [1.0, -3.0], [1, -2]),
    ],
)
def test_the_drive_does_what_the_scenario_says(override, sent, expected):
    assert acted(simulator(override), sent) == expected


def test_jitter_delays_commands_but_never_goes_back_to_an_older_one():
    sent = np.arange(1, 101) / 10
    result = np.array(acted(simulator("simulator.faults.jitter=0.06"), sent))
    assert (np.diff(result) >= 0).all() and 0.15 < (sent - result).max() < 0.35


def test_states_and_commands_are_lost_at_the_stated_rate():
    lossy = simulator("simulator.faults.drop_rate=0.2", "simulator.missing_command=zero")
    assert np.mean([lossy.measure() is None for _ in range(2000)]) == pytest.approx(0.2, abs=0.03)
    assert np.mean(np.array(acted(lossy, [1.0] * 2000)) == 0) == pytest.approx(0.2, abs=0.03)


def test_a_frozen_sensor_repeats_while_the_plant_moves_on():
    frozen, readings = simulator("simulator.faults.freezes=[{time: 0.03, duration: 0.06}]"), []
    for _ in range(7):
        readings.append(frozen.measure()[1])
        frozen.step(np.array([5.0]))
    assert readings[0] < readings[1] == readings[4] < readings[5]


def test_a_change_takes_effect_at_its_time_and_a_reset_undoes_it():
    changing = simulator("simulator.faults.changes=[{time: 0.04, parameters: {mass: 3}}]")
    acted(changing, [0.0] * 3)
    assert changing.plant.mass == 3
    changing.reset()
    assert changing.plant.mass == 1.4


def test_one_seed_gives_one_run_and_one_truth():
    runs = [simulator("simulator.randomize=0.2", seed=seed) for seed in (1, 1, 2)]
    for run in runs:
        acted(run, [1.0] * 10)
    assert runs[0].state.tolist() == runs[1].state.tolist() != runs[2].state.tolist()
    assert runs[0].plant.mass == runs[1].plant.mass != runs[2].plant.mass
