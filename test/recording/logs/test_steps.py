import numpy as np
import pytest

from safelin_ros import InputError
from safelin_ros.recording.logs.log import Log, steady, usable
from safelin_ros.recording.logs.steps import Steps
from safelin_ros.scenario import Scenario

DT = 0.02
DYNAMICS = Scenario.load("pendulum").dynamics


def cut(stamps, commands=None, command_times=None, velocities=None):
    """Unless given, each row's velocity and command are the row's number."""
    times, rows = steady(np.asarray(stamps)), np.arange(len(stamps), dtype=float)
    states = np.column_stack([0 * rows, rows if velocities is None else velocities])
    commands = np.array(rows if commands is None else commands, dtype=float)[:, None]
    sent = times if command_times is None else np.array(command_times)
    return Steps(Log("log", "", *usable(times, states), *usable(sent, commands, keep_last=True)), DYNAMICS)


def test_jittered_rows_keep_their_own_commands_at_any_delay():
    steps = cut(DT * (np.arange(50) + np.random.default_rng(0).uniform(-0.1, 0.1, 50)))
    assert steps.commands().ravel() == pytest.approx(np.arange(49))
    assert steps.commands(3).ravel() == pytest.approx([np.nan] * 3 + list(range(46)), nan_ok=True)


def test_faster_rows_are_thinned_and_their_commands_averaged():
    steps = cut(DT / 4 * np.arange(13))
    assert steps.states[:, 1].tolist() == [0, 4, 8]
    assert steps.ends[:, 1].tolist() == [4, 8, 12]
    assert steps.commands().ravel() == pytest.approx([1.5, 5.5, 9.5])


def test_thinned_steps_start_where_the_commands_change():
    steps = cut(DT / 4 * np.arange(83), (np.arange(83) + 2) // 4)
    assert steps.commands().ravel()[1:] == pytest.approx(np.arange(2, 21))


@pytest.mark.parametrize("jump", [DT, 5.0, 1e9, -1.5 * DT, -3 * DT, -100.0])
def test_no_step_and_no_command_reaches_across_a_gap_or_a_clock_jump(jump):
    stamps = DT * np.arange(40)
    stamps[20:] += jump
    steps = cut(stamps)
    assert steps.ends[:, 1] - steps.states[:, 1] == pytest.approx(1.0)
    assert steps.irregular == 1
    late = steps.commands(1).ravel()
    assert np.isnan(late[steps.states[:, 1] == 20]).all()
    assert np.nanmax(np.abs(late - steps.states[:, 1] + 1)) < 1e-3


def test_sparse_commands_stand_until_the_next_and_are_unknown_before_the_first():
    commands = cut(DT * np.arange(200), [1, 2, 3], [0.1, 0.51, 3.0]).commands().ravel()
    assert np.isnan(commands[:5]).all()
    assert commands[5:] == pytest.approx([1] * 20 + [1.5] + [2] * 124 + [3] * 49)


@pytest.mark.parametrize(("last", "expected"), [(5.0, np.nan), (0.0, 0.0)])
def test_when_a_stream_of_commands_ends_only_the_stop_command_is_known_to_stand(last, expected):
    commands = cut(DT * np.arange(60), [5.0] * 29 + [last], DT * np.arange(30)).commands()
    assert commands[31:].ravel() == pytest.approx([expected] * 28, nan_ok=True)


def test_a_slow_sensors_repeated_readings_are_not_taken_for_measurements():
    steps = cut(DT * np.arange(300), velocities=(np.arange(300) + 1) // 3)
    assert (steps.counts == 3).all()
    assert steps.ends[:, 1] - steps.states[:, 1] == pytest.approx(1.0)


def test_states_far_slower_than_dt_are_refused_with_both_fixes():
    with pytest.raises(InputError, match=r"every 20 s, but plant.dt is 0.02 s.*scale it"):
        cut(20.0 * np.arange(30))
