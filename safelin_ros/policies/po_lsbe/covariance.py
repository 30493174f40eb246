"""Estimates of (gamma I + E[phi phi^T])^-1 from sampled features, for all steps of an episode at once."""

import numpy as np

from safelin_ros.arrays import Array


def gram(samples: Array) -> Array:
    """sum_i phi_i phi_i^T, from samples [steps, count, d] to [steps, d, d]."""
    return samples.swapaxes(-1, -2) @ samples


def exact_inverse(samples: Array, regularisation: float) -> Array:
    """(gamma I + mean phi phi^T)^-1, from samples [steps, count, d] to [steps, d, d]."""
    _, count, size = samples.shape
    return np.linalg.inv(gram(samples) / count + regularisation * np.eye(size))


def geometric_resampling(samples: Array, regularisation: float, depth: int) -> Array:
    """Matrix Geometric Resampling (Algorithm 3), from samples [steps, M N, d] to [steps, d, d].

    The mean over M chains of c sum_{n=0..N} prod_{i<=n} (I - c (gamma I + phi_i phi_i^T)), with c = 1/2
    and N = `depth`. For |phi| <= 1 and gamma < 1/2 its norm is at most 1 / gamma, and its bias at most
    (1 - gamma / 2)^(N + 1) / gamma (Lemma 3). The products are not symmetric; taking the symmetric part
    keeps both bounds. The result need not be positive definite.
    """
    steps, _, size = samples.shape
    chains = samples.reshape(steps, -1, depth, size)
    product = np.tile(np.eye(size), (*chains.shape[:2], 1, 1))
    total = product.copy()
    for index in range(depth):
        column = chains[:, :, index, :, None]
        product = (1 - regularisation / 2) * product - (product @ column / 2) * column.swapaxes(-1, -2)
        total += product
    estimate = total.mean(axis=1) / 2
    return (estimate + estimate.swapaxes(-1, -2)) / 2


def weighted_norm(features: Array, matrix: Array) -> Array:
    """sqrt(max(phi^T A phi, 0)), from features [..., actions, d] and A [..., d, d] to [..., actions]."""
    return np.sqrt(np.maximum(np.einsum("...d,...d->...", features @ matrix, features), 0.0))
