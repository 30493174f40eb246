from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from safelin_ros import SafetyLayer, Status
from safelin_ros.scenario import Scenario

FENCE = (
    "barriers={fence: {type: bounds, state: x, max: 1.0}, pillar: {type: circles, circles: [[0, 2, 0.5]]}}"
)


@cache
def parts(name, overrides):
    scenario = Scenario.load(name, overrides)
    return scenario, scenario.simulated_ball()


def layer(name="pendulum", *overrides):
    return SafetyLayer(*parts(name, overrides))


def worst_slack(safety, command):
    """In the situation of the layer's last step."""
    certificate = safety.core.certificate
    situation = certificate._situation
    if situation is None:
        return np.ones(1)
    return certificate.slack(situation, np.atleast_2d(np.array(command, float))).min(axis=1)


def test_a_safe_command_comes_out_bit_for_bit():
    decision = layer().step([0.0, 0.0], [0.1 + 0.2])
    assert (decision.status, decision.command.tolist(), decision.promised) == ("passed", [0.1 + 0.2], True)


@pytest.mark.parametrize("name", ["pendulum", "point_mass", "cart_pole_rail"])
def test_a_correction_is_the_nearest_command_that_meets_the_condition(name):
    safety, rng, corrected = layer(name), np.random.default_rng(0), 0
    plant = safety.plant
    for state, nominal in zip(*plant.sample(rng, 250), strict=True):
        state[len(state) // 2 :] *= 0.5
        state[0] *= 1 if plant.mobile else 0.3
        decision = safety.step(state, nominal)
        others = plant.sample(rng, 2000)[1]
        safe = others[worst_slack(safety, others) > 0]
        if decision.status is Status.CORRECTED and "held back" in decision.reason:
            corrected += 1
            distances = np.linalg.norm(
                (np.vstack([decision.command, safe]) - nominal) / plant.command_scale, axis=1
            )
            assert worst_slack(safety, decision.command) >= 0
            assert distances[0] <= distances.min() + 0.01
        elif decision.status is Status.INFEASIBLE:
            assert len(safe) <= 2
    assert corrected > 15


NUMBERS = st.one_of(st.floats(-6, 6), st.floats(), st.sampled_from([1e8, -1e300, 0.0]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "scenario",
    [
        ("pendulum",),
        ("pendulum", "safety.rule=paper"),
        ("point_mass",),
        ("cart_pole_rail",),
        ("diff_drive", FENCE),
    ],
)
@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_any_input_gives_a_limited_command_a_true_status_and_no_harm(scenario, data):
    safety = layer(*scenario)
    plant = safety.plant
    n, m = len(plant.states), len(plant.commands)
    state, after = (data.draw(st.lists(NUMBERS, min_size=n, max_size=n)) for _ in range(2))
    nominal = data.draw(st.lists(NUMBERS, min_size=m, max_size=m) | st.lists(NUMBERS, max_size=3))
    decision = safety.step(state, nominal)
    assert (plant.command_low <= decision.command).all() and (decision.command <= plant.command_high).all()
    assert (decision.status is Status.PASSED) == (
        decision.command.tolist() == nominal
    ) or not decision.promised
    if decision.status is Status.STOPPED:
        assert not np.abs(state).max() < 1e8
    elif "retreating" not in decision.reason:
        assert (worst_slack(safety, decision.command) >= -1e-7) == (
            decision.status is not Status.INFEASIBLE
        ) or (abs(worst_slack(safety, decision.command)) < 1e-7)
    clean = np.zeros(n), plant.command_high
    safety.observe(state, decision.command, np.add(after, 50.0))
    recovered = safety.step(*clean)

    def goes_on_like(other):
        expected, close = other.step(*clean), 0.01 * plant.command_scale.max()
        return (
            recovered.status == expected.status and np.abs(recovered.command - expected.command).max() < close
        )

    if not goes_on_like(layer(*scenario)):  # the command itself may matter: a base that reverses is held back
        only_sent = layer(*scenario)
        only_sent.observe(clean[0], decision.command, None)
        assert goes_on_like(only_sent)


def test_two_wild_speeds_in_a_row_do_not_outlast_the_next_sound_reading():
    safety, wild = layer("diff_drive", FENCE), [0.0, 0.0, 0.0, 20.0, 0.0]
    safety.observe(wild, safety.step(wild, None).command, np.full(5, 50.0))
    assert safety.step(np.zeros(5), [0.3, 0.0]).status is Status.PASSED


@pytest.mark.parametrize("nominal", [None, [np.nan], [1.0, 2.0], "fast"])
def test_an_unusable_nominal_is_never_reported_as_passed_and_filtering_goes_on(nominal):
    safety = layer()
    assert safety.step([0.0, 0.0], nominal).status is Status.CORRECTED
    assert safety.step([0.85, 0.0], nominal).command[0] < -4


def test_when_nothing_can_brake_it_brakes_fully_and_names_the_barrier():
    decision = layer().step([0.95, 3.5], [15.0])
    assert (decision.status, decision.barrier, decision.promised) == (Status.INFEASIBLE, "swing", False)
    assert decision.command[0] == pytest.approx(-15, abs=0.02)


def test_outside_the_safe_set_it_steers_back_and_passes_a_retreat():
    safety = layer("point_mass", FENCE)
    assert safety.step([1.3, 0, 0, 0], [1.0, 0]).command[0] < -1
    assert safety.step([1.3, 0, -0.05, 0], [-1.0, 0]).status is Status.PASSED


def test_a_parked_robot_does_not_back_away_by_itself():
    safety = layer("diff_drive", FENCE)
    for nominal in ([0.0, 0.0], None):
        assert safety.step([1.05, 0, 0, 0, 0], nominal).command.tolist() == [0, 0]
    assert safety.step([1.05, 0, 0, 0, 0], [0.5, 0]).command[0] == 0
    assert safety.step([1.05, 0, 0, 0, 0], [-0.1, 0]).status is Status.PASSED


def test_rate_limits_bind_corrections_and_the_stop_ramp_alike():
    safety = layer("pendulum", "plant.command_rate_limits.torque=200")
    inputs = [([-0.5, 0.0], [15.0])] * 3 + [([0.95, 3.0], [15.0])] * 8 + [([np.nan, 0.0], [0.0])] * 5
    commands = np.array([0.0, *(safety.step(*each).command[0] for each in inputs)])
    assert np.abs(np.diff(commands)).max() == pytest.approx(4.0)
    assert commands.min() == pytest.approx(-15, abs=0.02) and commands[-1] == 0
