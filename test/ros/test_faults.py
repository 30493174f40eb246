"""The fault table on real DDS, for a joint plant and a mobile one, each taken to be hardware."""

import copy
import math
import signal
import time

import numpy as np
import pytest
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from safelin_ros.filter.decision import Status
from safelin_ros.messages.ball import Balls
from safelin_ros.messages.numbers import Transitions
from safelin_ros.ros import qos

both = pytest.mark.parametrize("name", ["arm", "diff_drive"])


def spoil(message):
    if hasattr(message, "pose"):
        message.twist.twist.linear.x = math.nan
    else:
        message.velocity[0] = math.nan


@both
def test_unusable_nominal_commands_become_the_stop_command_and_never_pass(ros, name):
    rig = ros.rig(name)
    wrong_size = [] if rig.plant.mobile else [[0.05]]
    for nominal in [None, [math.nan] * len(rig.gentle), *wrong_size]:
        rig.robot.nominal = nominal
        rig.next(lambda tick: math.isnan(tick.nominal[0]) and not tick.command.any())
        ticks = ros.more(rig.ticks, 5)
        assert all(tick.status is Status.CORRECTED and not tick.command.any() for tick in ticks)
        rig.robot.nominal = rig.gentle
        rig.moves()
    assert rig.next(lambda tick: tick.status is Status.PASSED).command.tolist() == rig.gentle
    assert rig.gentle in ros.more(rig.robot.commands, 5)


@both
def test_stale_or_broken_states_stop_the_robot(ros, name):
    rig = ros.rig(name)
    rig.robot.sends_states = False
    rig.stops()
    assert "no new state" in ros.says("stopped").message
    assert all(not any(command) for command in ros.more(rig.robot.commands, 5))  # on the timer alone
    assert not ros.call("safety_filter/resume").success
    rig.robot.sends_states = True
    rig.recovers()

    def lose_a_joint(message):
        message.name = ["wheel", *message.name[1:]]

    for edit in [spoil] if rig.plant.mobile else [spoil, lose_a_joint]:
        rig.robot.edit = edit
        rig.stops()
        ros.says("NaN")
        rig.robot.edit = lambda message: None
        rig.recovers()
    assert rig.kept_its_rate_limits()


def test_stale_or_blinded_lidar_stops_the_robot_until_it_sees_again(ros):
    rig = ros.rig("diff_drive")
    rig.robot.sends_scans = False
    rig.stops()
    ros.says("no scan for")
    rig.robot.sends_scans = True
    rig.moves()
    rig.robot.edit_scan = lambda sweep: sweep._replace(ranges=np.full_like(sweep.ranges, np.nan))
    rig.stops()
    del rig.robot.edit_scan
    rig.moves()


OUTSIDE = {
    "arm": (
        ["barriers.wall={type: bounds, state: turret, max: 0.5}", "simulator.initial_state={turret: 0.8}"],
        [-0.2, 0.0, 0.0],
    ),
    "diff_drive": (
        ["barriers.wall={type: bounds, state: x, max: 0.5}", "simulator.initial_state={x: 0.8}"],
        [-0.2, 0.0],
    ),
}


@both
def test_robot_outside_its_limit_stays_parked_and_may_retreat(ros, name):
    overrides, retreat = OUTSIDE[name]
    rig = ros.rig(name, *overrides, nominal=retreat)
    assert rig.next(lambda tick: tick.command.tolist() == retreat).clearances["wall"] < 0
    for nominal in ([0.0] * len(retreat), None):
        rig.robot.nominal = nominal
        rig.next(
            lambda tick, silent=nominal is None: (
                math.isnan(tick.nominal[0]) == silent and not tick.command.any()
            )
        )
        ticks = ros.more(rig.ticks, 10)
        assert all(tick.clearances["wall"] < 0 and not tick.command.any() for tick in ticks)
    rig.robot.nominal = [-each for each in retreat]
    rig.next(lambda tick: tick.nominal[0] > 0)
    assert all(tick.command[0] <= 0 for tick in ros.more(rig.ticks, 10))


@pytest.mark.parametrize(
    ("name", "overrides", "barrier"),
    [
        ("pendulum", ["simulator.initial_state={angle: 1.3}"], "swing"),
        ("point_mass", ["plant.dt=0.02", "simulator.initial_state={vx: -2.5, x: -3}"], "speed_x"),
    ],
)
def test_impossible_condition_is_named_and_the_plant_is_steered_back(ros, name, overrides, barrier):
    overrides = [*overrides, "plant.command_limits.torque=[-9.5, 9.5]"] if name == "pendulum" else overrides
    robot = ros.robot(name, *overrides)
    robot.simulator.step = lambda command: None  # held there until the filter has spoken
    ticks = ros.ticks(robot.scenario)
    robot.edit = lambda message: jiggle(message, len(robot.states))
    ros.start("safety_filter", name, *ros.TIMEOUTS, *overrides, model=ros.model(name, *overrides))
    ros.wait(lambda: any(f"no command meets barrier '{barrier}'" in each.message for each in ros.diagnostics))
    assert ros.wait(lambda: ticks)[0].status is Status.INFEASIBLE
    assert ticks[-1].clearances[barrier] < 0
    del robot.simulator.step
    ros.wait(lambda: ticks[-1].clearances[barrier] > 0)


def jiggle(message, count):
    """Keeps a held plant's messages fresh: new stamps, and readings that are not frozen."""
    message.header.stamp.sec, message.header.stamp.nanosec = 100 + count // 50, count % 50 * 20_000_000
    if hasattr(message, "pose"):
        message.pose.pose.position.y += 1e-6 * (count % 2)


@both
def test_bad_balls_and_a_silent_estimator_leave_the_last_good_ball_in_use(ros, name):
    rig = ros.rig(name)
    scenario = rig.robot.scenario
    balls, publisher = Balls(scenario.dynamics), ros.publisher(Balls.type, "ball", qos.LATCHED)
    good = scenario.ball(rig.model)

    def send(ball, change=lambda message: None):
        message = Float64MultiArray()
        balls.write(message, ball, MultiArrayDimension)
        change(message)
        publisher.publish(message)

    def keeps_the_ball(warning):
        status = ros.says(warning)
        assert {pair.key: pair.value for pair in status.values}["ball samples"] == str(good.samples)
        rig.moves()

    keeps_the_ball("the estimator is silent")
    send(good, lambda message: message.data.__setitem__(-5, math.nan))
    keeps_the_ball("impossible values")
    send(good, lambda message: message.data.pop())
    keeps_the_ball("do not describe its data")
    send(scenario.ball())
    keeps_the_ball("older than the one in use")


@pytest.mark.parametrize(("name", "push"), [("pendulum", [15.0]), ("diff_drive", [0.8, 0.0])])
def test_estimator_killed_and_restarted_costs_no_tick_and_no_learning(ros, name, push):
    near = ["simulator.initial_state={x: 1.2}"] if name == "diff_drive" else []
    rig = ros.rig(name, *near, others=["dynamics_estimator"], nominal=push)
    balls = ros.record(Balls.type, "ball", Balls(rig.robot.scenario.dynamics).read, qos.LATCHED)
    fitted = rig.robot.scenario.ball(rig.model).samples
    ros.wait(lambda: balls and balls[-1].samples > fitted + 20)
    # It waits for each tick, so that a state without one could only end in a timeout.
    rig.robot.ready = lambda: any(abs(tick.time - rig.robot.last_stamp) < 1e-6 for tick in rig.ticks[-50:])
    first = len(rig.ticks) + 3
    rig.others[0].kill()
    ros.says("the estimator is silent")
    learned = balls[-1].samples
    ros.start("dynamics_estimator", name, *rig.overrides)  # with no model: only the filter has that ball
    ros.wait(lambda: balls[-1].samples > learned, timeout=30)
    assert balls[-1].initial.count == fitted
    ticks = rig.ticks[first:]
    assert all(tick.status is not Status.STOPPED for tick in ticks)
    assert any(tick.status is Status.CORRECTED for tick in ticks) and rig.robot.closest > 0


@both
def test_disordered_messages_glitches_and_ignored_commands_teach_nothing(ros, name):
    rig = ros.rig(name)
    plant, truth = rig.plant, rig.robot.simulator.plant
    lessons = ros.record(Transitions.type, "transition", lambda each: Transitions(plant).read(each)[1])
    ros.more(lessons, 5)
    sent, jump = [], [0]

    def disorder(message):
        sent.append(message)
        phase = len(sent) % 12
        jump[0] += {24: 500, 48: -800}.get(len(sent), 0)
        message.header.stamp.sec += jump[0]
        if phase == 9:
            message = copy.deepcopy(message)
            if plant.mobile:
                message.twist.twist.linear.x += 0.5
            else:
                message.velocity[0] += 0.5
        return {2: [], 4: [message, message], 6: [message, sent[-3:][0]]}.get(phase, [message])

    rig.robot.edit, rig.robot.edit_scan = disorder, lambda sweep: sweep._replace(stamp=sweep.stamp + jump[0])
    ros.more(sent, 60)
    rig.moves()
    assert len(lessons) > 10
    speeds = rig.robot.scenario.dynamics.driven
    for state, command, after, epoch in list(lessons):
        error = plant.difference(after, truth.step(state, command))
        assert np.abs(error[speeds]).max() < 0.1 and epoch == 0

    rig.robot.edit = lambda message: setattr(message.header.stamp, "sec", message.header.stamp.sec + jump[0])
    rig.robot.obeys, rig.robot.nominal = False, [10 * each for each in rig.gentle]
    ros.says("not following its commands")
    count = len(lessons)
    ros.more(rig.ticks, 20)
    assert len(lessons) == count


@pytest.mark.parametrize(("name", "number"), [("arm", signal.SIGINT), ("diff_drive", signal.SIGTERM)])
def test_signal_leaves_the_robot_stopped(ros, name, number):
    rig = ros.rig(name, nominal=[8 * each for each in ros.GENTLE[name]])
    ros.more(rig.ticks, 5)
    rig.filter.send_signal(number)
    assert ros.finish(rig.filter) == 0
    ros.wait(lambda: rig.robot.stopped)
    assert rig.kept_its_rate_limits()


FAILING_BARRIER = """
from pathlib import Path
from safelin_ros.limits import Barrier

class Failing(Barrier):
    def value(self, state):
        if Path(__file__).with_name("fail").exists():
            raise RuntimeError("a bug in the user's barrier")
        return 100.0 - state[..., 0]
"""


@both
def test_exception_leaves_the_robot_stopped(ros, name, monkeypatch):
    (ros.folder / f"failing_{name}.py").write_text(FAILING_BARRIER)
    ros.environment["PYTHONPATH"] = f"{ros.folder}:{ros.environment.get('PYTHONPATH', '')}"
    monkeypatch.syspath_prepend(ros.folder)
    rig = ros.rig(name, f"barriers.buggy={{type: 'failing_{name}:Failing', lookahead: 0.5}}")
    rig.robot.simulator.clearances = lambda: {"unknown": math.inf}
    ros.more(rig.ticks, 2)
    (ros.folder / "fail").touch()
    assert ros.finish(rig.filter) == 1
    assert "a bug in the user's barrier" in rig.filter.errors.read_text()
    ros.processes.remove(rig.filter)
    ros.wait(lambda: rig.robot.stopped)


@both
def test_watchdog_stops_the_robot_while_the_filter_hangs_and_after_it_is_killed(ros, name):
    rig = ros.rig(name, others=["watchdog"], nominal=[6 * each for each in ros.GENTLE[name]])
    ros.says("watching the filter")
    rig.filter.send_signal(signal.SIGSTOP)
    hung = time.monotonic()
    ros.wait(lambda: rig.robot.stopped)
    # A loaded machine may be slow to wake the watchdog, or this test.
    assert 0.3 < time.monotonic() - hung < 0.6 + 4.0
    ros.says("the filter is silent")
    woken = len(rig.robot.commands)
    rig.filter.send_signal(signal.SIGCONT)
    if not rig.plant.mobile:
        rig.stops()
        # Frozen in the very act of publishing, it cannot take that one command back.
        stale = [each for each in rig.robot.commands[woken:] if any(each)]
        if stale:
            del rig.robot.commands[rig.robot.commands.index(stale[0], woken)]
    rig.recovers()
    ros.event("held up")
    ros.says("watching the filter")
    rig.moves()

    rig.filter.kill()
    ros.wait(lambda: rig.robot.stopped)
    assert all(not any(command) for command in ros.more(rig.robot.commands, 5))
    assert rig.kept_its_rate_limits(), rig.robot.commands
