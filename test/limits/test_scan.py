import math
from pathlib import Path

import numpy as np
import pytest

from safelin_ros import InputError, SafetyLayer
from safelin_ros.limits.circles import Circles
from safelin_ros.limits.scan import Scan
from safelin_ros.limits.viewing import resting_speed
from safelin_ros.scenario import Scenario
from safelin_ros.world.sweep import Mount, Sweep

PLANT = Scenario.load("diff_drive").plant
NEATO = Path(__file__).resolve().parents[3] / "shared" / "data" / "neato"
KEPT = 0.27  # the radius and the clearance
REST = np.zeros(5)


def scan(state=REST, **options):
    barrier = Scan(PLANT, {"robot_radius": 0.22, "sensor_pose": [0, 0, 0], **options}, "lidar")
    barrier.follow(0.0, np.array(state, dtype=float))
    return barrier


def sweep(*spans, rest=3.0, stamp=0.0, range_min=0.12):
    """360 beams from the lidar's zero. Each span is `(first degree, last degree, range)`."""
    ranges = np.full(360, rest)
    for first, last, value in spans:
        ranges[np.arange(first, last + 1)] = value
    return Sweep(stamp, ranges, 0.0, math.radians(1), range_min, 8.0)


def nearest(barrier, state=REST):
    """The nearest point that it holds, in the odometry frame."""
    return barrier.centers[:, barrier.values(np.array(state, dtype=float)).argmin()]


def ways(barrier):
    low, high = barrier.command_limits(REST, lambda: (0.5, 0.05))
    return {
        name for name, free in (("back", low[0] < 0), ("ahead", high[0] > 0), ("turn", high[1] > 0)) if free
    }


@pytest.mark.parametrize(
    ("mount", "point"),
    [
        (Mount(0, 0, 0), (1, 0.5 * 3**0.5 + 2, 0.5)),
        (Mount(-0.04, 0, math.pi / 2), (1, 1.46, 0.5 * 3**0.5)),
        (Mount(0.1, 0.05, 0, inverted=True), (0.95, 0.5 * 3**0.5 + 2.1, -0.5)),
    ],
)
def test_a_return_is_placed_by_the_mount_and_the_robots_pose(mount, point):
    state, expected = [1, 2, math.pi / 2, 0, 0], [point[0] - point[2], point[1]]
    written = scan(state, sensor_pose=list(mount[:3]), sensor_inverted=mount.inverted)
    from_transforms = scan(state, sensor_pose=[0.2, 0.0, 3.0])
    assert written.sense(sweep((30, 30, 1.0)), None) is None
    assert from_transforms.sense(sweep((30, 30, 1.0)), mount) is None
    np.testing.assert_allclose([nearest(written, state), nearest(from_transforms, state)], [expected] * 2)


def test_with_no_mount_it_says_what_to_write_and_allows_no_motion():
    barrier = scan(sensor_pose=None)
    assert "barriers.lidar.sensor_pose: [x, y, yaw]" in barrier.sense(sweep(), None)
    assert not ways(barrier)


def test_a_late_scan_is_placed_where_the_robot_was_and_carried_on_by_odometry():
    barrier = scan([0, 0, 0, 0.5, 0])
    for stamp in np.arange(0.05, 0.51, 0.05):
        barrier.follow(stamp, np.array([0.5 * stamp, 0, 0, 0.5, 0]))
    barrier.sense(sweep((0, 0, 1.0), stamp=0.22), None)
    assert barrier.values(np.array([0.25, 0, 0, 0.5, 0])).min() == pytest.approx(1.11 - 0.25 - KEPT)


@pytest.mark.parametrize("value", [0.0, np.inf, 8.5])
def test_no_return_is_open_ground_up_to_the_lidars_range(value):
    barrier = scan()
    assert barrier.sense(sweep((-60, 60, value)), None) is None
    assert ways(barrier) == {"ahead", "back", "turn"}
    np.testing.assert_allclose(barrier.centers[:, 0], [8, 0])


def test_too_close_to_measure_is_an_obstacle_against_the_chassis():
    barrier = scan()
    barrier.sense(sweep((0, 0, -np.inf), range_min=0.4), None)
    np.testing.assert_allclose(nearest(barrier), [0.22, 0])


def test_posts_and_scattered_invalid_beams_are_neither_obstacles_nor_blind_sectors():
    barrier, posts = scan(), sweep((10, 16, 0.15), (170, 176, -np.inf))
    posts.ranges[::3] = np.nan
    assert barrier.sense(posts, None) is None
    assert barrier.values(REST).min() == pytest.approx(3 - KEPT)
    assert ways(barrier) == {"ahead", "back", "turn"}


@pytest.mark.parametrize(
    ("seen", "yaw", "free"),
    [
        (sweep((-30, 0, np.nan)), 0, "back"),
        (sweep((150, 210, 0.2)), 0, "ahead"),
        (sweep((60, 120, np.nan)), math.pi / 2, "ahead"),
        (Sweep(0.0, np.full(1081, 3.0), -0.75 * math.pi, math.radians(0.25), 0.1, 8.0), 0, "ahead"),
        (Sweep(0.0, np.full(19, 3.0), math.pi / 2, -math.radians(10), 0.1, 8.0), math.pi, "back"),
    ],
)
def test_it_may_turn_but_not_drive_into_a_sector_that_it_cannot_see(seen, yaw, free):
    barrier = scan(sensor_pose=[0, 0, yaw])
    assert barrier.sense(seen, None) is None
    assert ways(barrier) == {free, "turn"}


@pytest.mark.parametrize("value", [0.0, np.nan, np.inf, -np.inf, 0.15, -1.0])
def test_a_scan_with_no_returns_is_a_blinded_lidar(value):
    assert "blinded" in scan().sense(sweep(rest=value), None)


def test_open_ground_and_nan_for_no_return_can_be_allowed_as_the_messages_say():
    assert "min_returns: 0" in scan().sense(sweep(rest=np.inf), None)
    assert scan(min_returns=0).sense(sweep(rest=np.inf), None) is None
    assert "nan_is_clear: true" in scan().sense(sweep((80, 100, 1.0), rest=np.nan), None)
    assert scan(nan_is_clear=True).sense(sweep((80, 100, 1.0), rest=np.nan), None) is None


def test_an_obstacle_outlasts_dropouts_but_not_a_beam_that_passes_through_it():
    barrier = scan(memory=3)
    barrier.sense(sweep((0, 0, 1.0)), None)
    kept = []
    for _ in range(4):
        barrier.sense(sweep((0, 0, 0.0)), None)
        kept.append(barrier.values(REST).min() < 1)
    assert kept == [True, True, True, False]
    barrier.sense(sweep((0, 9, 1.0)), None)
    barrier.sense(sweep(), None)
    assert barrier.values(REST).min() == pytest.approx(3 - KEPT)


@pytest.mark.parametrize(
    "thin", [[(0, 0, 0.5)], [(0, 0, 0.5), (1, 1, 0.7), (2, 2, 1.1)]], ids=["a wire", "a panel edge on"]
)
def test_something_thin_is_remembered_while_beams_pass_it_by(thin):
    barrier = scan(memory=3)
    barrier.sense(sweep(*thin), None)
    kept = []
    for _ in range(4):
        barrier.sense(sweep(), None)
        kept.append(barrier.values(REST).min() == pytest.approx(0.5 - KEPT))
    assert kept == [True, True, True, False]


@pytest.mark.parametrize(
    ("state", "later"),
    [
        ([0.2, 0, 0, 0, 0], sweep((-20, 20, 0.0), range_min=0.45)),
        ([0, 0, 2, 0, 0], sweep((200, 300, np.nan))),
    ],
)
def test_an_obstacle_is_kept_for_as_long_as_it_is_too_near_or_out_of_view(state, later):
    barrier = scan(memory=3)
    barrier.sense(sweep((0, 0, 0.6)), None)
    barrier.follow(0.8, np.array(state, dtype=float))
    for _ in range(20):
        barrier.sense(later._replace(stamp=0.8), None)
    np.testing.assert_allclose(nearest(barrier, state), [0.6, 0], atol=1e-9)


@pytest.mark.parametrize(("stamp", "state"), [(0.05, [3, 0, 0, 0, 0]), (0.05, [0, 0, 2, 0, 0]), (-5, REST)])
def test_after_the_odometry_jumps_it_allows_no_motion_until_the_next_scan(stamp, state):
    barrier = scan()
    barrier.sense(sweep(), None)
    barrier.follow(stamp, np.array(state, dtype=float))
    assert not ways(barrier)
    barrier.sense(sweep(stamp=stamp), None)
    assert ways(barrier)


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"ranges": np.zeros(0)}, "ranges"),
        ({"ranges": np.ones(200_000)}, "ranges"),
        ({"angle_increment": 1.0}, "radians"),
        ({"angle_increment": 0.0}, "radians"),
        ({"angle_min": np.nan}, "radians"),
        ({"range_max": 0.0}, "range_max"),
        ({"stamp": 1.7e9}, "one clock"),
        ({"stamp": np.nan}, "one clock"),
    ],
)
def test_a_malformed_scan_is_refused_with_the_reason(change, text):
    assert text in scan().sense(sweep()._replace(**change), None)


@pytest.mark.parametrize("beams", [24, 359, 361, 3600])
def test_any_number_of_beams_gives_count_values_and_keeps_the_nearest_return(beams):
    barrier, ranges = scan(), np.random.default_rng(beams).uniform(0.5, 5, beams)
    assert barrier.values(REST).shape == (barrier.count,)
    barrier.sense(Sweep(0.0, ranges, -math.pi, math.tau / beams, 0.1, 8.0), None)
    assert barrier.values(np.zeros((2, 5))).shape == (2, barrier.count)
    assert barrier.values(REST).min() == pytest.approx(ranges.min() - KEPT)


@pytest.mark.parametrize(("room", "lag", "pace"), [(0.3, 0.5, 1.2), (4, 0.1, 0.01), (50, 2, 2), (1, 1, 1e-9)])
def test_the_resting_speed_uses_up_exactly_the_room(room, lag, pace):
    speed = resting_speed(room, lag, pace, 0.05)
    assert lag * (speed + pace * math.log(speed / 0.05)) == pytest.approx(room, rel=1e-4)


def test_plants_that_cannot_use_it_and_degrees_are_refused():
    with pytest.raises(InputError, match="diff_drive"):
        Scan(Scenario.load("point_mass").plant, {"robot_radius": 0.2})
    with pytest.raises(InputError, match="radians"):
        scan(sensor_pose=[0, 0, 90])


def test_shapes_show_the_returns_and_the_circles():
    barrier = scan()
    barrier.sense(sweep((0, 3, 1.0), rest=np.inf), None)
    robot, points = barrier.shapes(REST)
    assert np.linalg.norm(robot.points, axis=1) == pytest.approx(0.22)
    np.testing.assert_allclose(np.linalg.norm(points.points, axis=1), [1.0] * 4)
    shapes = Circles(PLANT, {"circles": [[0, 1, 0.5], [2, 1, 0.5], [3, 3, 0.1]]}).shapes(REST)
    assert [(len(shape.points), shape.radius) for shape in shapes] == [(2, 0.5), (1, 0.1)]


def test_the_layer_takes_scans_without_a_clock():
    layer, state, angles = SafetyLayer.load("diff_drive"), REST, np.radians(np.arange(-80, 81))
    for _ in range(150):
        layer.sense(state, (1.5 - state[0]) / np.cos(angles), angles[0], math.radians(1))
        command = layer.step(state, [0.8, 0.0]).command
        state, last = PLANT.step(state, command), state
        layer.observe(last, command, state)
    assert 0 < 1.5 - 0.22 - state[0] < 0.15


@pytest.mark.skipif(not NEATO.is_dir(), reason="the third-party logs are not in ../shared/data")
def test_real_scans_that_are_mostly_zeros_are_not_blind():
    highlevel = pytest.importorskip("rosbags.highlevel")
    barrier, zeros = scan(sensor_pose=[-0.084, 0, 0]), []
    with highlevel.AnyReader([NEATO / "drive_square_demo.bag"]) as bag:
        for connection, _, data in bag.messages([each for each in bag.connections if each.topic == "/scan"]):
            message = bag.deserialize(data, connection.msgtype)
            if len(message.ranges) == 361:  # one is cut short
                fields = (getattr(message, name) for name in Sweep._fields[2:6])
                assert barrier.sense(Sweep(0.0, message.ranges.astype(float), *fields), None) is None
                assert ways(barrier) == {"ahead", "back", "turn"}
                zeros.append(np.mean(message.ranges == 0))
    assert len(zeros) > 400
    assert min(zeros) > 0.6
