"""Where to take initial samples: a D-optimal design, the paper's John ellipsoid."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.dynamics import REGULARIZER, Dynamics

TOLERANCE = 1.05


def d_optimal(features: Array, ridge: float, iterations: int = 20_000) -> Array:
    """Shares `mu` of the candidates `(candidates, groups, r)` that maximise `ln det (M + ridge I)`.

    `M = sum mu phi phi^T`. It runs until `max phi^T R^-1 phi <= 1.05 tr(M R^-1)`, with `R = M + ridge I`.
    """
    by_group = features.swapaxes(0, 1)
    count, size = len(features), features.shape[-1]
    shares = np.full(count, 1 / count)
    for _ in range(iterations):
        moment = (by_group.swapaxes(1, 2) * shares) @ by_group
        leverage = ((by_group @ np.linalg.inv(moment + ridge * np.eye(size))) * by_group).sum(axis=(0, 2))
        average = float(shares @ leverage)
        if leverage.max() <= TOLERANCE * average:
            break
        # The multiplicative update moves every share at once; Frank-Wolfe moves one, and needs about r
        # times as many passes to the same certificate.
        shares *= leverage / average
    return shares / shares.sum()


def design_points(dynamics: Dynamics, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """`count` states and commands from the design over the plant's ranges and command limits."""
    plant = dynamics.plant
    states, commands = plant.sample(rng, max(500, 4 * dynamics.features.size))
    # The best points of an affine map lie at the limits, which uniform draws never reach.
    half = len(commands) // 2
    high = commands[:half] > (plant.command_low + plant.command_high) / 2
    commands[:half] = np.where(high, plant.command_high, plant.command_low)
    shares = d_optimal(dynamics.features(states, commands), REGULARIZER / count)
    chosen = rng.choice(len(shares), count, p=shares)
    return states[chosen], commands[chosen]
