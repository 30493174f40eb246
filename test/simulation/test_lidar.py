import math

import numpy as np
import pytest

from safelin_ros import InputError
from safelin_ros.scenario import Scenario

STILL = ("simulator.noise={}", "simulator.world.lidar.noise=0")


def simulator(*overrides):
    return Scenario.load("diff_drive", [*STILL, *overrides]).simulator()


def scan_times(simulator, steps):
    times = []
    for _ in range(steps):
        if (sweep := simulator.readings()[0]) is not None:
            times.append(round(sweep.stamp, 2))
        simulator.step(None)
    return times


def test_every_beam_ends_on_a_surface_with_nothing_before_it():
    world, headings = simulator().world, np.linspace(-math.pi, math.pi, 73)
    for heading, length in zip(headings, world.cast(1.0, 0.3, headings), strict=True):
        points = 1 + 0.3j + np.linspace(0, length, 40) * np.exp(1j * heading)
        distances = [world.gap([point.real, point.imag, 0]) for point in points]
        assert distances[-1] == pytest.approx(0, abs=1e-9)
        assert min(distances[:-1]) > 0


@pytest.mark.parametrize(
    ("lidar", "ranges"),
    [
        ("pose: [0, 0, 0]", [1, 1.5, 6, 2.5]),
        ("pose: [0.1, 0, 1.5707963]", [1.5, 5.9, 2.5, 1.1]),
        ("inverted: true", [1, 2.5, 6, 1.5]),
        ("range_min: 1.2, range_max: 5", [-np.inf, 1.5, np.inf, 2.5]),
        ("range_min: 1.2, range_max: 5, zeros: true", [0, 1.5, 0, 2.5]),
    ],
)
def test_the_mount_and_the_range_decide_what_each_beam_reads(lidar, ranges):
    overrides = f"simulator.world.lidar={{beams: 4, noise: 0, {lidar}}}", "simulator.initial_state={y: -0.5}"
    np.testing.assert_allclose(simulator(*overrides).readings()[0].ranges, ranges, rtol=1e-6)


def test_scans_come_at_their_rate_and_not_in_an_outage():
    lidar = "simulator.world.lidar={rate: 4, outages: [[0.4, 0.5]]}"
    assert scan_times(simulator(lidar), 26) == [0, 0.25, 1, 1.25]


def test_noise_dropouts_and_nans_come_at_their_rates():
    exact = simulator("simulator.world.lidar.beams=5000").readings()[0].ranges
    lidar = "simulator.world.lidar={beams: 5000, noise: 0.02, dropout_rate: 0.2, nan_rate: 0.1}"
    errors = simulator(lidar).readings()[0].ranges - exact
    found = np.isnan(errors).mean(), np.isinf(errors).mean(), errors[np.isfinite(errors)].std()
    assert found == pytest.approx((0.1, 0.18, 0.02), rel=0.15)


def test_a_person_walks_up_to_the_robot_and_counts_only_while_it_moves():
    robot = simulator("simulator.world.people=[{path: [[0, 1.5], [0, -1.5]], start: 0.5}]")
    scan_times(robot, 20)
    assert robot.world.people == pytest.approx([1j])
    scan_times(robot, 60)
    assert 0.35 < robot.world.people[0].imag <= 0.42
    assert robot.clearances()["lidar"] == pytest.approx(1 - 0.22)
    robot.state[3] = 0.1
    assert robot.clearances()["lidar"] < 0
    robot.reset()
    assert robot.world.people == pytest.approx([1.5j])


def test_a_scan_barrier_needs_a_world():
    with pytest.raises(InputError, match=r"simulator\.world: is required"):
        simulator("simulator.world=null")
