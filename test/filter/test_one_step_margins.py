"""The one-step margins, against the formulas of docs/guarantee.md worked out by hand for the pendulum."""

import math

import numpy as np
import pytest

from safelin_ros.estimation.belief import Noise
from safelin_ros.estimation.residuals import ResidualTracker
from safelin_ros.scenario import Scenario

DT, AHEAD = 0.02, 0.25
SCENARIO = Scenario.load(
    "pendulum", ["barriers={swing: {type: bounds, state: angle, max: 1, lookahead: 0.25}}"]
)
BALL = SCENARIO.simulated_ball()
NOISE = Noise(np.array([0.001, 0.02]), np.array([0.004, 0.03]), np.array([0.002, 0.01]))
QUANTILE = math.sqrt(2 * math.log(2 * (10 / DT) / 0.005))
ETA = -math.expm1(-5 * DT)


def summed(eta):
    """The deviation of `sum (1 - eta)^j noise_j`."""
    return math.sqrt(sum((1 - eta) ** (2 * j) for j in range(2000)))


def condition_at(state, delay, drift=0.0, noise=NOISE):
    condition = SCENARIO.condition(BALL)
    condition.follow(condition.settings, noise, delay)
    start = condition.at(np.array(state), [np.array([2.0])] * delay, np.array([drift, 0.0]))
    return condition, start


@pytest.mark.parametrize("delay", [0, 3])
def test_the_slack_is_the_documented_one(delay):
    state, command, drift = np.array([0.4, 0.5]), np.array([9.0]), 0.05
    condition, start = condition_at(state, delay, drift)
    model = condition.model
    radius, weights = model.confidence.radius(NOISE.step), np.array([1.0, AHEAD])
    per_doubt = radius * [1 + ETA * AHEAD / DT, 1]

    once = 0.0
    for _ in range(delay):
        change, novelty = model.evaluate(model.points(state, np.array([2.0])))
        state, once = state + change, once + per_doubt[0] * math.sqrt(novelty[0])
    np.testing.assert_allclose(start, state)

    late = sum(j * j for j in range(delay + 1))
    below = NOISE.persistent[0] * (summed(DT / AHEAD) + delay * ETA * summed(ETA))
    below += NOISE.persistent[1] * DT * math.sqrt(late)
    response = np.convolve(DT / AHEAD * (1 - DT / AHEAD) ** np.arange(999), (1 - ETA) ** np.arange(999))
    below -= NOISE.step[1] * AHEAD * (summed(ETA) - np.linalg.norm(response))
    once += QUANTILE * (max(below, 0) + NOISE.doubt[0])

    change, novelty = model.evaluate(model.points(state, command))
    noise = QUANTILE * summed(ETA) * (NOISE.persistent * [1, 1 + delay * DT / AHEAD]) @ weights
    level = 1 - state @ weights - AHEAD * drift
    expected = -change @ weights - (per_doubt * np.sqrt(novelty)) @ weights + ETA * (level - noise - once)
    assert below > 0
    assert condition.slack(model.points(state[None], command[None])).item() == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize("delay", [0, 3])
def test_the_promise_ends_where_the_next_state_could_be_outside(delay):
    def room_and_promise(angle):
        condition, start = condition_at([angle, 0.5], delay)
        points = condition.model.points(start[None], np.array([[9.0]]))
        (change, novelty), _ = condition.model.evaluate(points), condition.slack(points)
        doubt = (delay + 1) * condition.model.confidence.radius(NOISE.step)[0] * math.sqrt(novelty[0, 0])
        noise = QUANTILE * math.sqrt((delay + 1) * NOISE.step[0] ** 2 + NOISE.doubt[0] ** 2)
        return 1 - start[0] - change[0, 0] - doubt - noise, condition.ends_inside(np.array([angle, 0.5]))

    edge = 0.9
    for _ in range(8):
        edge += room_and_promise(edge)[0]
    assert room_and_promise(edge - 1e-7)[1] and not room_and_promise(edge + 1e-7)[1]


def test_a_command_that_stands_for_several_steps_pays_for_the_doubt_of_each():
    def doubt_paid(hold):
        condition, still = SCENARIO.condition(BALL), np.zeros(2)
        condition.follow(condition.settings, Noise(NOISE.step, still, still), 0, hold)
        condition.at(still)
        points = condition.model.points(still[None], np.zeros((1, 1)))
        return (condition.mean_slack(points) - condition.slack(points)).item()

    assert doubt_paid(3) > 2.8 * doubt_paid(1) > 0


def test_the_tracked_noise_has_headroom_and_lasting_errors_count_as_they_add_up():
    tracker = ResidualTracker(np.ones(2), np.zeros(2), np.ones(2), 1000)
    tracker.eta = ETA
    for step in range(1000):
        tracker.update(np.array([(-1.0) ** step, 1.0]))
    assert tracker.noise == pytest.approx([1.2, 1.2])
    assert tracker.persistent_noise == pytest.approx([1.2, 1.2 / ETA / summed(ETA)], rel=1e-3)


def test_a_state_that_is_outside_now_is_not_promised_although_the_next_is_inside():
    condition, start = condition_at([1.001, -3.0], 0)
    condition.slack(condition.model.points(start[None], np.zeros((1, 1))))
    assert not condition.ends_inside(start)
    assert condition.ends_inside(np.array([0.999, -3.0]))
