"""The candidate drives, against the simulator's own equations for a drive."""

import numpy as np
import pytest

from benchmarks.bases import Base
from benchmarks.fit.driving import drive
from safelin_ros.estimation.drive_fit import Motion, track
from safelin_ros.kernels import drives


@pytest.mark.parametrize("seed", range(5))
def test_a_candidate_moves_as_its_differential_equation_says(seed):
    rng = np.random.default_rng(seed)
    delay, top, up, down, c1 = rng.uniform([0, 0.5, 0.1, 0.1, 0.03], [0.3, 1, 2, 2, 0.3])
    c2 = seed % 2 * c1**2
    times, sent = np.array([-1e18, 0.0, 0.8, 1.7]), np.append(0.0, rng.uniform(-1, 1, 3))[:, None]
    grid = np.array([[delay]]), np.array([[[0, top, up, down]]]), np.array([[[c1, c2]]])
    motion, moved = np.zeros((2, 1, 1, 1)), np.zeros((1, 1, 1))
    drives.advance(*grid, np.zeros((1, 1)), motion, np.ones(1), times, sent, 0.0, 2.5, 2000, moved)

    ramped = speed = acceleration = travel = 0.0
    step = 1e-4
    for command in sent[times.searchsorted(np.arange(0, 2.5, step) - delay, "right") - 1, 0].clip(-top, top):
        most = step / (down if (command - ramped) * ramped < 0 else up)
        ramped += min(max(command - ramped, -most), most)
        acceleration += step * (ramped - speed - c1 * acceleration) / c2 if c2 else 0.0
        speed += step * (acceleration if c2 else (ramped - speed) / c1)
        travel += step * speed
    assert [moved.item(), motion[0].item()] == pytest.approx([travel, speed], abs=5e-3)


def followed(base, act, seconds):
    scenario = base.scenario([[99, -1, 99, 1]])
    rows = drive(scenario, act, seconds)
    return track(scenario.dynamics, [Motion(rows[:, 0], rows[:, 1:6], rows[:, 0], rows[:, 6:])], 0.01)


def test_starts_and_stops_show_the_drive_whatever_its_speed_reading_says():
    base = Base(up=0.4, down=0.9, lag=0.15, delay=0.2, noise=0.3, averaged=10, top=0.6)
    found = followed(base, lambda time, state: np.array([time % 6 < 3, 0.0]), 18).likeliest()[0]
    assert found[:5] == pytest.approx((0.2, 0.6, 0.4, 0.9, 0.15), rel=0.02)


def test_a_long_cruise_rules_out_no_way_of_braking():
    tracker = followed(Base(up=2.0, down=2.0), lambda time, state: np.array([0.8, 0.0]), 60)
    family = tracker.test.family
    assert set(family.cells[tracker.test.kept[0], 3]) == set(range(len(family.ramps)))
