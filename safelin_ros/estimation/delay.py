"""Noticing a command delay that nobody stated."""

import numpy as np

from safelin_ros.arrays import Array

CLEAR = 3.0  # deviations by which two delays must disagree for a step to count
MOST_PER_STEP = 7.0  # half that for one step of delay, which a single lost command would also explain
THRESHOLD = 10.0
FADING = 0.02
GAINS = (0.2, 3.0)  # shares of the believed effect that a command may really have
MEMORY = 30.0  # steps, for the noise
GAIN_MEMORY = 0.98


class DelayDetector:
    """A CUSUM test, per candidate delay, of how much better it explains the jumps in the plant's response.

    It works on jumps, because the filter answers a gust late, so an older command seems to explain the
    gust. It fits each candidate's gain itself, because a model learned under the wrong delay has the wrong
    one. It counts only large jumps, because feedback makes the newest command seem to explain sensor noise.
    """

    def __init__(self, candidates: int, gain: Array, noise: Array) -> None:
        """`gain` and `noise` are those of the state that each command drives, `(m,)`."""
        self._gain, self._least = gain, 2 * noise**2
        self._evidence = np.zeros(candidates)
        self._variance = np.tile(self._least, (candidates, 1))
        self._cross, self._square = np.zeros((2, *self._variance.shape))
        self._share = np.ones_like(self._variance)
        self._previous: Array | None = None

    def update(self, jump: Array, acting: Array, delay: int) -> int:
        """The likeliest delay. `jump` is the change in what commands did; `acting[d]` acted if it is `d`."""
        previous, self._previous = self._previous, acting.copy()
        if previous is None or not delay < len(previous) <= len(acting):
            return delay
        known = len(previous)
        pushes = (acting[:known] - previous) * self._gain
        predicted = self._share[:known] * pushes
        squares = (jump - predicted) ** 2
        variances = self._variance[:known]
        variance = np.maximum(variances.min(axis=0), self._least)
        variances += (np.minimum(squares, 25 * variance) - variances) / MEMORY
        # Evidence against a delay must outlast that delay, or a slow response would speak for it later.
        self._evidence += np.where(self._evidence > 0, -FADING, -self._evidence / MEMORY)
        clear = (predicted - predicted[delay]) ** 2 > CLEAR**2 * variance
        if not clear.any():
            return delay
        self._fit_gains(jump, pushes, variance)
        costs = 2.5 * np.log1p(squares / (4 * variance))
        most = MOST_PER_STEP * np.minimum(np.abs(np.arange(known) - delay), 2) / 2
        support = clear * (costs[delay] - costs)
        evidence = self._evidence[:known]
        evidence[:] = np.maximum(evidence + np.minimum(support.sum(axis=1), most), -MOST_PER_STEP)
        best = int(evidence.argmax())
        # Any long delay explains a robot that stands still, so only a well predicted jump confirms one.
        confirms = (support[best] > 0) & (jump * jump > np.maximum(CLEAR**2 * variance, 4 * squares[best]))
        if evidence[best] < THRESHOLD or not confirms.any():
            return delay
        self._evidence[:] = 0.0
        return best

    def start(self, standing: Array) -> None:
        """A run starts from rest, with `standing` commands before it."""
        self._previous = standing.copy()

    def interrupt(self) -> None:
        """The next step does not follow from the last."""
        self._previous = None

    def _fit_gains(self, jump: Array, pushes: Array, variance: Array) -> None:
        known, prior = len(pushes), CLEAR**2 * variance
        self._cross[:known] = GAIN_MEMORY * self._cross[:known] + jump * pushes
        self._square[:known] = GAIN_MEMORY * self._square[:known] + pushes * pushes
        self._share = np.clip((self._cross + prior) / (self._square + prior), *GAINS)
