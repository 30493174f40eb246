"""Whole stacks under `safelin up`, seen from outside."""

import json
import signal
import time

import numpy as np
import psutil
import pytest
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from safelin_ros.learning.model_file import save_model
from safelin_ros.messages.ball import Balls
from safelin_ros.messages.fields import read_stamp, write_time
from safelin_ros.recording.rebuild import read_recording
from safelin_ros.ros import qos
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

PATIENT = ("--set", "safety.state_timeout=1", "--set", "ros.watchdog_timeout=1")


def nodes_of(up):
    return {child.cmdline()[2].rpartition(".")[2]: child for child in psutil.Process(up.pid).children()}


def test_outside_subscriber_sees_the_pendulum_held_inside_its_limit(ros):
    scenario = Scenario.load("pendulum")
    states = ros.record(JointState, "state", lambda each: (read_stamp(each), each.position[0]))
    commands = ros.record(Float64MultiArray, "command")
    balls = ros.record(
        Balls.type, "ball", lambda each: (time.monotonic(), Balls(scenario.dynamics).read(each)), qos.LATCHED
    )
    up = ros.up("pendulum", "--duration", 4, "--json", *PATIENT, ROS_AUTOMATIC_DISCOVERY_RANGE=None)
    ros.wait(lambda: states)
    nodes = nodes_of(up)
    assert len(nodes) == 6
    assert {each.environ()["ROS_AUTOMATIC_DISCOVERY_RANGE"] for each in nodes.values()} == {"LOCALHOST"}
    assert ros.finish(up) == 0 and ros.gone(nodes.values())
    assert json.loads(up.output.read_text())

    stamps, angles = np.transpose(states)
    assert np.median(np.diff(stamps)) == pytest.approx(0.02, rel=1e-3)
    assert len(states) > 150 and len(commands) > 0.8 * len(states)
    assert np.median(np.diff([when for when, _ in balls])) == pytest.approx(0.1, rel=0.2)
    assert len({ball.current.weights.tobytes() for _, ball in balls}) > 20
    assert angles.max() < 1.0 and angles[-50:].min() > 0.8
    for baseline in ("unfiltered", "unlearned"):
        assert Loop(scenario, baseline=baseline).run(duration=4, detail=False).crossed


def test_a_lockstep_run_publishes_the_clock(ros):
    clock = ros.record("rosgraph_msgs/msg/Clock", "/clock")
    up = ros.up("pendulum", "--set", "simulator.lockstep=true")
    ros.wait(lambda: len(clock) > 100)
    up.send_signal(signal.SIGINT)
    ros.finish(up)
    assert clock[-1].clock.sec + 1e-9 * clock[-1].clock.nanosec > 1.9


@pytest.mark.parametrize(("name", "faults"), [("pendulum", "{drop_rate: 0.05}"), ("diff_drive", "{}")])
def test_two_lockstep_runs_with_one_seed_are_identical(ros, name, faults):
    overrides = ["simulator.lockstep=true", f"simulator.faults={faults}"]
    scenario, runs = Scenario.load(name, overrides), []
    settings = [part for each in overrides for part in ("--set", each)]
    steps = round(3 / scenario.plant.dt)
    for run in range(2 if name == "pendulum" else 1):
        out = ros.folder / f"run{run}"
        assert ros.finish(ros.up(name, "--duration", 3, "--seed", 3, "--out", out, *settings)) == 0
        runs.append(read_recording(out / "bag").record.states)
    assert len(runs[0]) == steps
    assert np.array_equal(runs[0], runs[-1])
    # A scan travels in single precision.
    assert runs[0] == pytest.approx(
        Loop(scenario, 3).run(duration=3).states, abs=1e-6 if name == "pendulum" else 1e-2
    )


def test_dead_node_ends_the_others_with_the_robot_stopped(ros):
    robot = ros.robot("pendulum")
    up = ros.up("pendulum", "--without", "simulator,estimator", "--model", ros.model("pendulum"), *PATIENT)
    ros.says("watching the filter")
    ros.wait(lambda: robot.state[0] > 0.3 and not robot.stopped)
    nodes = nodes_of(up)
    nodes["safety_filter"].kill()
    assert ros.finish(up) == 3 and ros.gone(nodes.values())
    assert "safety_filter was killed by SIGKILL" in up.errors.read_text()
    assert robot.stopped


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_node_outlives_up(ros, number):
    ticks = ros.ticks(Scenario.load("pendulum"))
    up = ros.up("pendulum", "--without", "estimator,watchdog", *PATIENT, TMPDIR=str(ros.folder))
    ros.wait(lambda: ticks and ticks[-1].state[0] > 0.7)
    if number == signal.SIGINT:
        assert ros.call("safety_filter/reset").success
        ros.wait(lambda: any(tick.state[0] < 0.1 for tick in ticks[-20:]))
        ros.more(ticks, 60)
    nodes = nodes_of(up)
    up.send_signal(number)
    ros.wait(lambda: ros.gone(nodes.values()))
    if number == signal.SIGINT:
        assert ros.finish(up) == 0 and "stopped by Ctrl-C" in up.errors.read_text()


def test_simulated_stack_refuses_to_drive_a_robot_on_its_topics(ros):
    robot = ros.robot("pendulum")
    up = ros.up("pendulum", "--without", "estimator,watchdog,policy")
    assert ros.finish(up) == 2
    assert "must not drive a robot" in up.errors.read_text() and not np.any(robot.commands)


def test_sides_started_apart_make_one_stack(ros):
    model, angles = ros.model("pendulum"), ros.record(JointState, "state", lambda each: each.position[0])
    controller = ros.up("pendulum", "--side", "controller", "--model", model, *PATIENT)
    ros.says("watching the filter")
    plant = ros.up("pendulum", "--side", "plant", "--duration", 3, *PATIENT)
    ros.wait(lambda: angles and angles[-1] > 0.3)
    assert set(nodes_of(plant)) == {"plant_simulator", "recorder"} and "plant_simulator" not in nodes_of(
        controller
    )
    assert (ros.finish(plant), ros.finish(controller)) == (0, 0) and 0.5 < max(angles) < 1.0


def test_gymnasium_pendulum_as_an_outside_node_is_held_within_one_radian(ros):
    gymnasium = pytest.importorskip("gymnasium")
    world = gymnasium.make("Pendulum-v1").unwrapped
    world.dt, world.max_torque, world.m, world.l = 0.02, 15.0, 1.3, 1.1
    world.reset(seed=0)

    def step(torque):
        world.step(np.array([torque]))
        return world.state.copy()

    def square(count):
        return 15.0 if count // 100 % 2 == 0 else -15.0

    rng, rows, world.state = np.random.default_rng(0), [], np.zeros(2)
    for count in range(2000):  # 40 s of driving
        state = world.state.copy()
        wanted = 0.8 * np.sin(count / 40)
        torque = float(np.clip(40 * (wanted - state[0]) - 6 * state[1] + rng.normal(0, 3), -15, 15))
        rows.append((state, [torque], step(torque)))
    scenario, model = Scenario.load("pendulum"), ros.folder / "gym.npz"
    save_model(model, scenario.dynamics, scenario.fit(*map(np.array, zip(*rows, strict=True))))
    world.state = np.zeros(2)
    assert max(abs(step(square(count))[0]) for count in range(60)) > 1.0

    states, nominals = ros.publisher(JointState, "state"), ros.publisher(Float64MultiArray, "nominal_command")
    world.state, angles, ticks, stamps = np.zeros(2), [], ros.ticks(scenario), [1.0]

    def play():
        """Gymnasium's time passes only in `step`, so it waits for the answer to each state."""
        if angles or any(tick.status != "stopped" for tick in ticks[-5:]):
            answers = [tick for tick in ticks[-50:] if abs(tick.time - stamps[-1]) < 1e-6]
            if not answers:
                return
            angles.append(step(answers[0].command[0])[0])
        stamps.append(stamps[-1] + 0.02)
        nominals.publish(Float64MultiArray(data=[square(len(angles))]))
        message = JointState(
            name=["pendulum"], position=[float(world.state[0])], velocity=[float(world.state[1])]
        )
        write_time(message.header.stamp, stamps[-1])
        states.publish(message)

    ros.node.create_timer(0.02, play)
    ros.up("pendulum", "--without", "simulator,policy", "--model", model, *PATIENT)
    # On a loaded machine the states stall, which may widen the margins for a swing.
    ros.wait(lambda: len(angles) > 320 and (min(max(angles), -min(angles)) > 0.9 or len(angles) > 1200))
    assert 0.9 < max(angles) < 1.0 and -1.0 < min(angles) < -0.9


def test_up_reads_robot_description_in_its_namespace(ros):
    description = ros.publisher("std_msgs/msg/String", "/left/robot_description", qos.LATCHED)
    description.publish(description.msg_type(data=(Scenario.load("arm").directory / "arm.urdf").read_text()))
    options = ["--namespace", "left", "--without", "estimator", "--set", "simulator.lockstep=true"]
    up = ros.up("arm", "--set", "plant.urdf=robot_description", "--duration", 1, "--json", *options)
    assert ros.finish(up) == 0 and json.loads(up.output.read_text())["final_state"]["shoulder"] > 0.1


def test_a_plant_that_must_balance_is_held_over_dds(ros):
    up = ros.up("quadrotor", "--duration", "3", "--json", "--set", "simulator.lockstep=true")
    assert ros.finish(up) == 0
