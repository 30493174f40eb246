"""Clouds, rangers and several sensors at once."""

import numpy as np
import pytest

from safelin_ros import InputError, SafetyLayer
from safelin_ros.filter.core import EVERY_SENSOR
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario
from safelin_ros.world.sweep import Cloud, Mount

CAMERA = (
    "barriers.camera={type: points, topic: cloud, robot_radius: 0.22, sensor_pose: [0.1, 0, 0.5, 0, 0.3, 0]}"
)
SONAR = "barriers.sonar={type: range, topic: sonar, robot_radius: 0.22, sensor_pose: [0.2, 0, 0]}"
REAR = "barriers.rear={type: scan, topic: rear, robot_radius: 0.22, sensor_pose: [-0.1, 0, 3.1416]}"
STUMP = "simulator.world.circles=[]", "simulator.world.stumps=[[2, 0, 0.15, 0.15]]"
FORWARD = "simulator.world.lidar={field_of_view: 3.3}"
REST = np.zeros(5)


def run(command, seconds, *overrides):
    loop = Loop(Scenario.load("diff_drive", ["simulator.initial_samples=0", *overrides]))
    return loop.run(lambda time, state: command, seconds, detail=False)


@pytest.mark.parametrize("sensor", [CAMERA, SONAR])
def test_a_second_sensor_stops_it_at_what_the_lidar_passes_over_even_once_that_is_out_of_view(sensor):
    assert 0 < run([0.8, 0], 9, *STUMP, sensor).closest["lidar"] < 0.15
    assert run([0.8, 0], 4, *STUMP).crossed


@pytest.mark.parametrize(("sensor", "name"), [(CAMERA, "camera"), (SONAR, "sonar")])
def test_a_sensor_that_freezes_is_caught_before_the_obstacle(sensor, name):
    record = run([0.8, 0], 5, *STUMP, sensor, f"simulator.world.{name}.freezes=[[0.8, 9]]")
    assert not record.crossed and any("is frozen" in each.text for each in record.events)


def test_space_is_unseen_only_if_no_sensor_sees_it():
    assert run([-0.3, 0], 1, FORWARD).states[:, 0].min() == 0
    record = run([-0.3, 0], 6, FORWARD, REAR)
    assert 0 < record.closest["rear"] < 0.15


def test_each_sensor_has_its_own_timeout():
    silent = "simulator.world.lidars.rear.outages=[[0.5, 9]]"
    stop = run([0.3, 0], 2, REAR, silent, "barriers.rear.timeout=1.0").events[-1]
    assert stop.text == "no scan for 1 s (barrier 'rear')" and stop.time == pytest.approx(1.45, abs=0.06)


def test_two_sensors_on_one_topic_are_refused():
    with pytest.raises(InputError, match="'lidar' and 'rear' are different sensors"):
        Scenario.load("diff_drive", [REAR, "barriers.rear.topic=null"]).check_topics()


def test_the_layer_gives_each_reading_to_its_own_barrier():
    layer, circle = SafetyLayer.load("diff_drive", overrides=[REAR, CAMERA, SONAR]), (-np.pi, np.pi / 180)
    with pytest.raises(InputError, match="barrier= one of lidar, rear"):
        layer.sense(REST, np.full(360, 3.0), *circle)
    with pytest.raises(InputError, match="'camera'"):
        layer.sense(REST, np.full(360, 3.0), *circle, barrier="camera")
    with pytest.raises(InputError, match="over 1,000,000 points"):
        layer.sense_points(REST, np.zeros((1_000_001, 3), np.float32))
    layer.sense(REST, np.full(360, 3.0), *circle, barrier="lidar")
    layer.sense(REST, np.full(360, 2.0), *circle, barrier="rear")
    layer.sense_range(REST, 1.0, 0.0)
    assert "first cloud" in layer.step(REST, [0.1, 0]).reason
    layer.sense_points(REST, [[np.cos(0.3), 0, np.sin(0.3)]] * 5)
    assert layer.step(REST, [0.1, 0]).command.tolist() == [0.1, 0]
    gaps = [each.values(REST).min() + 0.27 for each in layer.core.sensed]
    assert gaps == pytest.approx([3.0, 1.9, 1.1, 1.2], abs=1e-3)


@pytest.mark.parametrize("pose", ["null", "[0.1, 0, 0.5, 0, 0.3, 0]"])
def test_of_a_cloud_in_the_robots_frame_only_the_band_of_heights_counts_whatever_the_pose(pose):
    camera = Scenario.load("diff_drive", [CAMERA, f"barriers.camera.sensor_pose={pose}"]).barriers()[1]
    camera.follow(0.0, REST)
    points = np.float32([[1, 0, 0.02], [1.2, 0, 2.2], [1.5, 0, 0.3], [0.15, 0, 0.3], [np.nan, 0, 0]])
    assert camera.sense(Cloud(0.0, points), Mount(0, 0, 0, own_frame=True)) is None
    assert camera.values(REST).min() == pytest.approx(1.5 - 0.27)


def test_an_unknown_frame_is_named():
    camera = Scenario.load("diff_drive", [CAMERA, "barriers.camera.sensor_pose=null"]).barriers()[1]
    assert "its frame 'optical'" in camera.sense(Cloud(0.0, np.ones((3, 3), np.float32), "optical"), None)


def test_to_dock_every_sensor_is_muted_at_once_and_other_limits_still_hold():
    fence = "barriers.fence={type: bounds, state: x, max: 0.3}"
    loop = Loop(Scenario.load("diff_drive", [SONAR, fence, "simulator.world.circles=[[0.6, 0, 0.3]]"]))

    def reached(muted):
        loop.core.mute(loop.simulator.time, muted)
        return loop.run(lambda time, state: [0.5, 0.0], 4, detail=False).states[-1, 0]

    assert reached("lidar") < 0.05
    assert 0.2 < reached(EVERY_SENSOR) < 0.3
