"""The confidence set around a ball: its radius, membership and sampling."""

import math
from functools import cached_property

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.ball import Ball, data_noise
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.regression import Regression

DRAWN_IN, MOST_DRAWN_IN = 0.85, 60  # the share of a draw's offset that is kept each time, and how often


class ConfidenceSet:
    """`Ball_0`, cut by `|W_i| <= C_i`, intersected with `|(W - Wbar_t)_i Sigma_t^(1/2)| <= beta_i` per row.

    It holds `W*` at all times at once with probability `1 - delta`, by the Gaussian mixture of
    likelihood ratios:

        beta_i^2 = sigma_i^2 (ln det Sigma - r ln lambda + 2 ln(n / delta)) + lambda C_i^2
    """

    def __init__(self, dynamics: Dynamics, ball: Ball, delta: float) -> None:
        self.dynamics, self.ball, self.delta = dynamics, ball, delta
        self.center = ball.current.weights
        self.noise = data_noise(dynamics, ball.current, ball.noise_floor)
        # Where the data show that the prior's bound was too small, the set grows to stay around them.
        self.norm_bound = np.maximum(dynamics.norm_bound, 1.5 * np.sqrt((self.center**2).sum(axis=1)))

    @cached_property
    def width(self) -> float:
        """One number for the set's size: the geometric mean of its half axes, over the prior's bound."""
        dynamics, data = self.dynamics, self.ball.current
        log_axis = (
            -(data.information[dynamics.groups] / dynamics.features.size + math.log(data.regularizer)) / 2
        )
        return float(np.exp(np.mean(np.log(self.radius() / dynamics.norm_bound) + log_axis)))

    def radius(self, noise: Array | None = None, data: Regression | None = None) -> Array:
        """`beta` per row. It uses `noise` only where that exceeds the noise in the data."""
        sigma = self.noise if noise is None else np.maximum(noise, self.noise)
        return self._radius(sigma, data or self.ball.current)

    def _radius(self, sigma: Array, data: Regression) -> Array:
        evidence = data.information[self.dynamics.groups] + 2 * math.log(len(sigma) / self.delta)
        return np.sqrt(sigma * sigma * evidence + data.regularizer * self.norm_bound**2)

    def _size(self, rows: Array) -> Array:
        """The norm that the radius and the bound apply to."""
        return np.linalg.norm(rows, axis=1)

    def _within(self, weights: Array, data: Regression) -> Array:
        offset = (weights - data.weights)[..., None]
        white = np.linalg.solve(data.root[self.dynamics.groups], offset)[..., 0]
        return self._size(white) <= self.radius(data=data)

    def _bounded(self, weights: Array) -> Array:
        return self._size(weights) <= self.norm_bound

    def _rows_inside(self, weights: Array) -> Array:
        parts = filter(None, (self.ball.current, self.ball.initial))
        return np.all([self._within(weights, part) for part in parts], axis=0) & self._bounded(weights)

    def contains(self, weights: Array) -> bool:
        return bool(self._rows_inside(weights).all())

    def sample(self, rng: np.random.Generator, scale: float = 1.0) -> Array:
        """Row `i` is `Wbar_i + scale beta_i Sigma^(-1/2) g / sqrt(r)`, for a standard normal `g`.

        Draws at the noise's scale would collapse long before the ball does. A row is drawn in toward the
        centre until it is inside. If the plant has left Ball_0 it never is, and the centre is returned.
        """
        white = rng.standard_normal((*self.center.shape, 1)) / math.sqrt(self.center.shape[1])
        offset = (
            scale * self.radius()[:, None] * (self.ball.current.root[self.dynamics.groups] @ white)[..., 0]
        )
        for _ in range(MOST_DRAWN_IN):
            if (inside := self._rows_inside(self.center + offset)).all():
                break
            offset[~inside] *= DRAWN_IN
        return self.center + offset * inside[:, None]


class PaperConfidenceSet(ConfidenceSet):
    """The paper's Ball_t, in the spectral norm and with Lemma 1's radius. Each part fails with `delta / 2`.

        beta = sqrt(lambda) C + sigma sqrt(8 n ln 5 + 8 r ln(1 + N B^2 / lambda) + 8 ln(2 / delta))

    `B` bounds `|phi|`; the paper takes it to be 1.
    """

    def _radius(self, sigma: Array, data: Regression) -> Array:
        features = self.dynamics.features
        growth = math.log1p(data.count * self.dynamics.feature_bound**2 / data.regularizer)
        evidence = len(sigma) * math.log(5) + features.group_count * features.size * growth
        beta = math.sqrt(data.regularizer) * np.linalg.norm(self.norm_bound)
        return np.full(len(sigma), beta + sigma.max() * math.sqrt(8 * (evidence + math.log(2 / self.delta))))

    def _size(self, rows: Array) -> Array:
        groups = self.dynamics.groups
        return np.array([max(np.linalg.norm(rows[groups == group], 2) for group in np.unique(groups))])

    def _bounded(self, weights: Array) -> Array:
        return self._size(weights) <= np.linalg.norm(self.norm_bound)


def paper_regularizer(dynamics: Dynamics, noise: Array) -> float:
    """Theorem 2's `lambda = sigma^2 / C^2`."""
    return float(noise.max() / np.linalg.norm(dynamics.norm_bound)) ** 2


def paper_sample_size(
    states: int, features: int, noise: float, norm_bound: float, error: float, delta: float
) -> int:
    """Lemma 1's `N` for a uniform prediction error of order `error`, taking its hidden constant as 1."""
    n, r, sigma = states, features, noise
    first = r * sigma**2 + r * sigma**2 * n + math.log(1 / delta) + r**2 * sigma**2  # C^2 lambda = sigma^2
    return math.ceil(first / error**2 + norm_bound**2 * r**2 * math.log(r / delta) / error**4)
