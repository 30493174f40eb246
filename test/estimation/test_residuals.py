import numpy as np
import pytest

from safelin_ros.estimation.residuals import ResidualTracker


def alarms(errors):
    """The steps at which a tracker that was fitted on a noise of 1 finds a change."""
    tracker = ResidualTracker(np.ones(2), np.ones(2), np.zeros(2), samples=2000)
    tracker.eta = 0.1
    return [step for step, error in enumerate(errors) if tracker.update(error)]


@pytest.mark.parametrize("seed", range(5))
def test_a_sensor_that_is_noisier_than_in_the_fit_is_no_change_of_the_plant(seed):
    assert not alarms(20 * np.random.default_rng(seed).standard_normal((300, 2)))


def test_a_lasting_error_is_a_change_even_from_the_start():
    assert alarms(20 + np.random.default_rng(0).standard_normal((30, 2)))


def test_noise_that_grows_later_sounds_the_alarm_but_not_for_long():
    errors = np.random.default_rng(0).standard_normal((400, 2))
    errors[100:] *= 20
    assert 1 <= len(alarms(errors)) <= 2
