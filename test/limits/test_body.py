"""Footprints: what is refused, and the geometry against brute force."""

import numpy as np
import pytest

from safelin_ros import InputError
from safelin_ros.kernels import clearances, paths
from safelin_ros.limits.scan import Scan
from safelin_ros.scenario import Scenario
from safelin_ros.simulation.world import World
from safelin_ros.simulation.world_settings import WorldSettings
from safelin_ros.world.body import Body, in_frame
from safelin_ros.world.sweep import Mount

PLANT = Scenario.load("diff_drive").plant
BOX = [[0.45, 0.25], [-0.45, 0.25], [-0.45, -0.25], [0.45, -0.25]]
FORKS = [[0.9, 0.3], [-0.3, 0.3], [-0.3, -0.3], [0.9, -0.3], [0.9, -0.2], [0.2, -0.2], [0.2, 0.2], [0.9, 0.2]]


@pytest.mark.parametrize("written", [str(BOX), np.ravel(BOX).tolist(), [*BOX, BOX[0]], BOX[::-1]])
def test_a_footprint_is_taken_as_nav2_users_write_it(written):
    gaps = Scan(PLANT, {"footprint": written}, "lidar").body.gaps(np.array([1, 1j, 0.75 + 0.65j, 0.1j]))
    assert gaps == pytest.approx([0.55, 0.75, 0.5, -0.15])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"footprint": [BOX[0], BOX[2], BOX[1], BOX[3]]}, "crosses itself"),
        ({"footprint": (100 * np.array(BOX)).tolist()}, "centimetres"),
        ({"robot_radius": 22}, "centimetres"),
        ({"footprint": (np.array(BOX) + 1).tolist()}, "not around the origin"),
        ({"footprint": [[0, 0], [1, 1], [2, 2]]}, "no area"),
        ({"footprint": "[[0.4, 0.2], oops]"}, "write the corners"),
        ({"footprint": BOX, "robot_radius": 0.3}, "either"),
        ({}, "either"),
        ({"footprint": BOX, "sensor_pose": [0, 0, 0.3, 0, 0.2, 0]}, "tilted by 11 degrees"),
    ],
)
def test_a_wrong_body_or_mount_is_refused_with_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        Scan(PLANT, options, "lidar")


def test_the_space_between_forks_is_outside_the_body():
    assert Body(FORKS).gaps(np.array([0.6, 0.6 + 0.25j])) == pytest.approx([0.2, -0.05])


@pytest.mark.parametrize("corners", [BOX, FORKS])
@pytest.mark.parametrize("axes", [2, 3])
def test_the_swept_clearance_is_the_least_over_every_pose(corners, axes):
    rng, body = np.random.default_rng(axes), Body(corners)
    for _ in range(10):
        travel = np.sort(rng.uniform(-0.5, 0.5, (2, 1, 4, axes)), axis=0).cumsum(axis=2)
        bounds, mixes = np.concatenate([travel, travel]), paths.mixes(*[2] * axes)
        states, come = paths.fan(rng.normal(size=3), bounds, mixes, 0.04, 0.04, body.reach, False)
        points = states[0, 0, 0, :2, None] + rng.uniform(-2, 2, (2, 200))
        stride = 0.04 * (1 + body.reach)
        found = clearances.clear_of_discs(states, come, stride, body.corners, points, np.zeros(200), 0.5)[0]
        least = body.gaps(in_frame(points, *states.reshape(-1, 3 + axes).T[:3, :, None])).min(axis=0)
        assert found[least > 0] == pytest.approx(np.minimum(least, 0.5)[least > 0])
        assert (found[least < 0] <= least[least < 0] + 1e-9).all()


def test_the_simulator_counts_a_wall_that_passes_right_through_the_body():
    world = World(WorldSettings(walls=[(1, -5, 1, 5)], circles=[(0, 2, 0.5)]))
    gaps = [world.gap(pose, Body(BOX)) for pose in ([0, 0, 0], [0, 0, np.pi / 2], [0, 1.2, 0], [1, 0, 0])]
    assert gaps == pytest.approx([0.55, 0.75, 0.05, -0.45])


def test_a_mount_keeps_any_rotation():
    for pose in [*np.random.default_rng(0).uniform(-3, 3, (50, 6)), [0, 0, 1, 0.3, np.pi / 2, 1]]:
        matrix = Mount.of(*pose).matrix
        assert Mount.of_matrix(matrix).matrix == pytest.approx(matrix, abs=1e-6)
