"""Quick versions of `python -m benchmarks.fit`."""

import tracemalloc

import pytest

from benchmarks.fit import delay, gym_pendulum, real_logs, scale

needs_real_logs = pytest.mark.skipif(
    not real_logs.DATA.is_dir(), reason="the third-party logs are not in ../shared/data"
)


@needs_real_logs
@pytest.mark.parametrize(("robot", "pairs"), [("pendulum", 6), ("car", 2)])
def test_a_bound_fitted_on_one_real_log_covers_the_others_and_is_not_loose(robot, pairs):
    replays = list(real_logs.replays(robot))
    assert len(replays) == pairs
    for replay in replays:
        assert replay.coverage.min() >= 0.98, replay
        assert replay.width.max() <= 3.0, replay


@needs_real_logs
@pytest.mark.parametrize("dt", [0.2, 0.05])
@pytest.mark.parametrize("bag", ["drive_square_demo.bag", "test_drive.bag"])
def test_a_fit_to_a_real_bag_beats_the_nominal_model_on_held_out_steps(bag, dt):
    assert real_logs.neato_errors(real_logs.DATA / "neato" / bag, dt).max() < 1.0


def test_gymnasiums_pendulum_comes_close_to_its_limit_and_crosses_it_only_unfiltered(tmp_path):
    truth = (1.4, 1.2)
    model = gym_pendulum.fitted_model(tmp_path, *truth)
    for period in (4.0, 8.0):
        assert 0.9 < gym_pendulum.largest_angle(model, period, *truth) < 1.0
    assert gym_pendulum.largest_angle(model, 0.6, *truth) < 1.0
    assert gym_pendulum.largest_angle(None, 4.0, *truth) > 1.0


@pytest.mark.parametrize("seed", range(3))
def test_three_ticks_of_delay_are_measured_and_then_no_limit_is_crossed(tmp_path, seed):
    trial = delay.trial(tmp_path, seed)
    assert trial.measured == 3
    assert trial.crossed_unfiltered and not trial.crossed


def test_a_log_ten_times_as_long_takes_no_more_than_ten_times_the_time_and_memory(tmp_path):
    costs = []
    for duration in (360.0, 3600.0):
        log = scale.long_log(tmp_path, duration)
        tracemalloc.start()
        costs.append((scale.fit_seconds(tmp_path, log), tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    assert costs[1][0] < min(10 * costs[0][0], 30.0)
    assert costs[1][1] < 10 * costs[0][1]
