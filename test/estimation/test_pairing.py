import numpy as np
import pytest

from safelin_ros.estimation.command_log import KEPT, CommandLog
from safelin_ros.estimation.pairing import is_regular, one_step
from safelin_ros.scenario import Scenario


@pytest.fixture(scope="module")
def plant():
    return Scenario.load("pendulum").plant


def test_a_dropped_message_or_a_clock_jump_is_not_a_regular_gap():
    assert is_regular(np.array([0.9, 1.3, 2.0, 0.0, -1.0]), 1.0).tolist() == [True, True, False, False, False]
    assert not is_regular(5.0, 5.0)


def test_stamp_jitter_leaves_the_next_state_alone_and_a_longer_gap_scales_it(plant):
    after = one_step(plant, np.zeros((2, 2)), np.ones((2, 2)), np.array([1.08, 1.25]))
    assert after == pytest.approx(np.array([[1.0, 1.0], [0.8, 0.8]]))


def test_a_step_across_pi_goes_the_short_way(plant):
    after = one_step(plant, np.array([3.1, 0.0]), np.array([-3.1, 0.0]), 2.0)
    assert after[0] == pytest.approx(np.pi)


def test_over_several_steps_a_true_model_gives_its_own_first_step_plus_a_share_of_the_miss(plant):
    state, command = np.array([0.5, 2.0]), np.array([3.0])
    end = state
    for _ in range(4):
        end = plant.step(end, command)
    after = one_step(plant, state, end + np.array([0.0, 0.2]), 4.0, plant.step, command)
    assert after == pytest.approx(plant.step(state, command) + np.array([0.0, 0.1]))


def test_each_command_stands_until_the_next_and_the_stop_command_before_them_all(plant):
    log = CommandLog(plant)
    for time, command in ((1.0, 5.0), (2.0, 6.0), (2.0, 7.0), (3.0, 7.0)):
        log.add(time, [command])
    assert log.sent.at(np.array([0.9, 1.0, 1.9, 2.0, 9.0])).ravel().tolist() == [0, 5, 5, 7, 7]


def test_the_log_keeps_its_newest_commands_in_bounded_memory(plant):
    log = CommandLog(plant)
    for step in range(1, 5 * KEPT):
        log.add(step, [float(step)])
    recent = np.arange(4 * KEPT, 5 * KEPT)
    assert (log.sent.at(recent + 0.5).ravel() == recent).all()
    assert len(log.sent.times) <= 2 * KEPT
