import os

import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.learning.model_file import ball_from_arrays, ball_to_arrays, describe, load_model, save_model
from safelin_ros.scenario import Scenario
from safelin_ros.storage import save_arrays


@pytest.fixture
def saved(tmp_path):
    scenario = Scenario.load("pendulum")
    ball = scenario.simulated_ball()
    save_model(tmp_path / "model.npz", scenario.dynamics, ball)
    return scenario, ball, tmp_path / "model.npz"


def test_a_model_comes_back_exactly(saved):
    scenario, ball, path = saved
    np.testing.assert_equal(ball_to_arrays(load_model(path, scenario.dynamics)), ball_to_arrays(ball))


def test_a_file_of_format_1_opens_and_keeps_its_meaning(tmp_path):
    scenario = Scenario.load("pendulum")
    weights = np.array([[0.0] * 5, [0.1, 0.2, 0.4, 0.3, 0.5]])
    arrays = {
        "weights": weights,
        "root": 0.1 * np.eye(5)[None],
        "information": [50.0],
        "squares": [1e-4, 0.1],
    }
    arrays |= {
        "count": 100.0,
        "regularizer": 1e-3,
        "noise_floor": [1e-3, 0.03],
        "epoch": 0.0,
        "samples": 100.0,
    }
    header = '{"kind": "safelin model", "version": 1, "made_for": {"plant": "Pendulum", "plant.dt": 0.02}}'
    np.savez(tmp_path / "old.npz", header=header, delay=0.04, **arrays)
    ball = scenario.ball(tmp_path / "old.npz")
    features = scenario.dynamics.features(np.array([0.5, 2.0]), np.array([3.0]))
    expected = 0.1 * np.sin(0.5) + 0.2 * np.cos(0.5) + 0.4 * 2 / 8 + 0.3 * 3 / 15 + 0.05
    assert scenario.dynamics.correction(ball.current.weights, features)[1] == pytest.approx(expected)
    assert ball.delay == 0.04


@pytest.mark.parametrize(
    ("name", "overrides", "cause"),
    [
        ("point_mass", [], "plant = Pendulum"),
        ("pendulum", ["plant.dt=0.01"], "plant.dt = 0.02"),
        ("pendulum", ["plant.parameters.mass=2"], "mass = 1.0"),
        ("pendulum", ["learning.features=both"], "learning.features"),
    ],
)
def test_a_model_for_something_else_is_refused_by_name(saved, name, overrides, cause):
    with pytest.raises(InputError, match=cause):
        Scenario.load(name, overrides).ball(saved[2])


@pytest.mark.parametrize("keep", [0, 10, 1500])
def test_a_cut_file_is_refused(saved, keep):
    scenario, _, path = saved
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InputError, match="damaged"):
        scenario.ball(path)


def test_a_newer_format_is_refused(saved):
    scenario, ball, path = saved
    save_arrays(path, "safelin model", 99, {"made_for": describe(scenario.dynamics)}, ball_to_arrays(ball))
    with pytest.raises(InputError, match="upgrade"):
        scenario.ball(path)


@pytest.mark.parametrize(
    ("name", "value"),
    [("weights", np.full((2, 5), np.nan)), ("root", np.zeros((1, 5, 5))), ("squares", np.ones(3))],
)
def test_a_malformed_ball_is_refused(saved, name, value):
    with pytest.raises(InputError, match=name):
        ball_from_arrays(saved[0].dynamics, {**ball_to_arrays(saved[1]), name: value})


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(saved, monkeypatch):
    scenario, _, path = saved
    before = path.read_bytes()

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space"):
        save_model(path, scenario.dynamics, scenario.ball())
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
