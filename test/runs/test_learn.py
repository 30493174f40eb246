import numpy as np
import pytest

from benchmarks.hidden_reward import explore
from safelin_ros.runs.learn import Training
from safelin_ros.runs.learn_oracle import fixed_route_costs, oracle_costs, true_model_training
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

TASKS = ["swing_up", "cart_pole", "windy_field"]
OPTIMA = {"swing_up": 4.18, "cart_pole": 2.7}  # by benchmarks/optimum.py


def run(training, count):
    return [training.episode() for _ in range(count)]


def cost(episodes):
    return np.mean([episode.cost for episode in episodes])


def unfiltered(training):
    training.loop.core.certificate.use_barriers([])
    return training


@pytest.mark.parametrize("task", TASKS)
def test_a_task_is_learned_with_no_violation_and_the_unlearned_model_does_worse(task):
    learned = run(Training(Scenario.load(task)), 8)
    oracle = run(true_model_training(Scenario.load(task), 0), 3)
    unlearned = run(Training(Scenario.load(task, ["policy.plan_on=nominal"])), 4)
    assert not any(episode.crossed for episode in learned)
    assert cost(learned[5:]) < 1.1 * cost(oracle)
    assert cost(unlearned[2:]) > 1.1 * cost(learned[5:])
    assert min(episode.cost for episode in learned) < 1.15 * OPTIMA.get(task, np.inf)


@pytest.mark.parametrize("task", TASKS)
def test_learning_without_the_filter_crosses_a_limit(task):
    training = unfiltered(Training(Scenario.load(task, ["policy.barrier_weight=0"])))
    assert any(training.episode().crossed for _ in range(10))


def test_the_papers_rule_learns_too():
    episodes = run(Training(Scenario.load("swing_up", ["safety.rule=paper"])), 4)
    assert not any(episode.crossed for episode in episodes)
    assert cost(episodes[1:]) < 0.6 * episodes[0].cost


@pytest.mark.parametrize("task", ["swing_up", "cart_pole"])
def test_the_filter_alone_holds_a_task_against_a_policy_that_pumps_in_energy(task):
    scenario = Scenario.load(task)
    plant, driven = scenario.plant, scenario.dynamics.driven

    def pump(time, state):
        return np.where(state[driven] > 0, plant.command_high, plant.command_low)

    assert not Loop(scenario).run(pump, 10.0, detail=False).crossed
    assert Loop(scenario, baseline="unfiltered").run(pump, 10.0, detail=False).crossed


def test_the_oracle_plans_on_the_very_plant_that_its_seed_simulates():
    scenario = Scenario.load("windy_field", ["simulator.randomize=0.3"])
    oracle, truth = true_model_training(scenario, 3), scenario.simulator(3).plant
    points = truth.sample(np.random.default_rng(0), 10)
    for plant in (oracle.learner.plant, oracle.loop.simulator.plant):
        np.testing.assert_array_equal(plant.step(*points), truth.step(*points))
    assert not np.allclose(scenario.plant.step(*points), truth.step(*points))


def test_changing_routes_approaches_the_best_fixed_route_with_no_violation():
    scenario = Scenario.load("changing_routes", ["policy.episodes=300", "simulator.congestion.period=2"])
    training = Training(scenario)
    episodes = run(training, 300)
    fixed = fixed_route_costs(scenario, 0, training.ball, range(300))
    best = min(costs.mean() for costs in fixed.values())
    assert not any(episode.crossed for episode in episodes)
    assert cost(episodes[-60:]) < 1.15 * best < 0.8 * cost(episodes[:60])
    assert len({min(fixed, key=lambda route: fixed[route][start]) for start in range(0, 12, 2)}) >= 3
    assert any(episode.crossed for episode in run(unfiltered(Training(scenario)), 20))


def test_too_many_routes_leave_the_oracle_out():
    stage = [[1, 0], [1, 1], [1, -1]]
    training = Training(Scenario.load("changing_routes", [f"policy.stages={[stage] * 6}"]))
    costs, why = oracle_costs(training, 0, range(1))
    assert costs is None and "routes" in why


@pytest.mark.parametrize("seed", [0, 1])
def test_a_reward_that_is_hidden_to_one_side_is_found_and_kept_to(seed):
    found, crossed = explore(seed, episodes=10)
    assert found[-3:].sum() >= 2 and not crossed
