"""Bases with ramps, delays and poor odometry, and no model. benchmarks/bases.py has the statistics."""

import pytest

from benchmarks.bases import Base, at_wall, hostile, through_door, with_halved_braking

LATE = Base(up=0.9, down=0.9, lag=0.1, delay=0.12, noise=0.01)


def stops_short(record):
    return record.closest["lidar"] > 0 and record.clearances["lidar"][-1] < 0.12


@pytest.mark.parametrize(("base", "options"), [(Base(0.6, 0.6), {"distance": 8, "rise": 0.5}), (LATE, {})])
def test_a_drive_that_ramps_stops_just_short_of_the_wall_that_it_would_hit(base, options):
    assert stops_short(at_wall(base, **options))
    assert at_wall(base, **options, baseline="unfiltered").crossed


@pytest.mark.parametrize("seed", range(4))
def test_a_late_and_noisy_base_takes_a_door_in_good_time(seed):
    (seconds, gap), free = (through_door(LATE, seed, 0.9, each) for each in (None, "unfiltered"))
    assert gap > 0
    assert seconds < 1.15 * free[0]


@pytest.mark.parametrize("seed", range(2000, 2004))
def test_a_random_base_does_its_job_and_touches_nothing(seed):
    base = Base.random(seed)
    assert 0 < hostile(base, seed).closest["lidar"] < 0.4
    assert hostile(base, seed, baseline="unfiltered").crossed
    assert stops_short(at_wall(base, seed))
    assert through_door(base, seed)[0] < 1.25 * through_door(base, seed, baseline="unfiltered")[0]


@pytest.mark.parametrize(
    "base", [Base(1.0, 0.8), Base(2.0, 1.0, lag=0.2, delay=0.1, noise=0.03), Base.random(5)]
)
def test_a_base_whose_braking_halves_while_it_cruises_still_stops(base):
    assert 0 < with_halved_braking(base, seed=5).closest["lidar"] < 0.3


def test_a_base_that_brakes_gently_and_speeds_up_hard_does_not_shoot_out_of_a_reversal():
    base = Base(up=2.67, down=0.57, lag=0.026, delay=0.05, noise=0.02, averaged=3, top=0.96)
    assert 0.02 < hostile(base, 544, seconds=11).closest["lidar"] < 0.3
