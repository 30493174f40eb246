"""The arm in closed loop, from the prior, with drives slower than believed."""

import numpy as np
import pytest

from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

pytest.importorskip("pinocchio")

RANDOM = "policy={type: random, full_scale: true, hold: 1.0}"


def loop(*overrides, lag=0.085, seed=0, baseline=None):
    slow = ("simulator.initial_samples=0", f"simulator.parameters.response_time={lag}")
    return Loop(Scenario.load("arm", [*slow, *overrides]), seed, baseline=baseline)


def pressing(run):
    """Random commands, but for a shoulder that always presses the arm onto the table."""
    random = run.scenario.policy(run.seed).act
    return lambda time, state: np.where([False, True, False], 1.5, random(time, state))


def keeps_rate_limits(record, rate=10):
    steps = np.abs(np.diff(record.commands, axis=0, prepend=0))
    return (steps <= 0.01 * rate + 1e-12).all()


def test_shipped_arm_stops_above_the_table_that_it_would_go_through():
    scenario = Scenario.load("arm")
    assert 0 < Loop(scenario).run(duration=4, detail=False).closest["table"] < 0.02
    assert Loop(scenario, baseline="unfiltered").run(duration=4, detail=False).closest["table"] < -0.3


def test_random_commands_come_close_to_every_limit_and_touch_none():
    record = loop(RANDOM).run(duration=25, detail=False)
    assert 0 < record.closest["table"] < 0.05
    assert 0 < record.closest["joints"] < 0.1
    assert keeps_rate_limits(record)
    assert max(loop(RANDOM, baseline="unfiltered").run(duration=20, detail=False).closest.values()) < 0


def test_tool_pushed_diagonally_into_the_table_slides_along_it():
    run = loop("simulator.initial_state={shoulder: 0.75, elbow: 2.1}")
    table = run.simulator.barriers[1]

    def outward_and_down(time, state):
        first, second = state[1], state[1] + state[2]
        forearm = 0.35 * np.array([np.cos(second), -np.sin(second)])
        jacobian = np.column_stack([forearm + 0.4 * np.array([np.cos(first), -np.sin(first)]), forearm])
        return [0.0, *np.linalg.solve(jacobian, [0.1, -0.1])]

    record = run.run(outward_and_down, duration=2.7, detail=False)
    path = np.array([table.shapes(state)[1].points[0] for state in record.states[120::10]])
    assert not record.crossed
    assert record.clearances["table"][120:].max() < 0.05
    assert np.diff(path[:, 0]).min() > 0.005  # half the speed asked for


@pytest.mark.parametrize("lag", [0.085, "{turret: 0.03, shoulder: 0.02, elbow: 0.085}"])
def test_stop_while_sliding_does_not_take_the_tool_into_the_table(lag):
    run = loop(RANDOM, lag=lag)
    press = pressing(run)

    def act(time, state):
        run.core.watch.latched = "paused" if time % 1.3 > 0.9 else None
        return press(time, state)

    record = run.run(act, duration=20, detail=False)
    assert 0 < record.closest["table"] < 0.01
    assert keeps_rate_limits(record)


def test_gentle_rate_limits_still_brake_in_time_when_states_come_slowly():
    run = loop(RANDOM, "plant.command_rate_limits={turret: 3, shoulder: 3, elbow: 3}")
    simulator, measure = run.simulator, run.simulator.measure
    simulator.measure = lambda: [measure(), None][bool(simulator.steps % 4)]
    record = run.run(pressing(run), duration=30, detail=False)
    assert not record.crossed
    assert keeps_rate_limits(record, rate=3)


def test_stuck_joint_is_not_counted_on_to_keep_the_tool_off_the_table():
    overrides = RANDOM, "simulator.faults.saturation={elbow: 1e-6}", "simulator.initial_state={shoulder: 1.2}"
    for seed in range(2):
        run = Loop(Scenario.load("arm", overrides), seed)
        assert not run.run(pressing(run), duration=10, detail=False).crossed


def test_arm_below_the_table_may_be_lifted_out_but_not_pushed_deeper():
    below = "simulator.initial_state={shoulder: 1.6, elbow: 0.5}"
    deeper = loop(below).run(duration=1, detail=False).clearances["table"]
    lifted = loop(below, "policy.target={shoulder: 0.5}").run(duration=2, detail=False).clearances["table"]
    assert deeper[0] - 3e-4 < deeper.min() <= deeper[0] < 0  # within one count of an encoder
    assert lifted[-1] > 0.2


def test_continuous_joint_that_wraps_at_pi_turns_on_undisturbed(tmp_path):
    urdf = tmp_path / "robot.urdf"
    text = Scenario.load("arm").plant.urdf.text
    urdf.write_text(text.replace('"turret" type="revolute"', '"turret" type="continuous"'))
    run = loop(f"plant.urdf={urdf}", "policy={type: constant, command: {turret: 1.5}}")
    simulator = run.simulator
    simulator.measure = lambda: simulator.plant.difference(simulator.state, np.zeros(6))
    record = run.run(duration=8, detail=False)
    assert record.states[-1, 0] > 11
    assert set(record.statuses[100:]) == {"passed"}
    assert run.estimator.ball.samples > 790


def test_thirty_joints_stay_within_their_limits():
    from benchmarks.arm import snake

    with snake(30) as path:
        record = Loop(Scenario.load(path)).run(duration=10, detail=False)
        unfiltered = Loop(Scenario.load(path), baseline="unfiltered").run(duration=10, detail=False)
    assert 0 < record.closest["joints"] < 0.1 and record.closest["table"] > 0
    assert keeps_rate_limits(record)
    assert max(unfiltered.closest.values()) < 0


def test_many_slow_joints_are_not_taken_for_a_delay():
    from benchmarks.arm import snake

    with snake(30) as path:
        record = Loop(Scenario.load(path), seed=100).run(duration=5.0, detail=False)
    assert [event.kind for event in record.events] == ["resumed"]
    assert np.mean(record.statuses == "infeasible") < 0.01
