import json
import re

import pytest

from benchmarks.balancing import POLE
from safelin_ros.cli.main import main
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario


def check(capsys, name, *overrides):
    code = main(["check", name, "--json", *(f"--set={override}" for override in overrides)])
    return code, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    "name", ["pendulum", "point_mass", "cart_pole_rail", "cart_pole", "diff_drive", "car", "windy_field"]
)
def test_a_shipped_scenario_can_brake(capsys, name):
    code, result = check(capsys, name)
    assert code == 0 and all(0 < barrier["distance"] < 0.5 for barrier in result["barriers"])


def test_a_weak_motor_that_still_catches_the_fall_passes_with_a_lapse(capsys):
    code, result = check(capsys, "swing_up")
    assert code == 0 and [barrier["lapses"] for barrier in result["barriers"]] == [True, False]


def test_the_distance_is_the_one_that_a_run_keeps(capsys):
    result = check(capsys, "pendulum", "safety.risk_horizon=3600")[1]
    kept = (
        Loop(Scenario.load("pendulum", ["safety.risk_horizon=3600"])).run().clearances["swing"][250:].mean()
    )
    assert result["barriers"][0]["distance"] == pytest.approx(kept, rel=0.25)
    assert result["risk_per_hour"] == 0.01


def test_a_short_lookahead_is_found_and_the_advice_cures_it(capsys):
    short = "barriers.swing.lookahead=0.02", "policy={type: square, period: 3}", "safety.decay_rate=30"
    code, result = check(capsys, "pendulum", *short)
    assert code == 1 and Loop(Scenario.load("pendulum", short)).run().crossed
    advice = re.search(r"Set (\S+) to ([\d.]+)", result["barriers"][0]["problem"])
    cured = *short, "=".join(advice.groups())
    assert (
        check(capsys, "pendulum", *cured)[0] == 0 and not Loop(Scenario.load("pendulum", cured)).run().crossed
    )


@pytest.mark.parametrize(
    ("name", "override", "problem"),
    [
        ("pendulum", "plant.command_limits.torque=[-5, 5]", "no command holds"),
        ("pendulum", "safety.rule=paper", "no command will pass"),
        ("diff_drive", "barriers={slow: {type: bounds, state: speed, min: 0.1}}", "could never stop"),
    ],
)
def test_other_problems_are_named(capsys, name, override, problem):
    code, result = check(capsys, name, override)
    assert code == 1 and problem in result["barriers"][0]["problem"]


def test_bad_input_exits_2_without_a_traceback(capsys):
    assert main(["check", "pendulem"]) == 2
    assert "did you mean 'pendulum'" in capsys.readouterr().err


def test_a_plant_that_must_balance_is_checked_under_the_braking_certificate(capsys):
    code, result = check(capsys, "quadrotor")
    assert code == 0 and result["risk_per_hour"] is None and result["lemma_1_samples"] > 1000
    assert all(each["certificate"] == "braking" and 0 < each["distance"] < 0.3 for each in result["barriers"])


@pytest.mark.parametrize(
    ("name", "overrides", "problem"),
    [
        ("quadrotor", ["plant.command_limits.thrust=[0, 4.5]"], "Raise plant.command_limits"),
        ("cart_pole_rail", [*POLE, "barriers.lean.min=0.1"], "no state of rest"),
        ("cart_pole_rail", [*POLE, "simulator.noise={angular_velocity: 0.2}"], "even at rest"),
    ],
)
def test_where_neither_certificate_can_hold_the_limits_it_says_why(capsys, name, overrides, problem):
    code, result = check(capsys, name, *overrides)
    assert code == 1 and any(problem in (each["problem"] or "") for each in result["barriers"])
