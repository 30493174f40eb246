import math

import numpy as np
import pytest

from safelin_ros import InputError
from safelin_ros.scenario import Scenario

JOINT = {
    "plant": {"type": "joint_group", "dt": 0.01, "joints": ["a"], "command_limits": {"a": [-2, 2]}},
    "barriers": {"end": {"type": "bounds", "state": "a", "max": 9}},
}


def run(commands, **simulator):
    """True states, readings and stamps of one joint with next to no lag."""
    robot = Scenario({**JOINT, "simulator": {"parameters": {"response_time": 1e-4}, **simulator}}).simulator()
    rows = []
    for command in commands:
        rows.append([*robot.state, *robot.measure(), robot.stamp])
        robot.step(np.array([command]))
    return np.hsplit(np.array(rows), [2, 4])


def test_a_drive_ramps_up_and_down_at_their_own_rates_through_a_reversal():
    speed = run([1.0] * 100 + [-1.0] * 100, drive={"acceleration": 2, "deceleration": {"a": 5}})[0][:, 1]
    slopes = np.diff(speed) / 0.01
    np.testing.assert_allclose(slopes[[10, 70, 110, 140, 190]], [2, 0, -5, -2, 0], atol=1e-9)


def test_a_drive_can_change_while_it_runs():
    change = {"time": 1.0, "drive": {"deceleration": 1}}
    speed = run([1.0] * 100 + [0.0] * 60, drive={"acceleration": 5}, faults={"changes": [change]})[0][:, 1]
    assert speed[150] == pytest.approx(0.5, abs=0.01)


def test_a_drive_overshoots_by_the_share_and_at_the_time_given():
    speed = run([1.0] * 100, drive={"overshoot": 0.35, "peak_time": 0.1})[0][:, 1]
    assert (speed.max(), speed[-1]) == pytest.approx((1.35, 1.0), abs=0.01)
    assert speed.argmax() in (10, 11)


def test_positions_come_in_counts_and_speeds_are_their_differences_over_the_stamps():
    sensor = {"encoder_counts": 4096, "differenced": True, "stamp_jitter": 0.001}
    truth, read, stamps = run([0.7] * 400, sensor=sensor)
    counts = read[:, 0] * 4096 / math.tau
    np.testing.assert_allclose(counts, np.rint(truth[:, 0] * 4096 / math.tau), atol=1e-9)
    np.testing.assert_allclose(read[1:, 1], np.diff(read[:, 0]) / np.diff(stamps[:, 0]))
    assert np.std(stamps[:, 0] - 0.01 * np.arange(400)) == pytest.approx(0.001, rel=0.2)


def test_an_averaged_speed_is_the_rolling_mean():
    truth, read, _ = run([1.0] * 20, sensor={"averaged": 10})
    assert read[[9, 10], 1] == pytest.approx([0.9, 1.0])
    assert (read[:, 0] == truth[:, 0]).all()


@pytest.mark.parametrize(
    ("name", "override", "message"),
    [
        ("pendulum", "drive.acceleration=1", "only for a velocity-commanded"),
        ("diff_drive", "drive.acceleration={liner: 1}", "did you mean 'linear'"),
        ("diff_drive", "sensor.encoder_counts=4096", "give counts by state"),
        ("car", "sensor.differenced=true", "no speeds"),
    ],
)
def test_what_the_plant_cannot_have_is_refused(name, override, message):
    with pytest.raises(InputError, match=message):
        Scenario.load(name, [f"simulator.{override}"]).simulator()
