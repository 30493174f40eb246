"""The exploration bonus, and its optimistic least-squares evaluation (OLSPE, Algorithm 2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.policies.po_lsbe.covariance import gram, weighted_norm
from safelin_ros.policies.po_lsbe.settings import Settings


class Rollouts(NamedTuple):
    """Episodes played under one policy."""

    features: Array  # of every action in each visited state, [horizon, count, actions, d]
    taken: Array  # features of the action taken, [horizon, count, d]
    probabilities: Array  # the policy in each visited state, [horizon, count, actions]


class Bonus(NamedTuple):
    """What fixes the bonus-to-go in every state. The fields share their leading axes."""

    inverse_covariance: Array  # Sigma^+, [..., d, d]
    inverse_gram: Array  # Lambda^-1, [..., d, d]
    weights: Array  # w, [..., d]
    ceiling: Array  # B^max, [...]

    def at(self, *index: int | slice | None) -> "Bonus":
        return Bonus(*(field[index] for field in self))

    @staticmethod
    def stack(bonuses: Sequence["Bonus"]) -> "Bonus":
        """Join bonuses [horizon] into one [horizon, len(bonuses)]."""
        return Bonus(*(np.stack(fields, axis=1) for fields in zip(*bonuses, strict=True)))

    def terms(self, features: Array, settings: Settings) -> tuple[Array, Array]:
        """The two parts of the bonus-to-go that do not depend on the policy, each [..., actions].

        width = beta |phi|_(Sigma^+), and base = width + phi^T w + beta^P |phi|_(Lambda^-1).
        """
        width = settings.cost_bonus * weighted_norm(features, self.inverse_covariance)
        optimism = settings.dynamics_bonus * weighted_norm(features, self.inverse_gram)
        return width, width + (features @ self.weights[..., None])[..., 0] + optimism

    def to_go(self, features: Array, probabilities: Array, settings: Settings) -> Array:
        """B(s, .) for features [..., actions, d] and the policy in those states, [..., actions]."""
        return clipped(*self.terms(features, settings), probabilities, self.ceiling)


def clipped(width: Array, base: Array, probabilities: Array, ceiling: Array) -> Array:
    """B = clip(base + <pi, width>, 0, B^max) (Eqs. 9 and 14)."""
    total = base + (probabilities * width).sum(axis=-1, keepdims=True)
    return np.minimum(np.maximum(total, 0.0), ceiling[..., None])


def evaluate_bonus(data: Rollouts, inverse_covariance: Array, settings: Settings) -> Bonus:
    """OLSPE: from the last step back, regress W_(h+1)(s') = <pi, B_(h+1)(s', .)> on phi(s, a).

    Lambda = I + sum phi phi^T, and B^max = 2 beta (steps left) / sqrt(gamma). Returns a bonus [horizon].
    """
    horizon, _, size = data.taken.shape
    bonus = Bonus(
        inverse_covariance,
        np.linalg.inv(gram(data.taken) + np.eye(size)),
        np.zeros((horizon, size)),
        2 * settings.cost_bonus * np.arange(horizon, 0, -1) / settings.regularisation**0.5,
    )
    # The weights are still zero, so the quadratic forms of all steps can be done in one call.
    width, base = bonus.at(slice(None), None).terms(data.features, settings)
    for step in range(horizon - 1, 0, -1):
        policy = data.probabilities[step]
        backed_up = base[step] + data.features[step] @ bonus.weights[step]
        value = (policy * clipped(width[step], backed_up, policy, bonus.ceiling[step])).sum(axis=-1)
        bonus.weights[step - 1] = bonus.inverse_gram[step - 1] @ (value @ data.taken[step - 1])
    return bonus
