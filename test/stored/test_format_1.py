"""Files that release 0.1.0 wrote, and what it made of them. Never write them again with a later release."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.po_lsbe.problems import random_linear
from benchmarks.po_lsbe.regret import policy_table
from safelin_ros import SafetyLayer
from safelin_ros.cli.main import main
from safelin_ros.plants import BUILT_IN
from safelin_ros.policies import PoLsbe

STORED = Path(__file__).parent / "format_1"
EXPECTED = json.loads((STORED / "expected.json").read_text())


def stored_layer(plant):
    return SafetyLayer.load(STORED / f"{plant}.yaml", STORED / f"{plant}.npz")


@pytest.mark.parametrize("plant", sorted(BUILT_IN.keys() - {"omni", "ackermann"}))  # which came later
def test_a_model_predicts_what_it_did_and_no_more_widely(plant):
    layer, expected = stored_layer(plant), EXPECTED[plant]
    mean, half_width = layer.predict(expected["state"], expected["command"])
    np.testing.assert_allclose(mean, expected["mean"], atol=1e-12)
    np.testing.assert_allclose(half_width, expected["half_width"], rtol=1e-9)
    assert (layer.ball.samples, layer.ball.delay) == (expected["samples"], expected["delay"])


@pytest.mark.parametrize("plant", ["diff_drive", "joint_group"])
def test_a_model_of_a_drive_narrows_the_forecast_around_the_response_that_it_holds(plant):
    stored, blank = stored_layer(plant), SafetyLayer.load(STORED / f"{plant}.yaml")
    state, command = (
        np.zeros(len(stored.plant.states)),
        stored.plant.command_high * [1, 0, 0][: len(stored.plant.commands)],
    )
    for layer in (stored, blank):
        layer.step(state, 0 * command)
    (mean, half_width), prior = (layer.forecast([command] * 20) for layer in (stored, blank))
    for _ in range(20 - stored.core.tracker.model.stated_delay):
        state = stored.predict(state, command)[0]
    assert abs(mean[-1, 0] - state[0]) < half_width[-1, 0] < 0.5 * prior[1][-1, 0]


def test_a_learner_has_the_policy_that_it_had():
    learner, problem = PoLsbe.load(STORED / "learner.npz"), random_linear(500, states=5, size=3, horizon=3)
    assert learner.episodes_finished == EXPECTED["learner"]["episodes"]
    np.testing.assert_allclose(policy_table(learner, problem), EXPECTED["learner"]["policy"])


def test_a_recording_gives_the_report_that_it_gave(tmp_path, capsys):
    shutil.copytree(STORED / "run", tmp_path / "run")
    assert main(["report", str(tmp_path / "run"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {key: result[key] for key in EXPECTED["run"]} == EXPECTED["run"]
