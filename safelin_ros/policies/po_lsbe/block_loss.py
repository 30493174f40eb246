"""The loss that one mirror-descent step descends: estimated Q minus the bonus-to-go."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.policies.po_lsbe.bonus import Bonus, Rollouts, evaluate_bonus
from safelin_ros.policies.po_lsbe.covariance import exact_inverse, geometric_resampling
from safelin_ros.policies.po_lsbe.settings import Settings


class Share(NamedTuple):
    """Played episodes, and the rollouts from which they are estimated. The two must be independent."""

    taken: Array  # features of the actions played, [horizon, count, d]
    losses: Array  # [horizon, count]
    data: Rollouts


class BlockLoss(NamedTuple):
    """L_h(s, a) = phi(s, a)^T q_h - the sum over shares of B_h(s, a)."""

    costs: Array  # q, [horizon, d]
    bonus: Bonus  # [horizon, shares]


def two_way_shares(block: Rollouts, losses: Array) -> list[Share]:
    """Split a block into halves, and pair each with the rollouts of the other (Lemma 2)."""
    middle = losses.shape[1] // 2
    first, second = slice(None, middle), slice(middle, None)
    return [
        Share(block.taken[:, own], losses[:, own], Rollouts(*(field[:, other] for field in block)))
        for own, other in [(first, second), (second, first)]
    ]


def estimate_costs(taken: Array, losses: Array, inverse_covariance: Array) -> Array:
    """The mean over episodes of q_h = Sigma_h^+ phi(s_h, a_h) sum_(t >= h) loss_t, [horizon, d]."""
    to_go = losses[::-1].cumsum(axis=0)[::-1]
    return (to_go[:, None] @ taken @ inverse_covariance)[:, 0] / losses.shape[1]


def block_loss(shares: Sequence[Share], settings: Settings) -> BlockLoss:
    """The sum of each share's mean Q - B: two half-blocks in Algorithm 1, one episode in Algorithm 4."""
    costs, bonuses = [], []
    for taken, losses, data in shares:
        if settings.inverse == "mgr":
            inverse = geometric_resampling(data.taken, settings.regularisation, settings.mgr_depth)
        else:
            inverse = exact_inverse(data.taken, settings.regularisation)
        costs.append(estimate_costs(taken, losses, inverse))
        bonuses.append(evaluate_bonus(data, inverse, settings))
    return BlockLoss(np.sum(costs, axis=0), Bonus.stack(bonuses))
