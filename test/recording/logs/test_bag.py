"""Bags are written by rosbags, in each of the formats that it reads."""

import dataclasses

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from benchmarks.fit.driving import drive, pendulum_driver
from safelin_ros import InputError
from safelin_ros.fitting.fit import fit_logs
from safelin_ros.messages.command import command_format
from safelin_ros.messages.fields import write_time
from safelin_ros.messages.scan import RANGE_TYPE
from safelin_ros.messages.state import state_format
from safelin_ros.recording.logs.read import read_log
from safelin_ros.recording.logs.steps import Steps
from safelin_ros.scenario import Scenario

PENDULUM = Scenario.load("pendulum", ["simulator.faults.delay=0.04"])
ROWS = drive(PENDULUM, pendulum_driver(), 3.0)


def blank(store, kind):
    def value(form, details):
        if form.name == "NAME":
            return blank(store, details)
        if form.name == "BASE":
            return "" if details[0] == "string" else 0
        return np.zeros(details[1]) if details[0][1][0] == "float64" else []

    return store.types[kind](**{name: value(*field) for name, field in store.fielddefs[kind][1]})


def write_bag(path, plant, rows, topics=("/state", "/command"), twist="Twist", speed=1.0, latency=0.1):
    """The recorder's clock is far from the stamps', and runs `speed` times as fast."""
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    storage = rosbag2.StoragePlugin.MCAP if "mcap" in path.name else rosbag2.StoragePlugin.SQLITE3
    forms, n = (state_format(plant), command_format(plant, twist)), len(plant.states)
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=storage) as bag:
        for index, topic in enumerate(topics):
            form = forms[min(index, 1)]
            connection, message = (
                bag.add_connection(topic, form.type, typestore=store),
                blank(store, form.type),
            )
            for number, row in enumerate(rows):
                form.write(message, row[1 + n :] if index else row[1 : 1 + n])
                if not index:
                    write_time(message.header.stamp, 500.0 + row[0])
                for field in dataclasses.fields(message):
                    if hasattr(value := getattr(message, field.name), "typecode"):
                        setattr(message, field.name, np.array(value))
                arrival = 1.7e9 + speed * plant.dt * (number + latency * bool(index))
                serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
                bag.write(connection, round(1e9 * arrival), serialize(message, form.type))
    return path


def assert_same_steps(path, scenario, rows):
    steps, n = Steps(read_log(path, scenario), scenario.dynamics), len(scenario.plant.states)
    assert steps.states == pytest.approx(rows[:-1, 1 : 1 + n])
    assert steps.commands() == pytest.approx(rows[:-1, 1 + n :], abs=1e-6)


@pytest.mark.parametrize("name", ["one.bag", "mcap", "sqlite"])
def test_each_format_gives_the_steps_and_the_delay_that_were_recorded(tmp_path, name):
    bag = write_bag(tmp_path / name, PENDULUM.plant, ROWS)
    for path in [bag, *(bag.iterdir() if bag.is_dir() else [])]:
        assert_same_steps(path, PENDULUM, ROWS)
    assert fit_logs(PENDULUM, [read_log(bag, PENDULUM)]).ball.delay == pytest.approx(0.04)


@pytest.mark.parametrize(("speed", "latency"), [(0.1, 0.8), (1.0, -0.02), (3.0, 0.3)])
def test_a_command_is_paired_with_the_state_it_answers_whatever_the_recorders_clock(tmp_path, speed, latency):
    assert_same_steps(
        write_bag(tmp_path / "mcap", PENDULUM.plant, ROWS, speed=speed, latency=latency), PENDULUM, ROWS
    )


@pytest.mark.parametrize("twist", ["Twist", "TwistStamped"])
def test_a_mobile_robots_only_fitting_topics_are_found_under_any_name(tmp_path, twist):
    scenario = Scenario.load("point_mass")
    rows = drive(scenario, lambda time, state: np.array([np.sin(9 * time), 1.0]), 0.3)
    topics = ("/robot/odom", "/robot/cmd_vel", "/robot/nominal_command")
    assert_same_steps(write_bag(tmp_path / "mcap", scenario.plant, rows, topics, twist), scenario, rows)


def test_two_topics_that_could_be_the_command_are_listed_and_not_guessed(tmp_path):
    bag = write_bag(tmp_path / "mcap", PENDULUM.plant, ROWS[:9], ("/state", "/left", "/right"))
    with pytest.raises(InputError, match=r"/left, /right\. Name one with --set ros.topics.command="):
        read_log(bag, PENDULUM)
    assert read_log(bag, Scenario.load("pendulum", ["ros.topics.command=left"])).source == "/state, /left"


def test_a_bag_of_other_joints_is_refused(tmp_path):
    bag = write_bag(tmp_path / "mcap", PENDULUM.plant, ROWS[:9])
    with pytest.raises(InputError, match="has all of elbow"):
        read_log(bag, Scenario.load("pendulum", ["plant.joints=[elbow]"]))


@pytest.mark.parametrize("name", ["one.bag", "sqlite"])
def test_a_bag_that_was_cut_short_is_refused_with_how_to_repair_it(tmp_path, name):
    bag = write_bag(tmp_path / name, PENDULUM.plant, ROWS)
    file = max(bag.iterdir(), key=lambda file: file.stat().st_size) if bag.is_dir() else bag
    file.write_bytes(file.read_bytes()[:9000])
    with pytest.raises(InputError, match="reindex"):
        read_log(bag, PENDULUM)


def test_an_mcap_recording_that_was_never_closed_is_read(tmp_path):
    bag = write_bag(tmp_path / "mcap", PENDULUM.plant, ROWS)
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    file.write_bytes(file.read_bytes()[:-50])
    assert_same_steps(bag, PENDULUM, ROWS)


@pytest.mark.parametrize("release", [Stores.ROS2_HUMBLE, Stores.ROS2_JAZZY])
def test_each_sensors_topic_goes_to_its_barrier_in_bags_of_any_release(tmp_path, release):
    sonars = [f"{name}: {{type: range, topic: {name}, robot_radius: 0.2}}" for name in ("left", "right")]
    scenario, store = (
        Scenario.load("diff_drive", [f"barriers={{{', '.join(sonars)}}}"]),
        get_typestore(release),
    )
    kinds = {
        "odom": "nav_msgs/msg/Odometry",
        "cmd_vel": "geometry_msgs/msg/Twist",
        "left": RANGE_TYPE,
        "right": RANGE_TYPE,
    }
    with rosbag2.Writer(tmp_path / "bag", version=8) as bag:
        for topic, kind in kinds.items():
            connection, message = (
                bag.add_connection(f"/robot/{topic}", kind, typestore=store),
                blank(store, kind),
            )
            for count in range(4):
                if kind == RANGE_TYPE:
                    message.range, message.header.frame_id = len(topic), "s" * count
                bag.write(connection, 10**8 * count, store.serialize_cdr(message, kind))
    scans = read_log(tmp_path / "bag", scenario).scans(scenario.barriers())
    assert sorted((each.names, each.reading.range) for each in scans) == 4 * [(["left"], 4)] + 4 * [
        (["right"], 5)
    ]
