"""Many trajectories of `f + W phi` at once, in single precision."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.features import CONSTANT
from safelin_ros.learning.fourier import FourierFeatures

REAL = np.float32
_BLOCK = 1 << 15  # Fourier features worked out at once; this many stay in the processor's cache


def by_sample(steps: int, samples: int, size: int) -> Array:
    """Zeros `(steps, samples, size)`, stored so that `array[step, :, i]` is contiguous, as plants read it."""
    return np.zeros((steps, size, samples), REAL).swapaxes(1, 2)


class Rollout:
    """`Dynamics.step` over a horizon, without ever forming `phi`, and into buffers that are reused."""

    def __init__(self, dynamics: Dynamics, steps: int, samples: int) -> None:
        self._plant, self._features = dynamics.plant, dynamics.features
        self._states = by_sample(steps + 1, samples, len(self._plant.states))
        fourier = self._features.fourier
        self._waves = None if fourier is None else _Waves(fourier, samples)
        self.use(np.zeros((len(self._plant.states), self._features.size)))

    def use(self, weights: Array) -> None:
        """Predict with this `W`, `(n, r)`."""
        features = self._features
        count = features.size - 1 - (0 if features.fourier is None else len(features.fourier.phases))
        in_group = features.groups[:, None] == np.arange(features.group_count)
        spread = in_group[:, :, None] * weights[:, None, :count]
        self._term_weights = spread.reshape(len(weights), -1).astype(REAL)
        self._wave_weights = weights[:, count:-1].astype(REAL)
        self._constant = (CONSTANT * weights[:, -1:]).astype(REAL)
        self._corrects = bool(weights.any())

    def __call__(self, state: Array, commands: Array) -> Array:
        """States `(steps + 1, samples, n)` from `state` under commands `(steps, samples, m)`.

        The next call overwrites the result.
        """
        states = self._states
        states[0] = state
        for before, command, after in zip(states, commands, states[1:], strict=False):
            after[...] = self._plant.step(before, command)
            if self._corrects:
                self._correct(before, command, after.T)
        return states

    def _correct(self, state: Array, command: Array, after: Array) -> None:
        terms = self._features.terms(state, command).astype(REAL, copy=False)
        after += self._term_weights.dot(terms.reshape(len(state), -1).T)
        after += self._constant
        if self._waves is not None:
            self._waves.add(self._wave_weights, state, after)


class _Waves:
    """Weighted sums of Fourier features."""

    def __init__(self, fourier: FourierFeatures, samples: int) -> None:
        self._fourier = fourier
        self._frequencies = np.vstack([fourier.frequencies, fourier.phases]).astype(REAL)
        self._inputs = np.ones((samples, len(self._frequencies)), REAL)  # the last column meets the phases
        count = len(fourier.phases)
        self._values = np.empty((min(samples, max(1, _BLOCK // count)), count), REAL)

    def add(self, weights: Array, state: Array, total: Array) -> None:
        """Add `weights @ phi(state)` to `total`, `(n, samples)`."""
        self._inputs[:, :-1] = self._fourier.inputs(state)
        weights, block = self._fourier.amplitude * weights, len(self._values)
        for start in range(0, len(state), block):
            inputs = self._inputs[start : start + block]
            values = np.dot(inputs, self._frequencies, out=self._values[: len(inputs)])
            total[:, start : start + block] += weights.dot(np.cos(values, out=values).T)
