"""An outside robot on real DDS: slower than believed, with zeros and NaNs in its scans, and no model."""

import signal
import time

import numpy as np

from safelin_ros.filter.decision import Status

FLAT_OUT, DT, SCAN_TIMEOUT = [0.8, 0.0], 0.05, 0.5
ROBOT = (
    "simulator.noise={speed: 0.002, yaw_rate: 0.004}",
    "simulator.world.circles=[]",
    "simulator.world.lidar={zeros: true, dropout_rate: 0.2, nan_rate: 0.1}",
)
WALL = [2.5, -5, 2.5, 5]
DOORWAY = [[2, -3, 2, -0.35], [2, 0.35, 2, 3], [4.5, -3, 4.5, 3]]


def start(ros, walls):
    """The robot and the filter's process, once the filter ticks and the estimator is up."""
    ros.start("dynamics_estimator", "diff_drive", "simulator=null")
    process = ros.start("safety_filter", "diff_drive", "simulator=null")
    robot = ros.robot("diff_drive", *ROBOT, f"simulator.world.walls={walls}")
    robot.ticks = ros.ticks(robot.scenario)
    ros.wait(lambda: robot.commands and any(tick.status is not Status.STOPPED for tick in robot.ticks[-5:]))
    ros.wait(lambda: ros.node.count_subscribers("transition"))
    return robot, process


def stops_at_the_wall(ros, robot):
    ros.wait(lambda: robot.simulator.clearances()["lidar"] < 0.3 and robot.state[3] < 0.03)
    ros.more(robot.states, 20)
    assert robot.closest > 0


def test_flat_out_it_stops_at_the_wall_backs_away_and_stops_without_scans_and_on_sigterm(ros):
    robot, process = start(ros, [WALL])
    robot.nominal = FLAT_OUT
    stops_at_the_wall(ros, robot)
    assert max(state[3] for state in robot.states) > 0.5

    robot.nominal, there = [-0.3, 0.0], robot.state[0]
    ros.wait(lambda: robot.state[0] < there - 0.3)

    robot.sends_scans = False
    ros.says("no scan")
    last_moving = max(
        at for at, command in zip(robot.command_times, robot.commands, strict=False) if any(command)
    )
    # With room for a loaded machine. test_core.py holds the filter to the tick.
    assert last_moving - robot.last_scan_time < SCAN_TIMEOUT + 10 * DT
    assert not np.any(ros.more(robot.commands, 5))

    robot.sends_scans = True
    ros.wait(lambda: robot.state[3] < -0.2 and not robot.stopped)

    process.send_signal(signal.SIGTERM)
    assert ros.finish(process) == 0
    ros.wait(lambda: time.monotonic() - robot.command_times[-1] > 0.3)
    assert robot.stopped
    ros.wait(lambda: abs(robot.state[3]) < 0.03)


def test_released_after_ten_seconds_it_passes_a_doorway_at_half_speed_and_stops_at_the_wall(ros):
    robot, _ = start(ros, DOORWAY)
    robot.obeys, robot.nominal = False, FLAT_OUT
    ros.more(robot.states, round(10 / DT))
    assert any("not following" in status.message for status in ros.diagnostics)

    def hold_the_centre_line(_):
        robot.nominal = [0.8, -2 * robot.state[2] - 2 * robot.state[1]]

    robot.obeys, robot.edit = True, hold_the_centre_line
    ros.wait(lambda: robot.state[0] > 3)
    stops_at_the_wall(ros, robot)
    assert np.mean([state[3] for state in robot.states if 1.7 < state[0] < 2.3]) > 0.4
