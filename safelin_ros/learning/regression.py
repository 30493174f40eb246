"""Ridge regression that keeps no samples."""

from dataclasses import dataclass

import numpy as np

from safelin_ros.arrays import Array


@dataclass(frozen=True)
class Regression:
    """The ridge solution for `Sigma = lambda I + sum phi phi^T`, one `Sigma` per feature group.

    `Sigma^-1` is held as a square root, which rounding cannot make indefinite.
    """

    weights: Array  # (n, r): Wbar
    root: Array  # (groups, r, r): Sigma^-1 = root @ root^T
    information: Array  # (groups,): ln det Sigma - r ln lambda
    squares: Array  # (n,): the ridge objective at Wbar, sum |residual|^2 + lambda |Wbar|^2
    count: float  # how many samples' worth it holds
    regularizer: float  # lambda

    @classmethod
    def empty(cls, states: int, groups: int, size: int, regularizer: float) -> "Regression":
        root = np.tile(np.eye(size) / np.sqrt(regularizer), (groups, 1, 1))
        return cls(np.zeros((states, size)), root, np.zeros(groups), np.zeros(states), 0.0, regularizer)

    def gram(self) -> Array:
        """`Sigma`, `(groups, r, r)`."""
        factor = np.linalg.inv(self.root)
        return factor.swapaxes(1, 2) @ factor

    def with_sample(self, groups: Array, features: Array, target: Array) -> "Regression":
        """Add one sample in O(r^2), by Potter's square-root update. `features` is `(groups, r)`."""
        white = features[:, None, :] @ self.root
        column = white.swapaxes(1, 2)
        gain = self.root @ column
        growth = 1 + white @ column
        error = target - (self.weights * features[groups]).sum(axis=1)
        share = error / growth[groups, 0, 0]
        return Regression(
            self.weights + share[:, None] * gain[groups, :, 0],
            self.root - gain / (growth + np.sqrt(growth)) * white,
            self.information + np.log(growth[:, 0, 0]),
            self.squares + share * error,
            self.count + 1,
            self.regularizer,
        )

    def with_samples(self, groups: Array, features: Array, targets: Array) -> "Regression":
        """Add many samples at once. `features` is `(samples, groups, r)`, `targets` `(samples, n)`."""
        by_group = features.swapaxes(0, 1)
        root, information = self._factor(self.gram() + by_group.swapaxes(1, 2) @ by_group)
        weights, squares = self.weights.copy(), self.squares.copy()
        for state, group in enumerate(groups):
            errors = targets[:, state] - by_group[group] @ weights[state]
            white = errors @ by_group[group] @ root[group]
            weights[state] += root[group] @ white
            squares[state] += max(errors @ errors - white @ white, 0.0)
        return Regression(weights, root, information, squares, self.count + len(targets), self.regularizer)

    def shrunk(self, count: float) -> "Regression":
        """The same `Wbar`, trusted as far as `count` samples of the same data would be."""
        if self.count <= count:
            return self
        share = count / self.count
        prior = self.regularizer * np.eye(self.root.shape[-1])
        root, information = self._factor(share * self.gram() + (1 - share) * prior)
        return Regression(self.weights, root, information, share * self.squares, count, self.regularizer)

    def _factor(self, gram: Array) -> tuple[Array, Array]:
        lower = np.linalg.cholesky(gram)
        information = np.log(np.diagonal(lower, axis1=1, axis2=2) ** 2 / self.regularizer).sum(axis=1)
        return np.linalg.inv(lower).swapaxes(1, 2), information
