import numpy as np
import pytest

from safelin_ros.estimation.cadence import Cadence
from safelin_ros.filter.decision import Status
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

NO_TABLE = "barriers={joints: {type: joint_limits}}"  # so that Pinocchio is not needed


def moving_arm():
    """A hardware arm's core whose command has ramped up to 0.5, and the time."""
    scenario = Scenario.load("arm", [NO_TABLE])
    core = Scenario.load("arm", [NO_TABLE, "simulator=null"]).core(scenario.simulated_ball())
    for step in range(10):
        core.on_nominal(0.01 * step, [0.5, 0, 0])
        decision = core.on_state(0.01 * step, 5 + 0.01 * step, np.zeros(6))
    assert decision.command[0] == 0.5
    return core, 0.1


def test_refused_resume_leaves_a_joint_plant_latched():
    core, now = moving_arm()
    assert core.on_timer(now + 1).status is Status.STOPPED
    assert "no new state" in core.resume(now + 1)
    assert core.on_state(now + 2, 7.0, np.zeros(6)).status is Status.STOPPED
    assert core.resume(now + 2) is None
    assert core.on_state(now + 2.01, 7.01, np.zeros(6)).status is not Status.STOPPED


def test_after_a_stall_the_ramp_goes_on_from_where_the_watchdog_took_it():
    core, now = moving_arm()
    core.stalled(now + 0.3, stopped_for=0.02)
    decision = core.on_state(now + 0.3, 5.4, np.zeros(6))
    assert decision.status is Status.STOPPED and decision.command[0] == pytest.approx(0.2)


def test_reset_on_hardware_keeps_the_rate_limit():
    core, now = moving_arm()
    core.reset()
    assert core.on_state(now, 5.1, np.zeros(6)).command[0] == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("period", "jitter", "ticks"), [(0.02, 0.008, 500), (0.002, 0.0005, 50), (0.06, 0, 500)]
)
def test_jitter_drops_no_tick_and_faster_states_are_thinned(period, jitter, ticks):
    cadence = Cadence(0.02)
    stamps = period * np.arange(500) + np.random.default_rng(0).uniform(-jitter, jitter, 500)
    count = sum(cadence.tick(stamp) is not None for stamp in stamps)
    assert count == pytest.approx(ticks, abs=0 if ticks == 500 else 5)


def test_one_long_gap_is_not_the_usual_one():
    cadence = Cadence(0.02)
    cadence.tick(1.0), cadence.tick(9.0)
    assert cadence.usual_gap == 1


def test_a_base_is_stopped_within_a_tick_of_its_scan_timeout():
    record = Loop(Scenario.load("diff_drive", ["simulator.world.lidar.outages=[[1.01, 9]]"])).run(duration=2)
    assert record.times[record.commands[:, 0] > 0].max() == pytest.approx(1.5, abs=0.051)


@pytest.mark.parametrize(("name", "push"), [("pendulum", [15.0]), ("diff_drive", [0.8, 0.0])])
def test_a_simulator_at_a_quarter_of_real_time_is_guarded_as_at_full_speed(name, push):
    scenario = Scenario.load(name)

    def final_state(slowness):
        core, robot, dt = scenario.core(scenario.simulated_ball()), scenario.simulator(), scenario.plant.dt
        for step in range(250):
            now = slowness * dt * step
            core.on_nominal(now, push)
            state = robot.measure()
            core.on_state(now, robot.stamp, state)
            core.learn()
            for sweep in filter(None, robot.readings()):
                core.on_scan(now, sweep)
            timed = [core.on_timer(now + dt * part) for part in np.arange(1.9, slowness)]
            assert step < 4 or not any(timed)
            robot.step(core.decision.command)
        return robot.state[0]

    assert final_state(4) == pytest.approx(final_state(1), rel=0.1)


def test_a_simulator_that_pauses_now_and_then_is_guarded_as_one_that_does_not():
    scenario = Scenario.load("pendulum")

    def angles(pause):
        core, robot, dt = scenario.core(scenario.simulated_ball()), scenario.simulator(), scenario.plant.dt
        now, found = 0.0, []
        for step in range(250):
            core.on_nominal(now, [15.0 if step < 100 else -15.0])
            state = robot.measure()
            command = core.on_state(now, robot.stamp, state).command
            core.learn()
            ticks = 1 + pause * (step % 25 == 24)
            for part in range(2, ticks):
                core.on_timer(now + dt * part)
            now += dt * ticks
            robot.step(command)
            found.append(robot.state[0])
        return found

    assert angles(pause=6) == pytest.approx(angles(pause=0), abs=0.01)


@pytest.mark.parametrize("leap", [500.0, -800.0])
def test_a_clock_that_leaps_is_not_taken_for_commands_that_went_unanswered(leap):
    scenario = Scenario.load("arm", ["barriers={joints: {type: joint_limits}}"])
    core, state = scenario.core(scenario.ball()), np.zeros(6)
    for step in range(60):
        core.on_nominal(0.01 * step, [0.05, 0.0, 0.0])
        decision = core.on_state(0.01 * step, 0.01 * step + leap * (step >= 30), state)
        core.learn()
        state = scenario.plant.step(state, decision.command)
    assert not core.trouble and decision.status == "passed"
    assert {event.kind for event in core.events} == {"resumed"}
