"""Messages as a bag holds them, which needs no ROS. The node tests cover rclpy's."""

import math
from types import SimpleNamespace as Fields

import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.filter.decision import Status
from safelin_ros.learning.estimator import Transition
from safelin_ros.messages.ball import Balls
from safelin_ros.messages.command import command_format
from safelin_ros.messages.fields import read_stamp, write_time
from safelin_ros.messages.frames import StaticFrames
from safelin_ros.messages.numbers import Tick, Ticks, Transitions
from safelin_ros.messages.state import state_format
from safelin_ros.scenario import Scenario


def vector(x=0.0, y=0.0, z=0.0, **more):
    return Fields(x=x, y=y, z=z, **more)


def twist():
    return Fields(linear=vector(), angular=vector())


def odometry():
    pose = Fields(position=vector(), orientation=vector(w=1.0))
    return Fields(pose=Fields(pose=pose), twist=Fields(twist=twist()))


def joint_state(name=(), position=(), velocity=()):
    header = Fields(stamp=Fields(sec=0, nanosec=0))
    return Fields(header=header, name=list(name), position=np.array(position), velocity=np.array(velocity))


def transform(parent, child, shift=(0, 0, 0), turn=(0, 0, 0, 1)):
    motion = Fields(translation=vector(*shift), rotation=vector(*turn[:3], w=turn[3]))
    return Fields(header=Fields(frame_id=parent), child_frame_id=child, transform=motion)


@pytest.mark.parametrize("name", ["pendulum", "cart_pole_rail", "arm", "point_mass", "diff_drive"])
def test_state_and_command_come_back_as_written(name):
    overrides = ["barriers={joints: {type: joint_limits}}"] if name == "arm" else []  # needs no Pinocchio
    plant = Scenario.load(name, overrides).plant
    (state,), (command,) = plant.sample(np.random.default_rng(0), 1)
    message = odometry() if plant.mobile else joint_state()
    state_format(plant).write(message, state)
    assert state_format(plant).read(message) == pytest.approx(state)
    for kind, message in [("Twist", twist()), ("TwistStamped", Fields(twist=twist()))]:
        command_format(plant, kind).write(message, command)
        assert command_format(plant, kind).read(message) == command.tolist()


def test_joints_are_found_by_name_and_missing_values_are_nan():
    states = state_format(Scenario.load("cart_pole_rail").plant)
    assert states.read(joint_state(["x", "pole", "cart"], [9, 2, 1], [9, 4, 3])).tolist() == [1, 2, 3, 4]
    assert np.isnan(states.read(joint_state(["cart", "pole"], [1, 2]))).tolist() == [False, False, True, True]
    assert np.isnan(states.read(joint_state(["pole"], [2], [4]))).tolist() == [True, False, True, False]
    assert not states.concerns(joint_state(["finger"], [0], [0]))


def test_odometry_twist_is_turned_out_of_the_child_frame():
    message = odometry()
    message.pose.pose.orientation = vector(z=math.sqrt(0.5), w=math.sqrt(0.5))
    message.twist.twist.linear.x = 2.0
    assert state_format(Scenario.load("point_mass").plant).read(message) == pytest.approx([0, 0, 0, 2])


def test_mount_follows_a_chain_of_frames_and_notices_an_inverted_lidar():
    frames, half = StaticFrames(), math.sqrt(0.5)
    frames.add(
        [transform("footprint", "base", (0, 0, 0.1)), transform("base", "shell", turn=(0, 0, half, half))]
    )
    assert frames.mount("footprint", "lidar") is None
    frames.add([transform("shell", "/lidar", (0.2, 0, 0.3), turn=(1, 0, 0, 0))])
    assert frames.mount("footprint", "lidar")[:5] == pytest.approx((0, 0.2, math.pi / 2, True, 0.4))
    frames.add([transform("base_footprint", "footprint", (0, 0, 0.05))])
    assert frames.mount("base", "lidar").z == pytest.approx(0.45)
    assert frames.mount("base", "/base") == pytest.approx((0, 0, 0, False, 0.15, 0, 0, True))
    frames.add([transform("a", "b"), transform("b", "a")])
    assert frames.mount("footprint", "a") is None


def test_stamp_keeps_nanoseconds_in_range():
    message = joint_state()
    write_time(message.header.stamp, 2 - 1e-12)
    assert message.header.stamp.nanosec < 10**9 and read_stamp(message) == pytest.approx(2)


def test_tick_and_transition_come_back_and_other_names_are_refused():
    plant, message = Scenario.load("pendulum").plant, joint_state()
    ticks, state, command = Ticks(plant, ["a", "b"]), np.array([0.1, 0.2]), np.array([3.0])
    values, margins = {"a": 0.9, "b": 0.4}, {"a": 0.01, "b": 0.02}
    ticks.write(message, Tick(5.0, state, values, [4.0], command, Status.CORRECTED, True, 1e-4, margins, 0.3))
    assert list(message.position[:8]) == [1, 1, 1e-4, 0.3, 0.4, 0.02, 4, 3]
    tick = ticks.read(message)
    assert (tick.time, tick.clearances, tick.margins, tick.status) == (5.0, values, margins, Status.CORRECTED)
    assert (tick.state.tolist(), tick.nominal, tick.command.tolist()) == ([0.1, 0.2], [4.0], [3.0])
    with pytest.raises(InputError, match="names"):
        Transitions(plant).read(message)
    message = joint_state()
    Transitions(plant).write(message, 5.0, 7, Transition(state, command, 2 * state, 3))
    sequence, (_, acting, after, epoch) = Transitions(plant).read(message)
    assert (sequence, acting.tolist(), after.tolist(), epoch) == (7, [3.0], [0.2, 0.4], 3)


def test_ball_comes_back_only_for_its_own_model():
    scenario, message = Scenario.load("pendulum"), Fields(layout=Fields())
    ball = scenario.simulated_ball()
    Balls(scenario.dynamics).write(message, ball, Fields)
    read = Balls(scenario.dynamics).read(message)
    assert read.age == ball.age == tuple(message.data[:2])
    assert np.array_equal(read.current.root, ball.current.root)
    with pytest.raises(InputError, match="one scenario"):
        Balls(Scenario.load("pendulum", ["plant.dt=0.01"]).dynamics).read(message)
