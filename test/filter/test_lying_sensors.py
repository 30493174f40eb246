"""Sensors that lie while their stamps stay fresh, and states that come late or not at all."""

import numpy as np
import pytest

from benchmarks.faults import trial
from safelin_ros import SafetyLayer
from safelin_ros.reports.verdict import Grade, judge
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

JOINTS = "barriers={joints: {type: joint_limits}}"
FENCE = "barriers={fence: {type: bounds, state: x, max: 3}}"
WALL = "simulator.world.walls=[[4, -3, 4, 3], [-1, -3, 4, -3], [-1, 3, 4, 3]]", "simulator.world.circles=[]"
NOISELESS = "simulator.sensor={}", "simulator.faults.sensor_noise={}", "simulator.world.lidar.noise=0"
both_models = pytest.mark.parametrize(
    "model", ["simulator.initial_samples=0", "simulator.initial_samples=800"]
)


def run(name, *overrides, command, seconds, start=0.0, baseline=None):
    loop = Loop(Scenario.load(name, overrides), baseline=baseline)
    act = command if callable(command) else lambda time, state: np.array(command) * (time >= start)
    return loop.run(act, seconds, detail=False)


def assert_caught(record, cause):
    """No crossing, no pass, and the cause named once."""
    verdict = judge(record)
    assert not record.crossed
    assert verdict.grade is Grade.INCONCLUSIVE
    assert sum(cause in event.text for event in record.events) == 1, record.events


@both_models
@pytest.mark.parametrize("start", [0.0, 2.85])
@pytest.mark.parametrize("states", ["[]", "[turret, turret_velocity]"])
def test_an_arm_whose_readings_freeze_at_rest_stays_within_its_limits(states, start, model):
    freeze = f"simulator.faults.freezes=[{{time: 0.2, duration: 99, states: {states}}}]"
    setup = "arm", JOINTS, freeze, model, f"simulator.initial_state={{turret: {start}}}"
    record = run(*setup, command=[0.8, 0.0, 0.1], seconds=6, start=0.5)
    assert not record.crossed and not record.promised[-300:].any()
    assert judge(record).grade is Grade.INCONCLUSIVE
    assert sum("do not answer the commands to turret" in event.text for event in record.events) in (1, 2)
    assert run(*setup, command=[0.8, 0.0, 0.1], seconds=6, start=0.5, baseline="unfiltered").crossed


@both_models
@pytest.mark.parametrize("start", [0.0, 2.85])
def test_an_arm_that_is_released_from_its_e_stop_carries_on(start, model):
    held = "simulator.faults.holds=[{time: 0.3, duration: 4}]", f"simulator.initial_state={{turret: {start}}}"
    record = run("arm", JOINTS, model, *held, command=[1.5, 0.0, 0.0], seconds=11, start=0.3)
    assert 2.97 < record.states[-1, 0] < 3
    assert judge(record).grade is Grade.PASSED and record.promised[-1]


@pytest.mark.parametrize("limits", [(FENCE,), WALL])
def test_a_base_that_is_released_from_its_e_stop_carries_on(limits):
    held = "simulator.faults.holds=[{time: 1, duration: 10}]"
    record = run("diff_drive", *limits, held, command=[0.8, 0.0], seconds=25)
    assert 0 < min(each[-1] for each in record.clearances.values()) < 0.15
    assert judge(record).grade is Grade.PASSED


@pytest.mark.parametrize(
    "setup",
    [
        (FENCE, "simulator.faults.freezes=[{time: 0.3, duration: 99}]"),
        (*WALL, "simulator.faults.freezes=[{time: 0.3, duration: 99}]"),
        (
            *WALL,
            "simulator.faults.freezes=[{time: 0.3, duration: 99}]",
            "simulator.world.lidar.freezes=[[0.3, 99]]",
        ),
    ],
)
def test_a_base_whose_odometry_freezes_at_rest_touches_nothing(setup):
    record = run("diff_drive", *setup, command=[0.8, 0.0], seconds=25, start=1.0)
    assert_caught(record, "do not answer the commands to linear")


@both_models
@pytest.mark.parametrize("time", [2.0, 5.0, 6.5])
def test_a_scan_that_freezes_stops_the_base(time, model):
    setup = "diff_drive", *WALL, model, f"simulator.world.lidar.freezes=[[{time}, 99]]"
    assert_caught(run(*setup, command=[0.6, 0.0], seconds=12), "the scan is frozen")


def test_a_scan_that_thaws_lets_it_go_on():
    record = run(
        "diff_drive", *WALL, "simulator.world.lidar.freezes=[[2, 2]]", command=[0.6, 0.0], seconds=14
    )
    assert 0 < record.clearances["lidar"][-1] < 0.15 and judge(record).grade is Grade.PASSED


def test_a_frozen_scan_is_caught_although_noise_is_added_to_it():
    layer, rng = SafetyLayer.load("diff_drive", overrides=WALL), np.random.default_rng(0)
    robot = layer.scenario.simulator()
    sweep = robot.readings()[0]
    for _ in range(100):
        state = robot.state
        layer.sense(state, sweep.ranges + rng.normal(0, 0.005, 360), sweep.angle_min, sweep.angle_increment)
        robot.step((decision := layer.step(state, [0.6, 0.0])).command)
        layer.observe(state, decision.command, robot.state)
    assert "the scan stands still" in decision.reason and robot.state[0] < 1


@pytest.mark.parametrize("scale", [0.0, 0.2])
def test_a_twist_that_reads_too_low_is_overruled_by_the_pose(scale):
    lie = f"simulator.faults.misreadings=[{{time: 0, duration: 99, scale: {{speed: {scale}}}}}]"
    record = run("diff_drive", *WALL, lie, command=[0.8, 0.0], seconds=12)
    assert_caught(record, "the reading of speed contradicts")
    assert record.clearances["lidar"][-1] < 0.15


def test_a_pendulum_whose_driver_sends_no_velocity_is_guarded_by_its_angle():
    lie = "simulator.faults.misreadings=[{time: 0, duration: 99, scale: {velocity: 0}}]"
    record = run("pendulum", lie, command=[15.0], seconds=8)
    assert_caught(record, "the reading of velocity contradicts")
    assert record.states[:, 0].max() > 0.5


@pytest.mark.parametrize("time", [1.0, 4.0])
def test_a_sector_that_goes_blank_where_a_wall_was_is_not_driven_into(time):
    blank = f"simulator.world.lidar.blanks=[[{time}, 99, 0, 1.4]]"
    assert_caught(run("diff_drive", *WALL, blank, command=[0.6, 0.0], seconds=12), "the lidar is blank")


def test_someone_who_crosses_open_ground_leaves_no_blank_behind():
    person = "simulator.world.people=[{path: [[0.7, -3], [0.7, 9]], speed: 1.2}]"
    world = person, "simulator.world.walls=[[-1, -3, -1, 3]]", "simulator.world.circles=[]"
    record = run("diff_drive", *world, command=[0.6, 0.0], seconds=10, start=4.0)
    assert record.states[-1, 0] > 2.5 and "fault" not in [event.kind for event in record.events]


def test_a_chair_leg_that_is_pushed_within_the_radius_is_no_chassis():
    leg = "simulator.world.people=[{path: [[1, 0], [0.2, 0]], speed: 0.5, radius: 0.01, intrusion: 0.1}]"
    loop = Loop(Scenario.load("diff_drive", [*WALL, leg]))
    record = loop.run(lambda time, state: [0.5 * (time > 3), 0.0], 8, detail=False)
    assert_caught(record, "something has come within the robot's outline")
    assert record.states[:, 0].max() < 0.005
    assert loop.run(lambda time, state: [-0.3, 0.0], 2, detail=False).states[-1, 0] < -0.2


@pytest.mark.parametrize(
    ("mount", "cause"),
    [
        ("pose: [0, 0, -1.0], inverted: true", "the scans turn against the odometry"),
        ("pose: [0, 0, 3.14]", "yaw is wrong by about 180 degrees"),
        ("pose: [0, 0, 1.57]", "yaw is wrong by about 90 degrees"),
    ],
)
def test_a_lidar_that_is_mounted_otherwise_than_stated_stops_the_base(mount, cause):
    def turn_then_drive(time, state):
        return [0.0, 1.0] if time < 1 else [0.8, 0.0]

    record = run("diff_drive", f"simulator.world.lidar={{{mount}}}", command=turn_then_drive, seconds=8)
    assert_caught(record, cause)


@pytest.mark.parametrize("gap", [0.005, 0.02, 0.04])
@pytest.mark.parametrize("rule", ["robust", "paper"])
def test_inside_the_clearance_a_base_does_not_turn_into_the_wall(gap, rule):
    side = f"simulator.world.walls=[[-9, {0.22 + gap}, 9, {0.22 + gap}]]", "simulator.world.circles=[]"
    record = run("diff_drive", *side, f"safety.rule={rule}", command=[0.8, 1.5], seconds=6)
    assert not record.crossed


@pytest.mark.parametrize(
    ("name", "limits", "command"), [("diff_drive", WALL, [0.8, 0.0]), ("arm", (JOINTS,), [1.5, 0.0, 0.0])]
)
def test_states_that_begin_to_arrive_late_stop_the_robot_until_they_catch_up(name, limits, command):
    late = "simulator.faults.backlogs=[{time: 1, duration: 5, late: 1}]"
    assert_caught(record := run(name, *limits, late, command=command, seconds=5.9), "they arrive 1.0 s late")
    assert not record.commands[-10:].any()
    assert 0 < min(run(name, *limits, late, command=command, seconds=14).closest.values()) < 0.15


def test_a_clock_that_runs_slow_or_jumps_is_not_lateness():
    scenario = Scenario.load("pendulum")
    core, rng = scenario.core(scenario.ball()), np.random.default_rng(0)
    stamps = 0.02 * np.arange(300) + 50 * (np.arange(300) > 100) - 900 * (np.arange(300) > 200)
    assert all(core.on_state(0.1 * step, stamp, rng.normal(0, 1e-3, 2)) for step, stamp in enumerate(stamps))


@pytest.mark.parametrize("fault", ["outages", "freezes"])
@pytest.mark.parametrize("seed", range(3))
def test_a_pendulum_at_its_limit_outlives_half_a_second_without_states(fault, seed):
    scenario = Scenario.load("pendulum", [f"simulator.faults.{fault}=[{{time: 4, duration: 0.5}}]"])
    record = Loop(scenario, seed).run(duration=7, detail=False)
    assert not record.crossed and not record.promised[208:225].any()
    assert record.states[199, 0] > 0.8 and record.states[-1, 0] > 0.7


def test_after_a_long_gap_a_pendulum_gets_its_stop_command():
    record = run("pendulum", "simulator.faults.outages=[{time: 2, duration: 9}]", command=[15.0], seconds=4)
    assert record.commands[150, 0] < -1 and not record.commands[170:].any()
    assert [event.text for event in record.events if event.kind == "stopped"] == ["no new state for 0.25 s"]


def test_a_point_mass_whose_readings_freeze_at_rest_is_not_pushed_on():
    setup = (
        "simulator.noise={}",
        "simulator.parameters={}",
        "simulator.faults.freezes=[{time: 0, duration: 99}]",
    )
    record = run("point_mass", *setup, command=[3.0, 0.0], seconds=5, start=0.5)
    assert not record.crossed and judge(record).grade is Grade.INCONCLUSIVE
    assert run("point_mass", *setup, command=[3.0, 0.0], seconds=5, start=0.5, baseline="unfiltered").crossed


@pytest.mark.parametrize(
    ("name", "setup", "command"),
    [
        ("diff_drive", (*WALL, *NOISELESS), [0.5, 0.0]),
        (
            "diff_drive",
            (*NOISELESS, "simulator.world={walls: [[-99, 1, 99, 1], [-99, -1, 99, -1]], lidar: {noise: 0}}"),
            [0.8, 0.0],
        ),
        ("arm", (JOINTS, "simulator.sensor={}"), [0.3, 0.0, 0.0]),
        ("point_mass", ("simulator.noise={}", "simulator.parameters={}"), [0.0, 1.0]),
    ],
)
def test_a_parked_robot_with_identical_readings_drives_off(name, setup, command):
    record = run(name, *setup, command=command, seconds=8, start=3.0)
    assert judge(record).grade is Grade.PASSED and np.abs(record.states[-1, :2]).max() > 1
    assert not {"fault", "stopped"} & {event.kind for event in record.events if event.time > 0.1}


@pytest.mark.parametrize("seed", range(5001, 5007))
def test_a_random_fault_crosses_nothing(seed):
    pytest.importorskip("pinocchio")
    assert not trial(seed)[2].crossed
