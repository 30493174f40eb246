"""Finite linear MDPs whose costs change between episodes, with exact values by dynamic programming."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np

from safelin_ros.arrays import Array


@dataclass(frozen=True)
class Problem:
    """Episodes start in state 0. An episode's losses are a mixture of the two tables."""

    features: Array  # [states, actions, d]
    transitions: Array  # [horizon, states, actions, states]
    losses: Array  # [2, horizon, states, actions]

    @property
    def horizon(self) -> int:
        return len(self.transitions)

    @cached_property
    def _thresholds(self) -> list:
        return self.transitions.cumsum(axis=-1)[..., :-1].tolist()

    def roll_out(self, act: Callable[[int, int], int], random: Random) -> tuple[list[int], list[int]]:
        """The states and actions of one episode under `act(step, state)`."""
        states, actions, state = [], [], 0
        for step, thresholds in enumerate(self._thresholds):
            action = act(step, state)
            states.append(state)
            actions.append(action)
            state = bisect(thresholds[state][action], random.random())
        return states, actions

    def values(self, policy: Array) -> Array:
        """The expected loss of an episode under each table, for a policy [horizon, states, actions]."""
        value = np.zeros((2, len(self.features)))
        for step in reversed(range(self.horizon)):
            future = np.einsum("sat,mt->msa", self.transitions[step], value)
            value = (policy[step] * (self.losses[:, step] + future)).sum(axis=-1)
        return value[:, 0]

    def best_total(self, mixtures: Array) -> float:
        """The total loss of the best fixed policy in hindsight, for mixtures [episodes, 2]."""
        total = np.tensordot(mixtures.sum(axis=0), self.losses, axes=1)
        value = np.zeros(len(self.features))
        for step in reversed(range(self.horizon)):
            value = (total[step] + self.transitions[step] @ value).min(axis=-1)
        return float(value[0])

    def uniform_regret(self, mixtures: Array) -> float:
        uniform = np.full(self.losses.shape[1:], 1 / self.losses.shape[-1])
        return float(mixtures.sum(axis=0) @ self.values(uniform)) - self.best_total(mixtures)


def random_linear(seed: int, states: int = 15, actions: int = 3, size: int = 5, horizon: int = 4) -> Problem:
    """Features and next-state distributions from Dirichlet(0.3); cost vectors uniform on [0, 1]."""
    rng = np.random.default_rng(seed)
    features = rng.dirichlet(np.full(size, 0.3), (states, actions))
    successors = rng.dirichlet(np.full(states, 0.3), (horizon, size))
    costs = rng.random((2, horizon, size))
    return Problem(
        features,
        np.einsum("sad,hdt->hsat", features, successors),
        np.einsum("sad,mhd->mhsa", features, costs),
    )


def tabular(transitions: Array, losses: Array) -> Problem:
    _, states, actions, _ = transitions.shape
    return Problem(np.eye(states * actions).reshape(states, actions, -1), transitions, losses)


def river_swim(seed: int, offset: float = 1.0, states: int = 5, horizon: int = 10) -> Problem:
    """A small reward at the near bank, a large one against the current. Loss is `offset` minus reward."""
    moves = np.zeros((states, 2, states))
    for state in range(states):
        back, ahead = max(state - 1, 0), min(state + 1, states - 1)
        moves[state, 0, back] = 1
        np.add.at(moves[state, 1], [back, state, ahead], [0.05, 0.35, 0.6])
    rng = np.random.default_rng(seed)
    rewards = np.zeros((2, horizon, states, 2))
    rewards[:, :, 0, 0] = rng.uniform(0.01, 0.05, (2, 1))
    rewards[:, :, -1, 1] = [[1.0], [0.5]]
    return tabular(np.stack([moves] * horizon), offset - rewards)


def combination_lock(seed: int, offset: float = 1.0, actions: int = 3, horizon: int = 6) -> Problem:
    """One sequence of actions wins a prize; a wrong action ends the attempt with a small reward."""
    rng = np.random.default_rng(seed)
    steps, code = np.arange(horizon), rng.integers(actions, size=horizon)
    transitions = np.zeros((horizon, 2, actions, 2))
    transitions[..., 1] = 1
    transitions[steps, 0, code] = [1, 0]
    rewards = np.zeros((2, horizon, 2, actions))
    rewards[:, :, 0] = rng.uniform(0.02, 0.1, (2, 1, 1))
    rewards[:, steps, 0, code] = 0
    rewards[:, -1, 0, code[-1]] = [1.0, 0.5]
    return tabular(transitions, offset - rewards)


def route_graph(seed: int, width: int = 3, horizon: int = 3) -> Problem:
    """Each action picks one waypoint of the next layer. A leg costs 0.2 to 0.4, and 0.5 more if congested."""
    rng = np.random.default_rng(seed)
    transitions = np.broadcast_to(np.eye(width), (horizon, width, width, width))
    congested = rng.random((2, horizon, 1, width)) < 0.4
    return tabular(transitions, rng.uniform(0.2, 0.4, (horizon, width, width)) + 0.5 * congested)


def shortcut(seed: int) -> Problem:
    """A route graph whose legs cost 0.5 to 0.6, but those to one waypoint: 1 when blocked, 0.1 when open."""
    rng, graph = np.random.default_rng(seed), route_graph(seed)
    losses = np.stack([rng.uniform(0.5, 0.6, graph.losses.shape[1:])] * 2)
    losses[:, rng.integers(graph.horizon), :, rng.integers(losses.shape[-1])] = [[1.0], [0.1]]
    return tabular(graph.transitions, losses)


def schedule(costs: str, episodes: int) -> Array:
    """Each episode's mixture of the two loss tables, [episodes, 2]."""
    index = np.arange(episodes)
    second = {
        "fixed": np.zeros(episodes),
        "switching": index // 137 % 2,
        "slow switching": index * 10 // episodes % 2,
        "one change": index >= episodes / 10,
        "drifting": index / episodes,
    }[costs]
    return np.stack([1.0 - second, second], axis=1)
