"""Noticing a command delay that nobody stated."""

import numpy as np

from safelin_ros.arrays import Array

MOST_PER_STEP = 5.0  # one spike or one lost command is not enough
DOUBT = 0.1
THRESHOLD = 16.0


class DelayDetector:
    """A CUSUM test, per candidate delay, of how much better it explains the residuals than the present one.

    It compares changes of the residual, under a Student-t likelihood. On the residual itself a gust would
    pass for a delay: the filter answers the gust late, so an older command seems to fit better.
    """

    def __init__(self, candidates: int) -> None:
        self._evidence = np.zeros(candidates)
        self._previous = np.zeros((0, 1))

    def update(self, errors: Array, noise: Array, delay: int) -> int:
        """The best supported delay. Row `d` of `errors` is the residual if the delay is `d` steps."""
        previous, self._previous = self._previous, errors
        if previous.shape != errors.shape:
            return delay
        jumps = (errors - previous) / noise
        costs = 2.5 * np.log1p(jumps * jumps / 8).sum(axis=1)
        evidence = self._evidence[: len(costs)]
        evidence += np.minimum(costs[delay] - costs, MOST_PER_STEP) - DOUBT
        np.maximum(evidence, 0.0, out=evidence)
        best = int(evidence.argmax())
        return best if evidence[best] >= THRESHOLD else delay

    def clear(self) -> None:
        self._evidence[:] = 0.0
        self._previous = np.zeros((0, 1))
