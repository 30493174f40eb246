"""Many trajectories of `f + W phi` at once, in single precision."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.features import CONSTANT
from safelin_ros.learning.fourier import FourierFeatures

REAL = np.float32
_BLOCK = 1 << 17  # Fourier features worked out at once; this many stay in the processor's cache


def by_sample(steps: int, samples: int, size: int) -> Array:
    """Zeros `(steps, samples, size)`, stored so that `array[step, :, i]` is contiguous, as plants read it."""
    return np.zeros((steps, size, samples), REAL).swapaxes(1, 2)


class Rollout:
    """`Dynamics.step` over a horizon, without ever forming `phi`, and into buffers that are reused."""

    def __init__(self, dynamics: Dynamics, steps: int, samples: int) -> None:
        self._plant, self._features = dynamics.plant, dynamics.features
        self._states = by_sample(steps + 1, samples, len(self._plant.states))
        fourier = self._features.fourier
        self._waves = None if fourier is None else _Waves(fourier, samples, len(self._plant.states))
        self.use(np.zeros((len(self._plant.states), self._features.size)))

    def use(self, weights: Array) -> None:
        """Predict with this `W`, `(n, r)`."""
        features = self._features
        count = features.size - 1 - (0 if features.fourier is None else len(features.fourier.phases))
        in_group = features.groups[:, None] == np.arange(features.group_count)
        spread = in_group[:, :, None] * weights[:, None, :count]
        self._term_weights = spread.reshape(len(weights), -1).astype(REAL)
        self._constant = (CONSTANT * weights[:, -1:]).astype(REAL)
        if self._waves is not None:
            self._waves.use(weights[:, count:-1])
        self._corrects = bool(weights.any())

    def __call__(self, state: Array, commands: Array) -> Array:
        """States `(steps + 1, samples, n)` from `state` under commands `(steps, samples, m)`.

        The next call overwrites the result.
        """
        states = self._states
        states[0] = state
        for before, command, after in zip(states, commands, states[1:], strict=False):
            if self._corrects:
                np.add(self._plant.step(before, command).T, self._correction(before, command), out=after.T)
            else:
                after[...] = self._plant.step(before, command)
        return states

    def _correction(self, state: Array, command: Array) -> Array:
        """`W phi`, `(n, samples)`."""
        terms = self._features.terms(state, command).astype(REAL, copy=False)
        total = self._term_weights.dot(terms.reshape(len(state), -1).T)
        total += self._constant
        if self._waves is not None:
            total += self._waves(state)
        return total


class _Waves:
    """Weighted sums of Fourier features."""

    def __init__(self, fourier: FourierFeatures, samples: int, size: int) -> None:
        self._fourier = fourier
        self._frequencies = np.vstack([fourier.frequencies, fourier.phases]).astype(REAL)
        inputs = np.ones((len(self._frequencies), samples), REAL).T  # the last column meets the phases
        block = min(samples, max(1, _BLOCK // len(fourier.phases)))
        values, sums = np.empty((block, len(fourier.phases)), REAL), np.empty((size, samples, 1), REAL)
        self._inputs, self._sums = inputs[:, :-1], sums[..., 0]
        self._blocks = [
            (inputs[start : start + block], values[: samples - start], sums[:, start : start + block])
            for start in range(0, samples, block)
        ]

    def use(self, weights: Array) -> None:
        # A stack of matrix-vector products is faster than one product with so few columns.
        self._weights = (self._fourier.amplitude * weights[..., None]).astype(REAL)

    def __call__(self, state: Array) -> Array:
        """`(n, samples)`."""
        self._inputs[...] = self._fourier.inputs(state)
        for inputs, values, sums in self._blocks:
            np.matmul(inputs, self._frequencies, out=values)
            np.matmul(np.cos(values, out=values), self._weights, out=sums)
        return self._sums
