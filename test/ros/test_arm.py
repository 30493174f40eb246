"""The arm over topics, beside a stand-in for a ros2_control robot."""

import random

import numpy as np
import pytest

from safelin_ros.resources import config_directory
from safelin_ros.ros import qos

pytest.importorskip("pinocchio")

PATIENT = "safety.state_timeout=5", "safety.command_timeout=5"  # a loaded machine must not stop the run


def among_others(message):
    joints = [*zip(message.name, message.position, message.velocity, strict=True)]
    joints += [("finger", 0.04, 0.0), ("left_wheel", 100.0, 5.0)]
    names, positions, velocities = zip(*random.sample(joints, len(joints)), strict=True)
    message.name, message.position, message.velocity = names, positions, velocities


def test_mujoco_arm_with_shuffled_joints_slides_on_the_table_and_keeps_its_limits(ros):
    pytest.importorskip("mujoco")
    robot = ros.robot("mujoco_arm", "simulator.initial_state={shoulder: 0.9, elbow: 1.0}")
    robot.edit, step = among_others, robot.simulator.step
    # The arm waits for each command: on a loaded machine, late ones would rightly widen the margins.
    robot.simulator.step = lambda command: command is None or step(command)
    for node in ("dynamics_estimator", "safety_filter"):
        ros.start(node, "mujoco_arm", *PATIENT)
    ros.says("learning")
    ros.wait(lambda: robot.commands)
    robot.nominal = [-0.4, 0.5, 0.0, 0.3, 2.0, 0.0, 2.0]
    joints, table = robot.simulator.barriers
    ros.wait(lambda: table.values(robot.state).min() < 0.05)
    landed = robot.state[0]
    ros.wait(lambda: robot.state[0] < landed - 0.5)
    assert table.values(robot.state).min() < 0.05
    ros.wait(lambda: joints.values(robot.state).min() < 0.1)
    assert robot.closest > 0
    steps = np.abs(np.diff(list(robot.commands), axis=0))
    assert (steps <= robot.plant.command_step + 1e-9).all()

    bare = robot.scenario.simulator()
    for _ in range(400):
        bare.step(np.array(robot.nominal))
    assert max(bare.clearances().values()) < 0


def test_arm_described_on_a_topic_is_kept_off_the_table_and_drawn_in_its_root_frame(ros):
    description = ros.publisher("std_msgs/msg/String", "robot_description", qos.LATCHED)
    description.publish(description.msg_type(data=(config_directory() / "arm.urdf").read_text()))
    drawings = ros.record("visualization_msgs/msg/MarkerArray", "markers")
    robot = ros.robot("arm", "simulator.initial_state={shoulder: 1.2}")
    ros.up(
        "arm", "--without", "simulator,policy", "--set", "plant.urdf=robot_description", "--set", PATIENT[0]
    )
    robot.nominal = [0.0, 1.5, 0.0]
    ros.wait(lambda: robot.closest < 0.05)
    markers = [marker for marker in ros.more(drawings, 2)[-1].markers if marker.ns == "barrier/table"]
    assert robot.closest > 0
    assert [len(marker.points) for marker in markers] == [1, 1, 5]
    assert {marker.header.frame_id for marker in markers} == {"base"}
