import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.resources import config_directory
from safelin_ros.runs.learn import Training
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

FITTED = "simulator.initial_samples=200"
COSTS = """
import numpy as np
def per_state(state, command): return state**2
def unbatched(state, command): return float(state[0])
def holed(state, command): return np.where(command[..., 0] == 3, np.nan, 2 + 2 * np.cos(state[..., 0]))
def plain(state, command): return 2 + 2 * np.cos(state[..., 0])
def huge(state, command): return 1024 * plain(state, command)
"""


@pytest.fixture
def with_cost(tmp_path):
    (tmp_path / "task.yaml").write_text((config_directory() / "swing_up.yaml").read_text())
    (tmp_path / "costs.py").write_text(COSTS)
    return lambda name: Scenario.load(
        tmp_path / "task.yaml", [FITTED, f"policy={{type: mppi, cost: 'costs:{name}'}}"]
    )


def upright(episode):
    return np.cos(episode.last_state[0]) < -0.85


def test_it_plans_on_a_hopeful_model_from_the_ball_and_with_no_exploration_on_the_centre():
    scenario = Scenario.load("swing_up")
    ball, policy = scenario.ball(), scenario.policy()
    confidence = scenario.condition(ball).model.confidence
    policy.act(0.0, np.array([0.7, 0.0]))
    first, second = policy.begin_episode(ball), policy.begin_episode(ball)
    assert confidence.contains(first) and confidence.contains(second)
    assert not np.array_equal(first, second)
    policy.exploration = 0.0
    np.testing.assert_array_equal(policy.begin_episode(ball), confidence.center)


@pytest.mark.parametrize("rule", ["paper", "robust"])
def test_only_the_papers_filter_holds_the_drawn_model_while_new_balls_arrive(rule):
    scenario = Scenario.load("swing_up", [FITTED, f"safety.rule={rule}"])
    loop = Loop(scenario)
    drawn = scenario.policy().begin_episode(loop.estimator.ball)
    loop.run(duration=1.0, detail=False)
    model = loop.core.tracker.model
    assert model.ball.samples > 210
    np.testing.assert_array_equal(model.weights, drawn if rule == "paper" else model.confidence.center)


def test_a_planner_that_knows_the_barrier_is_corrected_less_and_does_better():
    aware, blind = (
        Training(Scenario.load("cart_pole", [FITTED, f"policy.barrier_weight={weight}"])).episode()
        for weight in (3, 0)
    )
    assert aware.corrected < 0.6 * blind.corrected
    assert aware.cost < 0.8 * blind.cost


def test_a_plan_keeps_to_the_rate_limits():
    scenario = Scenario.load("swing_up", [FITTED, "plant.command_rate_limits={torque: 20}"])
    record = Loop(scenario).run(detail=False)
    assert np.abs(np.diff(record.nominal, axis=0, prepend=0)).max() <= 20 * scenario.plant.dt + 1e-5
    assert np.abs(record.nominal).max() > 2.5


def test_it_swings_up_through_a_stated_delay():
    delay = ["plant.command_delay=0.1", "simulator.faults.delay=0.1", "policy.episode_duration=4"]
    episode = Training(Scenario.load("swing_up", [FITTED, *delay])).episode()
    assert upright(episode) and not episode.crossed


def test_a_users_cost_gives_the_same_motion_in_any_unit(with_cost):
    plain, huge = (Training(with_cost(name)).episode() for name in ("plain", "huge"))
    assert upright(plain)
    assert huge.cost == pytest.approx(1024 * plain.cost, rel=1e-3)


def test_rollouts_whose_cost_is_nan_are_dropped(with_cost):
    record = Loop(with_cost("holed")).run(duration=1.0, detail=False)
    assert np.isfinite(record.nominal).all() and record.nominal.any()


@pytest.mark.parametrize(
    ("name", "message"), [("per_state", "one number"), ("unbatched", "any leading shape"), ("plan", "plain")]
)
def test_a_faulty_cost_is_named_at_load(with_cost, name, message):
    with pytest.raises(InputError, match=message):
        with_cost(name).policy()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("policy={type: mppi}", "give the task"),
        ("policy.cost=a:b", "one or the other"),
        ("policy.weights={angel: 1}", "did you mean 'angle'"),
        ("policy.horizon=0.05", "policy.horizon"),
        ("policy.samples=1000000000", "past the limit"),
    ],
)
def test_an_impossible_task_is_refused(override, message):
    with pytest.raises(InputError, match=message):
        Scenario.load("swing_up", [override]).policy()
