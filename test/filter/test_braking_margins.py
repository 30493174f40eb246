"""Each term of the braking margin, on one known candidate drive, against distances worked out by hand."""

import numpy as np
import pytest

from safelin_ros.estimation.command_log import Sent
from safelin_ros.estimation.drive_test import DriveTest
from safelin_ros.estimation.unanswered import Ghost
from safelin_ros.filter.certificate import Situation
from safelin_ros.filter.tubes import Boxes
from safelin_ros.learning.bank import Bank, family_of
from safelin_ros.scenario import Scenario

LIMITS = "plant.command_limits={linear: [-1, 1], angular: [-1, 1]}"
AHEAD = "barriers={wall: {type: bounds, state: x, max: 9}}"
POST = "barriers={post: {type: circles, circles: [[10, 0, 1]]}}"
HEADING = "barriers={heading: {type: bounds, state: yaw, max: 9}}"
JOINTS = "barriers={joints: {type: bounds, state: turret, max: 9}}"


def cruising(name, *overrides, command, lag, delay=0.0, top=1.0, ramp=1e-9, period=1.0, **changes):
    """The certificate, and a situation in which one drive has long followed `command`."""
    scenario = Scenario.load(name, ["simulator=null", *overrides])
    core, axes = scenario.core(scenario.ball()), len(command)
    belief, shares = core.tracker.belief, np.minimum(command / scenario.plant.command_scale, top)
    grid = belief.drives.grid._make(
        np.tile(each, (axes, *[1] * np.ndim(each)))
        for each in ([delay], [[0, top, ramp, ramp]], [[lag, 0.0]])
    )
    drives = belief.drives._replace(
        grid=grid,
        ramped=shares[:, None],
        motion=np.array([shares, 0 * shares])[..., None, None],
        chosen=np.zeros((axes, 1), int),
        counts=np.ones(axes, int),
        delays=(delay, delay),
    )
    drives = drives._replace(**{key: np.array(value) for key, value in changes.items()})
    sent = Sent(np.array([-1e18]), np.array([command], float))
    limits = scenario.plant.command_low.tolist(), scenario.plant.command_high.tolist()
    belief = belief._replace(drives=drives, period=period)
    return core.certificate, Situation(belief, sent, limits, [0.0] * axes, True)


def travel(name, *overrides, command, **drive):
    """How far the certificate allows for, from 9 away."""
    certificate, situation = cruising(name, *overrides, command=command, **drive)
    return 9 - certificate.clearance(situation, np.array([command], float), far=99.0).item()


def base_travel(*overrides, command=(1.0, 0.0), **drive):
    return travel("diff_drive", LIMITS, *overrides, command=command, lag=0.2, **drive)


@pytest.mark.parametrize("limit", [AHEAD, POST])
@pytest.mark.parametrize(
    ("drive", "expected"),
    [
        ({}, 1.1 * (0.1 + 2 * 0.2)),  # a gain of 10% on two ticks held and twice the braking distance
        ({"delay": 0.3}, 1.1 * (0.3 + 0.1 + 2 * 0.2)),
        ({"period": 3.0}, 1.1 * (0.3 + 2 * 0.2)),
        ({"slip": [0.02, 0.0]}, 0.55 + 3.5 * 0.02),
        ({"wander": [0.02, 0.0]}, 0.55 + 3.5 * 0.02),
    ],
)
def test_a_base_allows_for(limit, drive, expected):
    assert base_travel(limit, **drive) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("period", [1.0, 2.0])
def test_the_ramp_of_the_rate_limits_counts_as_braking_and_takes_one_step_a_tick(period):
    found = base_travel(AHEAD, "plant.command_rate_limits={linear: 2}", period=period)
    assert found == pytest.approx(1.1 * (0.1 * period + 2 * (0.25 * period + 0.2)), abs=5e-3)


def test_a_base_that_reverses_may_reach_the_new_speed_at_once():
    certificate, situation = cruising("diff_drive", LIMITS, AHEAD, command=(-0.5, 0.0), lag=1e-3, ramp=1.0)
    found = 9 - certificate.clearance(situation, np.array([[1.0, 0.0]]), far=99.0).item()
    assert found == pytest.approx(1.1 * (0.1 + 2 * 0.5), abs=0.01)


def test_a_turn_has_the_same_margins():
    found = base_travel(HEADING, command=(0.0, 1.0), wander=[0.0, 0.02], slip=[0.0, 0.01])
    assert found == pytest.approx(0.55 + 3.5 * 0.03, abs=2e-3)
    other_way = HEADING.replace("max: 9", "min: -9")
    assert base_travel(other_way, command=(0.0, -1.0), wander=[0.0, 0.02], slip=[0.0, 0.01]) == pytest.approx(
        found
    )


def test_a_turn_that_has_stalled_or_shares_the_wheels_top_speed_is_not_counted_on():
    def turns(**drive):
        certificate, situation = cruising("diff_drive", LIMITS, AHEAD, command=(1.0, 0.2), lag=0.2, **drive)
        return certificate.reach(situation, np.array([[1.0, 0.2]]))[:2, 0, -1, 1]

    least, most = turns()
    assert least == pytest.approx(0.9 * 0.2 * 0.3, abs=1e-3)
    assert turns(stalls=[False, True]) == pytest.approx([0, most])
    assert turns(top=0.25) == pytest.approx([least / 4, most])


def test_a_joint_brakes_at_six_tenths_of_what_it_could():
    joint = {"command": (1.0, 0.0, 0.0), "lag": 0.06}
    free = travel("arm", JOINTS, "plant.command_rate_limits={}", **joint)
    assert free == pytest.approx(1.05 * (0.05 + 0.06 / 0.6), abs=1e-3)
    ramped = travel("arm", JOINTS, **joint, wander=[0.002, 0, 0])
    assert ramped == pytest.approx(1.05 * (0.05 + 0.06 + 0.05 / 0.6) + 3.5 * 0.002 * 1.5, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "limit", "stand_off", "hold"), [("diff_drive", AHEAD, 0.01, 0.1), ("arm", JOINTS, 0.002, 0.05)]
)
def test_the_last_of_the_room_is_given_up_at_the_decay_rate_and_the_stand_off_never(
    name, limit, stand_off, hold
):
    still = np.zeros((1, 2 + (name == "arm")))
    certificate, situation = cruising(name, limit.replace("9", "0.04"), command=still[0], lag=0.05)
    expected = (0.04 - stand_off) * -np.expm1(-5 * hold)
    assert certificate.slack(situation, still).item() == pytest.approx(expected, abs=1e-6)


def test_a_path_that_goes_on_through_an_obstacle_is_worse_than_one_that_ends_in_it():
    thin = "barriers={post: {type: circles, circles: [[0.1, 0, 0.05]]}}"
    certificate, situation = cruising("diff_drive", LIMITS, thin, command=(1.0, 0.0), lag=0.2)
    assert certificate.slack(situation, np.array([[1.0, 0.0]])).item() < -1e-3


def test_a_base_that_is_pushed_faster_than_any_drive_loses_the_promise_and_is_slowed():
    scenario = Scenario.load("diff_drive", [LIMITS, AHEAD])
    core = scenario.core(scenario.ball())
    for step in range(30):
        core.on_nominal(0.05 * step, [0.0 if step < 29 else 1.0, 0.0])
        decision = core.on_state(0.05 * step, 0.05 * step, [0.03 * max(step - 10, 0), 0, 0, 0, 0])
        core.learn()
    assert not decision.promised and 0 < decision.command[0] <= 0.3


@pytest.mark.parametrize("limit", [AHEAD.replace("9", "0.5"), POST.replace("10", "1.5")])
def test_when_no_drive_can_stop_a_command_that_only_the_slowest_would_not_notice_fails(limit):
    scenario = Scenario.load("diff_drive", [LIMITS, limit])
    core = scenario.core(scenario.ball(), timeouts=False)
    core.sent(0.0, [1.0, 0.0])
    core.read(9.0, 9.0, np.array([0, 0, 0, 1.0, 0]), follows=False)
    core.tracker.trust()
    core.on_nominal(9.0, [0.7, 0.0])
    decision = core.decide(9.0)
    assert decision.status == "infeasible" and decision.command[0] < 0.05


def test_a_reading_that_may_be_frozen_is_judged_where_the_commands_led_with_that_doubt():
    certificate, situation = cruising("diff_drive", LIMITS, AHEAD, command=(0.0, 0.0), lag=0.2)
    belief = situation.belief._replace(ghost=Ghost(np.array([2.0, 0, 0, 0, 0]), np.array([0.3, 0.0])))
    found = certificate.clearance(situation._replace(belief=belief), np.zeros((1, 2)), far=99.0)
    assert found.item() == pytest.approx(9 - 2 - 0.3)


def test_a_joint_that_has_slipped_in_motion_may_be_shaken_as_far_at_rest():
    plant = Scenario.load("arm", [JOINTS]).plant
    test = DriveTest(family_of(plant), Bank.blank(plant), 0.01)
    for step in range(300):
        expected = 0.005 * (step < 100)
        test.update(
            np.full(test.kept.shape, expected), np.full(3, 1.02 * expected), 0.01, np.full(3, step < 100)
        )
    assert test.spread[0].min() > 1e-3


def test_the_width_of_an_arms_tube_comes_off_its_gap_to_the_table():
    pytest.importorskip("pinocchio")
    table, state = Scenario.load("arm").barriers()[1], np.array([0, np.pi / 2, 0, 0, 0, 0])
    gaps = [
        Boxes(state, np.zeros((4, 1, 2, 3)), np.array([0, w, 0])).clearance(table, 9.0)[0] for w in (0, 0.01)
    ]
    assert gaps[0] - gaps[1] == pytest.approx([0.004, 0.0075])
