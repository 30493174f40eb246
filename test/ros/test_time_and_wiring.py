"""Clocks, the watchdog's handshake, and runs that must not pass, on real DDS."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from safelin_ros.cli.main import main
from safelin_ros.filter.decision import Status
from safelin_ros.messages.fields import read_stamp, write_time
from safelin_ros.ros import qos
from safelin_ros.runs.launch_arguments import LAUNCHER_VARIABLE
from safelin_ros.scenario import Scenario

PATIENT = ("--set", "safety.state_timeout=2", "--set", "ros.watchdog_timeout=2")
GUARDED = ("safety_filter", "watchdog")


def test_an_old_stamped_command_is_not_obeyed_and_commands_bear_the_robots_time(ros):
    rig = ros.rig("diff_drive", "ros.nominal_command_type=TwistStamped", "safety.command_timeout=3")
    stamps, robot = ros.record(TwistStamped, "cmd_vel", read_stamp), rig.robot
    assert ros.more(stamps, 3)[-1] == pytest.approx(robot.stamp, abs=2)  # its clock began at 1000 s

    robot.nominal, nominals = None, ros.publisher(TwistStamped, "cmd_vel_nominal")
    message, age = TwistStamped(), [10.0]
    message.twist.linear.x = 0.07

    def send():
        write_time(message.header.stamp, time.time() - age[0])
        nominals.publish(message)

    ros.node.create_timer(0.05, send)
    ros.says("older than safety.command_timeout")
    rig.next(lambda tick: not tick.command.any())
    assert not any(tick.command.any() for tick in ros.more(rig.ticks, 5))
    age[0] = 0.0
    rig.next(lambda tick: tick.command[0] == 0.07)


def test_the_filter_drives_only_while_a_watchdog_on_its_own_topic_has_heard_it(ros):
    overrides = *ros.TIMEOUTS, "simulator=null"
    robot, ticks = ros.robot("diff_drive"), ros.ticks(Scenario.load("diff_drive"))
    robot.nominal = [0.05, 0.0]
    ros.start("safety_filter", "diff_drive", *overrides, nodes=GUARDED)
    ros.says("waiting for the watchdog")
    astray = ros.start("watchdog", "diff_drive", *overrides, ros_arguments=["-r", "cmd_vel:=elsewhere"])
    ros.says("the watchdog has the command topic /elsewhere, but the filter has /cmd_vel")
    ros.more(ticks, 10)
    assert not np.any(robot.commands)
    astray.terminate()
    ros.finish(astray)
    watchdog = ros.start("watchdog", "diff_drive", *overrides, ros_arguments=["-p", "safety.risk:=0.1"])
    ros.wait(lambda: np.any(robot.commands))
    watchdog.kill()
    ros.says("waiting for the watchdog")
    ros.wait(lambda: robot.stopped)


def test_the_watchdog_holds_a_pendulum_up_for_a_while_before_it_sends_the_stop_command(ros):
    rig = ros.rig("pendulum", others=["watchdog"], nominal=[15.0])
    ros.says("watching the filter")
    ros.wait(lambda: rig.robot.state[0] > 0.6 and rig.robot.commands[-1][0] < -2)
    rig.filter.kill()
    ros.finish(rig.filter)
    time.sleep(0.2)
    before = len(rig.robot.commands)
    ros.wait(lambda: rig.robot.stopped)
    assert min(rig.robot.commands[before:])[0] < -2


def test_the_filter_keeps_no_lock_in_shared_memory_that_could_hold_the_watchdog_up(ros):
    rig = ros.rig("pendulum")
    assert not [each for each in psutil.Process(rig.filter.pid).memory_maps() if "/shm/fast" in each.path]
    assert "Error" not in rig.filter.output.read_text() + rig.filter.errors.read_text()


def test_a_run_in_which_another_node_published_commands_proves_nothing(ros):
    ros.publisher(Float64MultiArray, "command")
    up = ros.up("pendulum", "--without", "estimator,watchdog", "--json", *PATIENT)
    ros.event("bypasses")
    ros.more(ros.ticks(Scenario.load("pendulum")), 50)
    up.send_signal(signal.SIGINT)
    assert ros.finish(up) in (1, 3)
    assert "/outside also publishes on /command" in str(json.loads(up.output.read_text())["reasons"])


def test_a_run_whose_launcher_was_killed_proves_nothing(ros, capsys):
    ticks, out = ros.ticks(Scenario.load("diff_drive")), ros.folder / "run"
    up = ros.up(
        "diff_drive", "--without", "estimator,watchdog", "--out", out, *PATIENT, TMPDIR=str(ros.folder)
    )
    ros.wait(lambda: ticks and ticks[-1].state[0] > 0.3)
    nodes = psutil.Process(up.pid).children()
    up.kill()
    ros.wait(lambda: ros.gone(nodes))
    assert main(["report", str(out)]) == 3
    assert "launcher was killed" in capsys.readouterr().out


def test_a_simulated_stack_ends_when_a_robot_turns_up_and_answers_none_of_its_states(ros):
    ticks = ros.ticks(Scenario.load("pendulum"))
    up = ros.up("pendulum", "--without", "estimator,watchdog", *PATIENT)
    ros.wait(lambda: len(ticks) > 10)
    states, message = (
        ros.publisher(JointState, "state"),
        JointState(name=["pendulum"], position=[-0.777], velocity=[0.0]),
    )
    ros.node.create_timer(0.005, lambda: states.publish(message))
    assert ros.finish(up) == 2 and "must not drive a robot" in up.errors.read_text()
    assert all(tick.state[0] != -0.777 for tick in ticks)


def test_on_a_robot_up_restarts_a_dead_estimator_and_does_not_pass(ros):
    robot = ros.robot("diff_drive")
    up = ros.up("diff_drive", "--without", "simulator,policy,watchdog", *PATIENT)

    def estimators():
        return [each for each in psutil.Process(up.pid).children() if "nodes.dynamics" in str(each.cmdline())]

    ros.wait(lambda: robot.commands and ros.node.count_publishers("ball"))
    (first := estimators()[0]).kill()
    ros.wait(lambda: not first.is_running() and estimators())
    up.send_signal(signal.SIGINT)
    assert ros.finish(up) == 3 and "killed by SIGKILL, and was restarted" in up.errors.read_text()


def test_a_node_ends_with_the_launch_process_that_started_it(ros):
    launcher = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    ros.environment[LAUNCHER_VARIABLE] = str(launcher.pid)
    rig = ros.rig("diff_drive")
    launcher.terminate()
    launcher.communicate()
    assert ros.finish(rig.filter) == 0
    ros.wait(lambda: rig.robot.stopped)


PARAMETERS = """
/**:
  ros__parameters: {robot_name: rosie, controller_frequency: 20.0, costmap: {width: 3}, publish_tf: true}
safety_filter:
  ros__parameters:
    overrides: null
    safety: {risk: '1e-3'}
    barriers: {lane: {type: bounds, state: y, max: 0.5}}
"""


def test_other_packages_parameters_are_passed_over_and_ours_are_taken_as_ros_writes_them(ros):
    (file := ros.folder / "params.yaml").write_text(PARAMETERS)
    documents = ros.record("std_msgs/msg/String", "scenario", lambda each: json.loads(each.data), qos.LATCHED)
    ros.start("safety_filter", "diff_drive", params_file=file)
    document = ros.wait(lambda: documents)[0]
    assert (document["safety"]["risk"], document["barriers"]["lane"]["state"]) == (0.001, "y")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/**: {ros__parameters: {saftey: {risk: 0.1}}}", "did you mean 'safety'"),
        ("/**/safety_filter: {ros__parameters: {speed: 1}}", "unknown ROS parameter 'speed'"),
    ],
)
def test_a_slip_in_one_of_our_parameters_is_still_refused(ros, text, cause):
    (file := ros.folder / "params.yaml").write_text(text)
    node = ros.start("safety_filter", "diff_drive", params_file=file)
    assert ros.finish(node) == 2 and cause in node.errors.read_text()


def test_states_that_begin_to_arrive_late_stop_the_robot_until_it_is_told_that_they_are_not(ros):
    rig = ros.rig("diff_drive")
    rig.robot.sends_states = False
    rig.stops()
    time.sleep(1.0)
    rig.robot.origin -= rig.robot.stamp - rig.robot.last_stamp - rig.plant.dt  # as if none had been lost
    rig.robot.sends_states = True
    ros.says("s late")
    assert all(tick.status is Status.STOPPED for tick in ros.more(rig.ticks, 10))
    ros.call("safety_filter/resume")
    rig.moves()
