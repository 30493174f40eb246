import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from safelin_ros import InputError, SafetyLayer


def drive(layer, steps, seed=0):
    simulator, covered, angles = layer.scenario.simulator(seed), [], []
    for step in range(steps):
        state = simulator.state
        command = layer.step(state, [15.0 if step % 150 < 75 else -15.0]).command
        mean, half_width = layer.predict(state, command)
        simulator.step(command)
        layer.observe(state, command, simulator.state)
        covered.append(np.abs(simulator.state - mean) <= half_width)
        angles.append(state[0])
    return np.array(covered), np.abs(angles)


def test_from_the_prior_it_stays_safe_gets_bolder_and_predicts_with_coverage():
    covered, angles = drive(SafetyLayer.load("pendulum"), 900)
    assert angles[:75].max() < angles[-300:].max() < 1.0
    assert angles[-300:].max() > 0.8
    assert covered.mean(axis=0).min() >= 0.99


def test_what_was_learned_survives_a_reset_and_a_save(tmp_path):
    layer = SafetyLayer.load("pendulum")
    drive(layer, 200)
    before = layer.predict([0.5, 1.0], [3.0])[0]
    layer.reset()
    layer.save(tmp_path / "rig.npz")
    for later in (layer, SafetyLayer.load("pendulum", model=tmp_path / "rig.npz")):
        np.testing.assert_array_equal(later.predict([0.5, 1.0], [3.0])[0], before)


def test_a_held_plant_does_not_teach_that_commands_do_nothing():
    layer = SafetyLayer.load("pendulum")
    drive(layer, 300)
    samples = layer.ball.samples
    for _ in range(200):
        layer.observe([0.0, 0.0], [10.0], [0.0, 0.0])
    assert layer.ball.samples == samples


@pytest.mark.parametrize("arguments", [([0.0], [0.0]), ([0.0, 0.0], [0.0, 1.0]), ([0.0, 0.0], [0.0], 1.0)])
def test_a_wrong_argument_to_predict_is_named(arguments):
    with pytest.raises(InputError, match=r"should hold|confidence"):
        SafetyLayer.load("pendulum").predict(*arguments)


def test_a_first_command_needs_neither_ros_nor_the_heavy_libraries():
    program = (
        "import sys, safelin_ros; safelin_ros.SafetyLayer.load('pendulum').step([0, 0], [0]);"
        "print(sorted({'rclpy', 'pandas', 'matplotlib', 'gymnasium', 'rosbags'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


def test_the_manuals_example_runs_and_is_held_back(capsys, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    (tmp_path / "example.py").write_text(page.split("```python")[1].split("```")[0])
    assert 0.8 < runpy.run_path(str(tmp_path / "example.py"))["robot"].state[0] < 1.0
    assert capsys.readouterr().out.startswith("corrected held back by barrier 'swing'")
