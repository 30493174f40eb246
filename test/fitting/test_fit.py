import numpy as np
import pytest

from benchmarks.fit.driving import drive, pendulum_driver
from safelin_ros import InputError
from safelin_ros.arrays import wrap
from safelin_ros.fitting.fit import fit_logs
from safelin_ros.fitting.summary import fit_result
from safelin_ros.learning.confidence import ConfidenceSet
from safelin_ros.recording.logs.log import Log
from safelin_ros.scenario import Scenario

PENDULUM = Scenario.load("pendulum")
GAIN = 0.333 / 0.6  # believed inertia over the true one
ROWS = drive(PENDULUM, pendulum_driver(), 16.0)
GUSTS = "simulator.gusts={velocity: 0.05}"
SENSOR_NOISE = "simulator.faults.sensor_noise={velocity: 0.1, angle: 0.005}"
HANGING = "simulator.initial_state={angle: 3.14}"
ROBOT = Scenario(
    {
        "plant": {
            "type": "diff_drive",
            "dt": 0.05,
            "command_limits": {"linear": [-1, 1], "angular": [-2, 2]},
        },
        "barriers": {"wall": {"type": "bounds", "state": "x", "max": 5}},
        "simulator": {"parameters": {"response_time": 0.1}, "noise": {"speed": 0.005, "yaw_rate": 0.01}},
        "policy": {"type": "random"},
    }
)
ROBOT_GAIN = np.expm1(-0.05 / 0.1) / np.expm1(-0.05 / 0.2)


def fit(rows, scenario=PENDULUM):
    states, commands = np.hsplit(rows[:, 1:], [len(scenario.plant.states)])
    return fit_logs(scenario, [Log("log", "", rows[:, 0], states, rows[:, 0], commands)])


def fit_late(delay, act, *overrides):
    scenario = Scenario.load("pendulum", [f"simulator.faults.delay={0.02 * delay}", *overrides])
    return fit(drive(scenario, act, 12.0), scenario)


def assert_true_model(result):
    assert result.commands[0].gain == pytest.approx(GAIN, abs=0.03)
    assert result.ball.noise_floor[1] == pytest.approx(0.02, rel=0.1)


def test_a_clean_log_gives_the_true_noise_and_a_ball_that_holds_the_true_plant():
    result, dynamics = fit(ROWS), PENDULUM.dynamics
    assert_true_model(result)
    assert not result.left_out and not fit_result(PENDULUM.plant, result)["warnings"]
    assert result.held_out.error[1] < 0.4 * result.held_out.nominal_error[1]
    assert result.held_out.coverage.min() >= 0.99
    states, commands = dynamics.plant.sample(np.random.default_rng(0), 50)
    error = dynamics.residual(states, commands, PENDULUM.simulator().plant.step(states, commands))
    truth = np.linalg.lstsq(dynamics.features(states, commands)[:, 0], error, rcond=None)[0].T
    assert ConfidenceSet(dynamics, result.ball, 0.005).contains(truth)


def test_wrapping_the_angle_changes_nothing():
    rows = drive(
        Scenario.load("pendulum", [HANGING]), lambda time, state: [4 * np.sign(np.sin(9 * time))], 6.0
    )
    wrapped = rows.copy()
    wrapped[:, 1] = wrap(rows[:, 1])
    assert np.ptp(wrapped[:, 1]) > 6
    assert fit(wrapped).ball.current.weights == pytest.approx(fit(rows).ball.current.weights, abs=1e-7)


@pytest.mark.parametrize("size", [1.0, 30.0, 1e9])
def test_a_spike_costs_two_steps_and_harms_nothing(size):
    rows = ROWS.copy()
    rows[[100, 400], 2] += size
    result = fit(rows)
    assert_true_model(result)
    assert result.left_out == {"spoilt by a glitch": 4}


def test_a_stuck_sensor_teaches_nothing():
    rows, start = ROWS.copy(), np.abs(ROWS[:700, 2]).argmax()
    rows[start : start + 60, 1:3] = rows[start, 1:3]
    assert_true_model(fit(rows))


def test_a_few_commands_that_the_drive_clipped_are_left_out():
    rows = drive(Scenario.load("pendulum", [HANGING]), lambda t, state: [40.0 * np.sin(25 * t) ** 9], 12.0)
    result = fit(rows)
    assert_true_model(result)
    assert "with a command beyond plant.command_limits" in result.left_out


def test_a_robot_that_is_held_for_most_of_the_log_does_not_teach_that_commands_do_nothing():
    rows = drive(ROBOT, ROBOT.policy().act, 60.0)
    rows[400:, 1:4], rows[400:, 4:6] = rows[399, 1:4], 0.0
    result = fit(rows, ROBOT)
    assert result.left_out["in which the robot ignored its command"] >= 799
    assert [use.gain for use in result.commands] == pytest.approx([ROBOT_GAIN] * 2, rel=0.03)


@pytest.mark.parametrize("jitter", [0.0, 0.02, 0.05])
def test_a_pendulum_whose_brake_is_on_for_most_of_the_log_keeps_its_true_gain(jitter):
    held = np.tile(ROWS, (2, 1))
    held[:, 0], held[:, 1] = 16.0 + 0.02 * np.arange(len(held)), ROWS[-1, 1]
    held[:, 2] = np.random.default_rng(0).normal(0, jitter, len(held))
    assert_true_model(fit(np.vstack([ROWS, held])))


def test_a_log_in_which_the_robot_never_answered_is_refused():
    with pytest.raises(InputError, match="ignored its command"):
        fit(ROWS * [1, 0, 0, 1])


def test_states_slower_than_dt_give_the_true_lag_and_noise():
    policy, ticks = ROBOT.policy(), lambda time: round(time / 0.05) // 3 * 0.15
    result = fit(drive(ROBOT, lambda time, state: policy.act(ticks(time), state), 60.0)[::3], ROBOT)
    assert [use.gain for use in result.commands] == pytest.approx([ROBOT_GAIN] * 2, rel=0.03)
    assert 0.003 < result.ball.noise_floor[3] < 0.006


def test_a_command_that_the_log_never_exercised_is_named():
    policy = ROBOT.policy()
    result = fit(drive(ROBOT, lambda time, state: policy.act(time, state) * [1, 0], 15.0), ROBOT)
    assert [use.exercised for use in result.commands] == [True, False]
    assert "never exercised 'angular'" in fit_result(ROBOT.plant, result)["warnings"][0]


def test_a_motor_that_is_wired_backwards_is_refused():
    with pytest.raises(InputError, match="'torque' moves the robot the opposite way"):
        fit(ROWS * [1, 1, 1, -1])


def test_too_short_a_log_is_refused():
    with pytest.raises(InputError, match="only 9 steps can be used"):
        fit(ROWS[:10])


@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize(
    "trouble", [GUSTS, SENSOR_NOISE, "simulator.faults.drop_rate=0.05", "simulator.noise={}"]
)
def test_the_delay_is_found_in_a_closed_loop_log(delay, trouble):
    assert fit_late(delay, pendulum_driver(), trouble).ball.delay == pytest.approx(0.02 * delay)


@pytest.mark.parametrize("trouble", [GUSTS, SENSOR_NOISE])
def test_feedback_alone_does_not_pass_for_a_delay(trouble):
    result = fit_late(0, pendulum_driver(push=0.0), trouble)
    assert result.delay.steps == 0 and result.ball.delay is None


def test_under_a_constant_command_the_stated_delay_stands():
    result = fit_late(2, lambda time, state: [3.0], HANGING, "plant.command_delay=0.04")
    assert result.delay.steps == 2 and result.ball.delay is None


@pytest.mark.parametrize("delay", [0, 7])
def test_a_square_wave_gives_the_true_delay_and_not_one_a_period_or_half_a_period_away(delay):
    result = fit_late(delay, lambda time, state: [6.0 if round(time / 0.02) % 10 < 5 else -6.0], HANGING)
    assert result.delay.steps == delay


def test_a_wrongly_stated_delay_is_overruled():
    assert fit_late(1, pendulum_driver(), "plant.command_delay=0.1").ball.delay == pytest.approx(0.02)
