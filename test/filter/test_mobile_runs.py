"""A differential drive in closed loop, judged on the simulator's true geometry."""

import numpy as np
import pytest

from safelin_ros.filter.in_process import InProcessEstimator
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

NO_MODEL = "simulator.initial_samples=0"
FIRST_ORDER = "simulator.drive={}", "simulator.faults={}"  # a plain lag, with no ramp or delay
POOR_LIDAR = "simulator.world.lidar={noise: 0.01, dropout_rate: 0.2, nan_rate: 0.1, zeros: true, rate: 5}"
ROOM = [
    [-1, -1.2, 2.5, -1.2],
    [2.5, -1.2, 2.5, 1.2],
    [2.5, 1.2, -1, 1.2],
    [-1, 1.2, -1, -1.2],
    [1.8, 1.2, 1.8, 0.3],
]
DOORWAY = [[2, -3, 2, -0.35], [2, 0.35, 2, 3], [2, 0.35, 2.15, 0.35], [2, -0.35, 2.15, -0.35], [8, -3, 8, 3]]
with_and_without_model = pytest.mark.parametrize("model", ["simulator.initial_samples=2000", NO_MODEL])


def loop(walls, *overrides, lag=0.4, **options):
    world = (f"simulator.world.walls={walls}", "simulator.world.circles=[]")
    return Loop(
        Scenario.load("diff_drive", [*world, f"simulator.parameters.response_time={lag}", *overrides]),
        **options,
    )


def wall(x):
    return [[x, -9, x, 9]]


def drive(robot, linear, angular=0.0, seconds=6.0):
    return robot.run(lambda time, state: np.array([linear, angular]), seconds, detail=False)


def hunt(robot, seconds):
    """Flat out at whatever is nearest ahead."""
    bearings = np.linspace(-1.5, 1.5, 31)

    def act(time, state):
        return [0.8, 3 * bearings[robot.simulator.world.cast(*state[:2], state[2] + bearings).argmin()]]

    return robot.run(act, seconds, detail=False)


def stopped_short(record):
    return record.closest["lidar"] > 0 and record.clearances["lidar"][-1] < 0.3 and record.states[-1, 3] < 0.1


def test_the_shipped_scenario_stops_at_the_obstacle_that_it_hits_unfiltered():
    scenario = Scenario.load("diff_drive")
    assert stopped_short(record := Loop(scenario).run(detail=False))
    assert "change" not in [event.kind for event in record.events]
    assert Loop(scenario, baseline="unfiltered").run(detail=False).crossed


def test_the_template_loads_and_waits_for_the_lidars_pose():
    scenario = Scenario.load("diff_drive_robot")
    assert scenario.hardware
    assert scenario.barriers()[0].mount is None


@pytest.mark.parametrize("lag", [0.05, 0.4, 1.0])
@with_and_without_model
def test_flat_out_at_a_wall_it_stops_close_and_can_back_away(lag, model):
    robot = loop(wall(2), model, POOR_LIDAR, lag=lag)
    assert stopped_short(there := drive(robot, 0.8, seconds=10))
    assert drive(robot, -0.3, seconds=3).clearances["lidar"][-1] > there.clearances["lidar"][-1] + 0.2


@pytest.mark.parametrize(
    ("lag", "trouble"),
    [
        (0.05, "simulator.faults.delay=0.15"),
        (0.2, "simulator.faults={deadband: {linear: 0.08, angular: 0.2}, saturation: {linear: 0.5}}"),
        (0.4, "simulator.world.lidar={field_of_view: 3.2, range_min: 0.35, zeros: true}"),
        (
            0.4,
            "barriers.lidar={type: scan, robot_radius: 0.22,"
            " sensor_pose: [-0.1, 0.05, 1.6], sensor_inverted: true}",
        ),
        (0.4, "simulator.faults={drop_rate: 0.1, jitter: 0.05}"),
        (1.0, POOR_LIDAR),
    ],
)
@with_and_without_model
def test_hostile_commands_never_bring_it_into_contact(lag, trouble, model):
    robot = loop(ROOM, model, trouble, "policy={type: random, hold: 1.5, full_scale: true}", lag=lag, seed=1)
    runs = hunt(robot, 8), robot.run(duration=10, detail=False)
    assert 0 < min(run.closest["lidar"] for run in runs) < 0.5


def test_the_same_commands_crash_it_unfiltered():
    assert hunt(loop(ROOM, baseline="unfiltered"), 8).crossed


def test_a_quick_drive_survives_a_delay_that_its_model_knows_nothing_of():
    prompt = loop(wall(2), *FIRST_ORDER, lag=0.05).estimator.ball
    late = loop(wall(2), *FIRST_ORDER, "simulator.faults.delay=0.2", lag=0.05, ball=prompt)
    assert stopped_short(drive(late, 0.8))


def test_with_no_model_it_starts_cautiously_and_gets_bolder():
    robot, runs = loop(wall(1.2), NO_MODEL), []
    for _ in range(2):
        robot.reset()
        runs.append(drive(robot, 0.8, seconds=1.5))
        for turn in (1.5, -1.5) * 3:
            drive(robot, 0.2 * turn, turn, seconds=0.6)
    assert runs[0].commands[1, 0] < 0.8 * runs[1].commands[1, 0]
    assert runs[0].states[-1, 0] < 0.9 * runs[1].states[-1, 0]


@pytest.mark.parametrize("cut_at", [0.05, 1.5])
@with_and_without_model
def test_released_after_ten_seconds_of_ignored_commands_it_still_stops(cut_at, model):
    robot = loop(wall(4), model, *FIRST_ORDER)
    drive(robot, 0.8, seconds=cut_at)
    step = robot.simulator.step
    robot.simulator.step = lambda command: step(np.zeros(2))
    assert "ignored" in [event.kind for event in drive(robot, 0.8, seconds=10).events]
    robot.simulator.step = step
    assert stopped_short(released := drive(robot, 0.8, seconds=10))
    assert released.states[:, 3].max() > 0.5


@pytest.mark.parametrize(
    ("offset", "overrides"), [(0.0, [NO_MODEL]), (0.03, []), (0.05, [NO_MODEL, "simulator.noise={}"])]
)
def test_it_passes_a_doorway_at_half_speed_or_better(offset, overrides):
    robot = loop(DOORWAY, f"simulator.initial_state={{y: {offset}}}", *overrides)
    record = robot.run(lambda time, state: [0.8, -2 * state[2]], 6, detail=False)
    x, speed = record.states[:, 0], record.states[:, 3]
    assert x[-1] > 3
    assert speed[(x > 1.3) & (x < 2.4)].min() > 0.4
    assert not record.crossed


@pytest.mark.parametrize("first", [0.0, 0.8])
@with_and_without_model
def test_noisy_odometry_at_a_steady_speed_does_not_teach_that_it_stops_at_once(first, model):
    noise = "simulator.noise={}", "simulator.faults.sensor_noise={speed: 0.005, yaw_rate: 0.01}"
    robot = loop(wall(3 + 40 * first), model, *noise, "barriers.lidar.min_returns=0", lag=1.0)
    drive(robot, first, seconds=40)
    assert 0 < drive(robot, 0.8, seconds=10).closest["lidar"] < 0.4


def test_side_on_against_a_wall_it_can_turn_away_and_leave():
    record = drive(loop([[-5, 0.24, 5, 0.24]], NO_MODEL, "simulator.noise={}"), 0.3, -0.5, seconds=4.5)
    assert record.states[-1, 1] < -0.3
    assert not record.crossed


def test_it_never_reverses_where_its_lidar_cannot_see_but_can_turn_round():
    record = drive(loop(ROOM, "simulator.world.lidar.field_of_view=4.7"), -0.3, 1.0, seconds=3)
    assert record.commands[:, 0].min() == 0
    assert record.states[-1, 2] > 2


def test_a_parked_robot_stays_parked_when_someone_walks_up_to_it():
    robot = loop(ROOM, "simulator.world.people=[{path: [[2, 0], [0, 0]]}]", NO_MODEL)
    assert not drive(robot, 0.0, seconds=4).commands.any()
    assert robot.simulator.world.gap(robot.simulator.state) < 0.25


@pytest.mark.parametrize(
    ("lag", "path"), [(0.1, [[7, 0], [0, 0]]), (0.4, [[3, 4], [3, 0], [0, 0]]), (1, [[6, 0], [0, 0]])]
)
@pytest.mark.parametrize("drives", [(), FIRST_ORDER])
def test_it_is_at_rest_before_a_walking_person_reaches_it(lag, path, drives):
    person = f"simulator.world.people=[{{path: {path}, speed: 1.2}}]"
    setup = wall(11), person, "barriers.lidar.obstacle_speed=1.2", *drives
    for robot in (loop(*setup, NO_MODEL, lag=lag), loop(*setup, lag=lag)):
        record = drive(robot, 0.8, seconds=7)
        assert robot.simulator.world.gap(robot.simulator.state) < 0.25
        assert not record.crossed
    assert record.states[:, 3].max() > (0.25 if drives else 0.15)  # with a model; a ramp takes longer to stop
    assert drive(loop(wall(11), person, *drives, lag=lag), 0.8, seconds=7).crossed


@pytest.mark.parametrize("steps", [0.4, 1.0, 2.0, 4.0])
def test_odometry_faster_or_slower_than_dt_still_stops_it(steps):
    scenario = Scenario.load("diff_drive", [NO_MODEL, "safety.state_timeout=0.5"])
    core = scenario.core(scenario.ball())
    simulator = loop(wall(3), NO_MODEL, "plant.dt=0.01", "simulator.sensor.stamp_jitter=0").simulator
    estimator, gaps = InProcessEstimator(core), []
    for step in range(1000):
        command = None
        if step % round(5 * steps) == 0:
            core.on_nominal(simulator.time, [0.8, 0.0])
            decision = core.on_state(simulator.time, simulator.time, simulator.measure())
            command = decision and decision.command
            estimator.learn()
        if sweep := simulator.readings()[0]:
            core.on_scan(simulator.time, sweep)
        simulator.step(command)
        gaps.append(simulator.clearances()["lidar"])
    assert 0 < min(gaps) < 0.3 * max(1, steps / 2)  # each command stands longer, so the margin is wider


@with_and_without_model
def test_circles_a_polygon_and_bounds_hold_it_too(model):
    barriers = (
        "barriers={post: {type: circles, circles: [[1.2, 0.1, 0.3]], robot_radius: 0.22},"
        " fence: {type: polygon, vertices: [[-1, -1.5], [2.5, -1.5], [2.5, 1.5], [-1, 1.5]],"
        " robot_radius: 0.22},"
        " speed: {type: bounds, state: speed, max: 0.6}, lane: {type: bounds, state: y, max: 0.8}}"
    )
    for seed in range(3):
        setup = (ROOM, model, barriers, "policy={type: random, hold: 2}")
        assert not loop(*setup, seed=seed).run(duration=20, detail=False).crossed
        assert loop(*setup, seed=seed, baseline="unfiltered").run(duration=20, detail=False).crossed
