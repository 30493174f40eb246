"""Bodies that are not round, with two lidars and no model. benchmarks/footprints.py has the statistics."""

import numpy as np
import pytest

from benchmarks.bases import Base, at_wall, hostile, through_door
from benchmarks.footprints import KINDS, RIVALS, along_corridor, beside_wall, met_by_walker
from safelin_ros.fitting.fit import fit_logs
from safelin_ros.recording.logs.log import Log
from safelin_ros.runs.loop import Loop


def late(kind="diff_drive"):
    return Base(up=1.2, down=1.2, lag=0.1, delay=0.1, noise=0.01, kind=kind)


@pytest.mark.parametrize("kind", KINDS)
def test_it_takes_a_door_that_its_circle_does_not_fit_and_hostile_commands_touch_nothing(kind):
    (seconds, gap), free = (through_door(late(kind), baseline=each) for each in (None, "unfiltered"))
    assert gap > 0 and seconds < 1.25 * free[0]
    assert 0 < hostile(late(kind), 1, 10).closest["lidar"] < 0.5
    assert hostile(late(kind), 1, 10, "unfiltered").crossed


@pytest.mark.parametrize(("kind", "command"), [("diff_drive", [0, 1.5]), ("omni", [0, 0.5, 0])])
def test_turning_on_the_spot_or_moving_sideways_it_stops_just_short_of_a_wall(kind, command):
    record = beside_wall(late(kind), command)
    assert 0 < record.closest["lidar"] <= record.clearances["lidar"][-1] < 0.15
    assert beside_wall(late(kind), command, baseline="unfiltered").crossed


@pytest.mark.parametrize("kind", ["diff_drive", "ackermann"])
def test_it_is_slowed_along_the_commanded_arc_and_never_reverses(kind):
    record = beside_wall(Base(9.0, 9.0, delay=0.1, kind=kind), [1.0, 0.5])  # slow ramps would bend the arc
    assert 0 < record.closest["lidar"] < 0.2 and record.commands[:, 0].min() >= 0
    assert np.abs(np.hypot(record.states[:, 0], record.states[:, 1] - 2) - 2).max() < 0.05


def test_walls_are_not_taken_for_people_and_a_walker_finds_the_robot_at_rest():
    guarded, free = (along_corridor(late(), baseline=each)[0].simulator.time for each in (None, "unfiltered"))
    assert guarded < 1.15 * free
    assert met_by_walker(late()) < 0.05 < met_by_walker(late(), baseline="unfiltered")


def test_on_a_slippery_floor_it_goes_by_its_scans_and_blames_no_lidar():
    record = at_wall(RIVALS["Slippery"], distance=3.0)
    assert 0 < record.closest["lidar"] < 0.2
    assert not [each for each in hostile(RIVALS["Slippery"], 2, 8).events[1:] if each.kind == "stopped"]


def test_the_baseline_stops_a_quick_base_and_not_a_heavy_one():
    assert 0 < at_wall(RIVALS["Quick"], baseline=1.2).closest["lidar"] < 0.15
    assert at_wall(RIVALS["Heavy"], baseline=1.2).crossed


def test_a_mast_in_view_is_an_obstacle_unless_it_is_ignored():
    def travel(**options):
        loop = Loop(late().scenario([[5, -5, 5, 5]], [[0.52, 0.0, 0.02]], **options))
        return loop.run(lambda time, state: [0.05, 0.0], 1.0, detail=False).states[-1, 0]

    assert travel() < 0.01 < travel(ignore=[[[0.45, -0.1], [0.65, -0.1], [0.65, 0.1], [0.45, 0.1]]])


@pytest.mark.parametrize("kind", ["omni", "ackermann"])
def test_a_fit_finds_the_ramp_and_the_delay(kind):
    scenario, rng = late(kind).scenario([]), np.random.default_rng(0)
    robot, rows = scenario.simulator(), []
    for step in range(600):
        if step % 40 == 0:
            command = np.array(scenario.plant.sample(rng, 1)[1][0])
        rows.append([robot.time, *robot.measure(), *command])
        robot.step(command)
    times, states, commands = np.hsplit(np.array(rows), [1, 1 + len(robot.state)])
    for drive in fit_logs(scenario, [Log("", "", times[:, 0], states, times[:, 0], commands)]).drives[:-1]:
        assert 0.8 < drive.deceleration < 1.8 and 0.03 < drive.delay < 0.2
