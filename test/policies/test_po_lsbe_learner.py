from functools import partial
from random import Random

import numpy as np
import pytest

from benchmarks.po_lsbe.problems import random_linear, route_graph, schedule
from benchmarks.po_lsbe.regret import play, policy_table, regret
from safelin_ros.policies import PoLsbe

PROBLEM = random_linear(500, states=5, size=3, horizon=3)
PHI = PROBLEM.features


def paper_loss(episode, data, policy, settings):
    """Q - B of one episode estimated from `data`, as the paper writes it."""
    states, actions, losses = episode
    gamma, beta = settings.regularisation, settings.cost_bonus
    result, value = np.zeros(policy.shape), np.zeros(len(PHI))
    for h in (2, 1, 0):
        taken = np.array([PHI[other[0][h], other[1][h]] for other in data])
        following = np.array([value[other[0][h + 1]] if h < 2 else 0.0 for other in data])
        inverse = np.linalg.inv(gamma * np.eye(3) + taken.T @ taken / len(data))
        inverse_gram = np.linalg.inv(np.eye(3) + taken.T @ taken)
        width, optimism = (np.einsum("sai,ij,saj->sa", PHI, m, PHI) ** 0.5 for m in (inverse, inverse_gram))
        bonus = beta * (width + (policy[h] * width).sum(axis=1, keepdims=True))
        bonus += PHI @ inverse_gram @ taken.T @ following + settings.dynamics_bonus * optimism
        bonus = bonus.clip(0, 2 * beta * (3 - h) / gamma**0.5)
        value = (policy[h] * bonus).sum(axis=1)
        result[h] = PHI @ inverse @ PHI[states[h], actions[h]] * sum(losses[h:]) - bonus
    return result


def descended(policy, loss, settings):
    weights = policy * np.exp(-settings.step_size * loss)
    return weights / weights.sum(axis=-1, keepdims=True)


def play_one(learner, random):
    episode = (*PROBLEM.roll_out(learner.act, random), [random.uniform(-1, 1) for _ in range(3)])
    learner.finish_episode(*episode)
    return episode


@pytest.mark.parametrize("features", [PHI, PHI.__getitem__], ids=["table", "callable"])
@pytest.mark.parametrize("dynamics_bonus", [0.01, 0.6], ids=["unclipped", "partly clipped"])
def test_blocks_follow_algorithm_1(features, dynamics_bonus):
    learner = PoLsbe(features, 3, 100, rollouts=4, step_size=0.3, dynamics_bonus=dynamics_bonus)
    policy, random = np.full((3, 5, 3), 1 / 3), Random(0)
    for _ in range(6):
        block = [play_one(learner, random) for _ in range(7)]
        assert np.allclose(policy_table(learner, PROBLEM), policy, rtol=1e-9, atol=0)
        block.append(play_one(learner, random))
        loss = sum(paper_loss(episode, block[4:], policy, learner.settings) for episode in block[:4])
        loss += sum(paper_loss(episode, block[:4], policy, learner.settings) for episode in block[4:])
        policy = descended(policy, loss / 4, learner.settings)
    assert learner.updates == 6


@pytest.mark.parametrize("features", [PHI, PHI.__getitem__], ids=["table", "callable"])
def test_simulator_version_follows_algorithm_4(features):
    data, policy, random = [], np.full((3, 5, 3), 1 / 3), Random(0)

    def simulator(act):
        data.append(PROBLEM.roll_out(act, random))
        return data[-1]

    learner = PoLsbe(features, 3, 100, simulator=simulator, rollouts=5, step_size=0.05)
    for _ in range(5):
        data.clear()
        episode = play_one(learner, random)
        assert len(data) == 5
        policy = descended(policy, paper_loss(episode, data, policy, learner.settings), learner.settings)
        assert np.allclose(policy_table(learner, PROBLEM), policy, rtol=1e-9, atol=0)


@pytest.mark.parametrize("costly", range(6))
def test_no_episode_is_estimated_from_its_own_half_block(costly):
    # Each episode takes its own action. Its loss is weighted by 1 / gamma only if the covariance
    # holds none of its half-block, whose members share a feature.
    features = np.zeros((1, 7, 2))
    features[0, :3, 0] = features[0, 3:6, 1] = 1
    learner = PoLsbe(features, 1, 6, rollouts=3, regularisation=0.1, step_size=1, cost_bonus=0)
    for episode in range(6):
        learner.finish_episode([0], [episode], [float(episode == costly)])
    chances = learner.probabilities(0, 0)
    assert np.log(chances[6] / chances[costly]) == pytest.approx(1 / 0.1 / 3)


def test_actions_are_drawn_from_the_probabilities():
    learner, random = PoLsbe(PHI, 3, 100, rollouts=4), Random(0)
    for _ in range(8):
        play_one(learner, random)
    learner.probabilities(1, 2)[:] = 0  # the caller's copy
    chances = learner.probabilities(1, 2)
    assert np.ptp(chances) > 0.1
    assert np.allclose(np.bincount([learner.act(1, 2) for _ in range(10_000)]) / 10_000, chances, atol=0.02)


@pytest.mark.parametrize(
    ("family", "episodes", "options", "limit"),
    [
        (random_linear, 20_000, {}, 0.15),
        (random_linear, 30_000, {"inverse": "mgr"}, 0.45),
        (route_graph, 2000, {}, 0.35),
    ],
)
def test_defaults_leave_a_small_share_of_the_uniform_regret(family, episodes, options, limit):
    mixtures, learned, uniform = schedule("switching", episodes), 0.0, 0.0
    for seed in range(500, 503):
        problem = family(seed)
        learner = PoLsbe(problem.features, problem.horizon, episodes, seed, **options)
        learned += regret(learner, problem, mixtures, seed)
        uniform += problem.uniform_regret(mixtures)
    assert learned < limit * uniform


def test_simulator_version_with_defaults_beats_the_uniform_policy():
    problem, mixtures = random_linear(500), schedule("fixed", 4000)
    learner = PoLsbe(problem.features, 4, 4000, simulator=partial(problem.roll_out, random=Random(0)))
    assert sum(1 for _ in play(learner, problem, mixtures, 0)) == learner.updates
    last = 4000 * problem.values(policy_table(learner, problem))[0] - problem.best_total(mixtures)
    assert last < 0.4 * problem.uniform_regret(mixtures)


def test_callable_features_generalise_over_continuous_states():
    rng = np.random.default_rng(0)
    learner = PoLsbe(lambda x: np.kron(np.eye(2), [x, 1 - x]), horizon=1, episodes=1000)
    for position in rng.random(1000):
        action = learner.act(0, position)
        learner.finish_episode([position], [action], [abs(position - action)])
    assert learner.probabilities(0, 0.1)[0] > 0.95
    assert learner.probabilities(0, 0.9)[1] > 0.95


def test_exact_values_match_the_mean_of_played_episodes():
    learner, random = PoLsbe(PHI, 3, 100), Random(0)
    paths = np.array([PROBLEM.roll_out(learner.act, random) for _ in range(5000)])
    played = PROBLEM.losses[:, np.arange(3), paths[:, 0], paths[:, 1]].sum(axis=-1).mean(axis=-1)
    assert np.allclose(played, PROBLEM.values(policy_table(learner, PROBLEM)), atol=0.02)
