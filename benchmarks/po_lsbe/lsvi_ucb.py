"""LSVI-UCB (Jin, Yang, Wang and Jordan, 2020): a baseline that assumes the costs do not change."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.policies.po_lsbe.covariance import weighted_norm


class LsviUcb:
    """Greedy on Q = phi^T w - bonus |phi|_(Lambda^-1), with w regressed on all episodes so far.

    Losses are measured from the lowest possible, so that the ridge prior of zero is optimistic.
    It plans again whenever the data has grown by 1%, so that long runs stay affordable.
    """

    def __init__(self, features: Array, horizon: int, lowest_loss: float, bonus: float = 1.0) -> None:
        states, actions, _ = features.shape
        self._features, self._lowest_loss, self._bonus = features, lowest_loss, bonus
        self._moves = np.zeros((horizon, states, actions, states))
        self._losses = np.zeros((horizon, states, actions))
        self._recent: list[tuple] = []
        self._episodes = self.updates = 0
        self._plan()

    def _plan(self) -> None:
        horizon, states, actions = self._losses.shape
        flat = self._features.reshape(states * actions, -1)
        value, self._choices = np.zeros(states), [[0]] * horizon
        for step in reversed(range(horizon)):
            visits = self._moves[step].sum(axis=-1).ravel()
            inverse = np.linalg.inv(np.eye(flat.shape[1]) + flat.T * visits @ flat)
            weights = inverse @ ((self._losses[step] + self._moves[step] @ value).ravel() @ flat)
            optimistic = self._features @ weights - self._bonus * weighted_norm(self._features, inverse)
            self._choices[step] = optimistic.argmin(axis=-1).tolist()
            value = np.maximum(optimistic.min(axis=-1), 0.0)
        self.updates += 1

    def probabilities(self, step: int, state: int) -> Array:
        return np.eye(self._features.shape[1])[self.act(step, state)]

    def act(self, step: int, state: int) -> int:
        return self._choices[step][state]

    def finish_episode(self, states: list[int], actions: list[int], losses: list[float]) -> None:
        self._recent.append((states, actions, losses))
        self._episodes += 1
        if len(self._recent) >= 0.01 * self._episodes:
            self._count(*map(np.array, zip(*self._recent, strict=True)))
            self._recent = []
            self._plan()

    def _count(self, states: Array, actions: Array, losses: Array) -> None:
        steps = np.arange(states.shape[1])
        # The last step's successor has value zero, so any state can stand for it.
        np.add.at(self._moves, (steps, states, actions, np.roll(states, -1, axis=1)), 1)
        np.add.at(self._losses, (steps, states, actions), losses - self._lowest_loss)
