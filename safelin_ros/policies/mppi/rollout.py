"""Many trajectories of `f + W phi` at once, in single precision."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.features import CONSTANT
from safelin_ros.learning.fourier import FourierFeatures

REAL = np.float32
_BLOCK = 52_000  # Fourier features worked out at once; two arrays of this many stay in the processor's cache
# For |r| <= 1/2, cos(2 pi r) + 1 = _GAIN * (((r^2 - a)^2 - b)^2 - c)^2 within 2e-5. It is a fitted quadratic
# in r^2 with its angle doubled twice, and takes half as long as `np.cos` where there is no AVX-512.
_SHIFTS = [np.array(shift, REAL) for shift in (2.27334128, 1.39147789, 7.30347791)]
_GAIN = 0.04129558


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
        constant = CONSTANT * weights[:, -1:]
        if self._waves is not None:
            constant = constant + self._waves.use(weights[:, count:-1])
        self._constant = constant.astype(REAL)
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
        self._frequencies = (np.vstack([fourier.frequencies, fourier.phases]) / (2 * np.pi)).astype(REAL)
        inputs = np.ones((len(self._frequencies), samples), REAL).T  # the last column meets the phases
        block = min(samples, max(1, _BLOCK // len(fourier.phases)))
        values, turns = (_aligned(block, len(fourier.phases)) for _ in range(2))
        sums = np.empty((size, samples, 1), REAL)
        self._inputs, self._sums = inputs[:, :-1], sums[..., 0]
        self._blocks = [
            (inputs[at : at + block], values[: samples - at], turns[: samples - at], sums[:, at : at + block])
            for at in range(0, samples, block)
        ]

    def use(self, weights: Array) -> Array:
        """Returns the constant that the sums leave out, `(n, 1)`."""
        weights = self._fourier.amplitude * weights[..., None]
        # A stack of matrix-vector products is faster than one product with so few columns.
        self._weights = (_GAIN * weights).astype(REAL)
        return -weights.sum(axis=1)

    def __call__(self, state: Array) -> Array:
        """`(n, samples)`."""
        self._inputs[...] = self._fourier.inputs(state)
        for inputs, values, whole_turns, sums in self._blocks:
            np.matmul(inputs, self._frequencies, out=values)
            values -= np.rint(values, out=whole_turns)
            for shift in _SHIFTS:
                values *= values
                values -= shift
            values *= values
            np.matmul(values, self._weights, out=sums)
        return self._sums


def _aligned(rows: int, columns: int) -> Array:
    """An empty array that starts on a cache line, which makes arithmetic on it a third faster."""
    flat = np.empty(rows * columns + 16, REAL)
    return flat[-flat.ctypes.data % 64 // flat.itemsize :][: rows * columns].reshape(rows, columns)
