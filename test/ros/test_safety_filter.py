"""How the filter meets a user's robot: services, parameters, and mistakes in the wiring."""

import json

import numpy as np
import pytest
from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool

from safelin_ros.filter.decision import Status
from safelin_ros.messages.fields import read_stamp
from safelin_ros.ros import qos
from safelin_ros.scenario import Scenario


def set_parameter(ros, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return ros.call("safety_filter/set_parameters", request, SetParameters).results[0]


def test_stop_latches_and_mute_caps_the_speed_until_it_expires(ros):
    wall = "barriers.dock={type: bounds, state: x, max: 0.0}"
    rig = ros.rig("diff_drive", wall, "safety.mute_duration=1.0", nominal=[-0.05, 0.0])
    assert ros.call("safety_filter/stop").success
    rig.stops()
    assert all(tick.status is Status.STOPPED for tick in ros.more(rig.ticks, 5))
    assert ros.call("safety_filter/resume").success
    rig.moves()
    assert ros.call("safety_filter/reset").success
    rig.moves()

    rig.robot.nominal = [0.8, 0.0]
    rig.next(lambda tick: tick.nominal[0] == 0.8)
    while rig.robot.closest > -0.02:  # through the limit, which the filter would never allow
        assert ros.call("mute/dock", SetBool.Request(data=True), SetBool).success
        assert max(tick.command[0] for tick in ros.more(rig.ticks, 8)[2:]) == pytest.approx(0.1)
    ros.says("is in force again")
    assert all(tick.command[0] <= 0 for tick in ros.more(rig.ticks, 5))


def test_live_parameters_are_validated_and_the_rest_are_read_only(ros):
    robot = ros.robot("pendulum")
    ticks, robot.nominal = ros.ticks(robot.scenario), [15.0]
    documents = ros.record("std_msgs/msg/String", "scenario", lambda each: json.loads(each.data), qos.LATCHED)
    given = ["-p", "barriers.swing.max:=0.7"]
    ros.start("safety_filter", "pendulum", *ros.TIMEOUTS, model=ros.model("pendulum"), ros_arguments=given)
    request = GetParameters.Request(
        names=["safety.risk", "barriers.swing.max", "plant.command_limits.torque"]
    )
    risk, limit, torque = ros.call("safety_filter/get_parameters", request, GetParameters).values
    assert (risk.double_value, limit.double_value, list(torque.double_array_value)) == (0.01, 0.7, [-15, 15])
    assert Scenario(ros.wait(lambda: documents)[0]).settings.barriers["swing"].options["max"] == 0.7

    for name, value, reason in [
        ("safety.risk", 2.0, "less than 1"),
        ("safety.risk", "high", "number"),
        ("safety.state_timeout", 0.001, "at least 0.03"),
        ("barriers.swing.max", 3.0, "read-only"),
        ("safety.monitor_only", True, "read-only"),
    ]:
        result = set_parameter(ros, name, value)
        assert not result.successful and reason in result.reason
    ros.wait(lambda: robot.state[0] > 0.45)
    before = ticks[-1].margins["swing"]
    assert set_parameter(ros, "safety.decay_rate", 1).successful
    ros.wait(lambda: ticks[-1].margins["swing"] > 1.5 * before)
    assert max(state[0] for state in robot.states) < 0.7


def test_monitor_only_reports_and_nothing_publishes_a_command(ros):
    robot = ros.robot("pendulum")
    robot.nominal, ticks = [15.0], ros.ticks(robot.scenario)
    nodes = [
        ros.start(node, "pendulum", "safety.monitor_only=true") for node in ("safety_filter", "watchdog")
    ]
    ros.says("waiting for the filter")
    assert "would be" in ros.says("monitor only").message
    ros.wait(lambda: any(tick.nominal == [15.0] and tick.command[0] < 15 for tick in ticks))
    assert not ros.node.count_publishers("command")
    for node in nodes:
        node.terminate()
    assert [ros.finish(node) for node in nodes] == [0, 0] and not robot.commands


def test_wrong_types_and_a_second_publisher_are_reported(ros):
    ros.start("safety_filter", "diff_drive")
    nav = ros.add_node("nav")
    nav.create_publisher(TwistStamped, "cmd_vel_nominal", 1)
    ros.add_node("docking").create_publisher(TwistStamped, "cmd_vel", 1)
    for text in (
        "/nav publishes TwistStamped on /cmd_vel_nominal, but the filter uses Twist: set ros.",
        "/docking also publishes on /cmd_vel",
    ):
        assert ros.says(text).level == b"\x02"


def test_robot_that_expects_another_command_type_is_reported(ros):
    ros.start("safety_filter", "diff_drive")
    ros.subscribe(Twist, "cmd_vel", lambda _: None)
    ros.says("/outside expects Twist on /cmd_vel, but the filter uses TwistStamped: set ros.command_type")


@pytest.mark.parametrize(
    ("overrides", "ros_arguments", "message"),
    [
        ((), ["-r", "nominal_command:=/command"], "both /command after remapping"),
        (("simulator=null", "plant.stop_command=null"), [], "plant.stop_command is required"),
        ((), ["-p", "safety.rsik:=0.1"], "did you mean 'risk'"),
    ],
)
def test_unsafe_setup_is_refused_before_any_command(ros, overrides, ros_arguments, message):
    commands = ros.record("std_msgs/msg/Float64MultiArray", "command")
    node = ros.start("safety_filter", "pendulum", *overrides, ros_arguments=ros_arguments)
    assert ros.finish(node) == 2 and not commands
    assert message in node.errors.read_text() and "Traceback" not in node.errors.read_text()


def test_controller_with_another_joint_order_is_refused_before_the_arm_moves(ros):
    ros.node.declare_parameter("joints", ["elbow", "shoulder", "turret"])
    node = ros.start("safety_filter", "arm", "simulator=null", *ros.TIMEOUTS)
    robot = ros.robot("arm")
    robot.nominal = [0.1, 0.0, 0.0]
    assert ros.finish(node) == 2
    assert "order [elbow, shoulder, turret]" in node.errors.read_text()
    assert not np.any(robot.commands)


def test_urdf_comes_from_robot_description_and_joints_are_found_by_name(ros):
    description = ros.publisher("std_msgs/msg/String", "robot_description", qos.LATCHED)
    description.publish(
        description.msg_type(data=Scenario.load("arm").directory.joinpath("arm.urdf").read_text())
    )
    ros.node.declare_parameter("joints", ["turret", "shoulder", "elbow"])
    robot = ros.robot("arm", "simulator.initial_state={shoulder: 0.3}")

    def shuffle(message):
        gripper = type(message)(header=message.header, name=["finger"], position=[0.0])
        message.name = ["wheel", *message.name[::-1]]
        message.position, message.velocity = [9.0, *message.position[::-1]], [9.0, *message.velocity[::-1]]
        return [message, gripper]

    robot.edit, robot.nominal, ticks = shuffle, [0.05, 0.0, 0.0], ros.ticks(robot.scenario)
    markers = ros.record("visualization_msgs/msg/MarkerArray", "markers")
    ros.start("safety_filter", "arm", "plant.urdf=robot_description", "simulator=null", *ros.TIMEOUTS)
    ros.wait(lambda: robot.state[0] > 0.01)
    assert ticks[-1].state[1] == pytest.approx(0.3, abs=0.02) and ticks[-1].status is not Status.STOPPED
    assert "barrier/table" in {marker.ns for marker in ros.wait(lambda: markers)[-1].markers}


def test_namespace_sim_time_unstamped_states_and_markers(ros):
    names = "ros.topics={state: /left/odom, nominal_command: /left/cmd_vel_nominal, command: /left/cmd_vel}"
    overrides = ("plant.dt=0.02", "ros.command_type=TwistStamped", "ros.nominal_command_type=TwistStamped")
    own = "ros.topics={state: odom, nominal_command: cmd_vel_nominal, command: cmd_vel}"
    model = ros.model("point_mass", *overrides)
    ros.start(
        "safety_filter",
        "point_mass",
        own,
        *overrides,
        *ros.TIMEOUTS,
        namespace="left",
        use_sim_time=True,
        model=model,
    )
    robot = ros.robot("point_mass", names, *overrides, "simulator.initial_state={x: 1.0, y: 0.1}")

    def unstamp(message):
        message.header.stamp.sec = message.header.stamp.nanosec = 0
        message.header.frame_id = "map"

    robot.edit, robot.nominal = unstamp, [3.0, 0.0]
    stamps = ros.record("geometry_msgs/msg/TwistStamped", "/left/cmd_vel", read_stamp)
    markers = ros.record("visualization_msgs/msg/MarkerArray", "/left/markers", lambda each: each.markers)
    assert ros.says("held back by barrier 'pillars'").name == "/left/safety_filter"  # though /clock is silent
    pillar = ros.wait(
        lambda: [m for each in markers for m in each if m.ns == "barrier/pillars" and m.color.r > 0.5]
    )[0]
    assert (pillar.header.frame_id, pillar.points[0].x, pillar.scale.x) == ("map", 2.0, 1.0)
    assert stamps[-1] == 0
    clock = ros.publisher("rosgraph_msgs/msg/Clock", "/clock")
    message = clock.msg_type()
    message.clock.sec = 42
    ros.wait(lambda: clock.publish(message) or stamps[-1] == 42)
    assert robot.closest > 0
