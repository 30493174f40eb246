"""Ball_t: everything that has been learned, as a value that can be sent and stored."""

from dataclasses import dataclass, replace

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.bank import Bank
from safelin_ros.learning.dynamics import REGULARIZER, STARTING_NOISE, Dynamics
from safelin_ros.learning.regression import Regression

SAMPLES_KEPT_AFTER_CHANGE = 20
SAMPLES_TO_TRUST_NOISE = 20
LEAST_EXCITATION = 7.0  # deviations of the noise, by which a speed must be off its usual value to show a lag
BATCH_EXCITATION = 3.0  # the same where the whole log, and not just its past, says what is usual
SURE_NOVELTY = 0.5  # a sample this new is taken as it is; there can be only a few


@dataclass(frozen=True)
class Ball:
    """The data behind the confidence set. `ConfidenceSet` gives it a radius."""

    current: Regression
    initial: Regression | None  # Ball_0; dropped once the plant changes
    noise_floor: Array  # (n,): the noise that a fit found; the tracked noise never goes below it
    epoch: int = 0  # how many changes of the plant have been seen
    samples: int = 0  # ever learned from; a change does not lower it
    delay: float | None = None  # the command delay that a fit measured [s]
    reading_noise: Array | None = None  # (n,): as `noise_floor`, but from one raw reading to the next
    bank: Bank | None = None  # of a built-in drive

    @classmethod
    def prior(cls, dynamics: Dynamics, regularizer: float = REGULARIZER) -> "Ball":
        """The ball before any data."""
        features = dynamics.features
        empty = Regression.empty(len(features.groups), features.group_count, features.size, regularizer)
        return cls(empty, None, dynamics.least_noise)

    @property
    def age(self) -> tuple[int, int]:
        """Orders the balls of one run: later ones compare greater."""
        return self.epoch, self.samples

    @property
    def raw_noise(self) -> Array:
        """The least noise from one reading to the next, `(n,)`."""
        return self.noise_floor if self.reading_noise is None else self.reading_noise

    @property
    def is_young(self) -> bool:
        return max(self.samples, self.current.count) <= SAMPLES_TO_TRUST_NOISE

    def with_sample(self, dynamics: Dynamics, state: Array, command: Array, next_state: Array) -> "Ball":
        features, target = dynamics.features(state, command), dynamics.residual(state, command, next_state)
        if dynamics.plant.velocity_commanded:
            features, target = self._steadied(
                dynamics, self.current, (state, command, next_state), features, target
            )
        current = self.current.with_sample(dynamics.groups, features, target)
        return replace(self, current=current, samples=self.samples + 1)

    def with_samples(self, dynamics: Dynamics, states: Array, commands: Array, next_states: Array) -> "Ball":
        current = self.current
        rows = max(4096, 4 * dynamics.features.size)  # bounds the memory that features take
        for start in range(0, len(states), rows):
            state, command, after = (array[start : start + rows] for array in (states, commands, next_states))
            features, targets = dynamics.features(state, command), dynamics.residual(state, command, after)
            if dynamics.plant.velocity_commanded:
                whole = current.with_samples(dynamics.groups, features, targets)
                features, targets = self._steadied(
                    dynamics, whole, (state, command, after), features, targets, BATCH_EXCITATION
                )
            current = current.with_samples(dynamics.groups, features, targets)
        return replace(self, current=current, samples=self.samples + len(states))

    def _steadied(
        self,
        dynamics: Dynamics,
        data: Regression,
        step: tuple[Array, Array, Array],
        features: Array,
        target: Array,
        least: float = LEAST_EXCITATION,
    ) -> tuple[Array, Array]:
        """The sample, moved to the speed that is usual in `data` if noise can explain the difference.

        At a steady speed only the sensor's noise varies, and it is gone a step later. Least squares takes
        that for a drive with no lag, so a long cruise or wait would teach that the robot stops at once.
        A moved sample still teaches the top speed and the bias, and leaves the lag as it was.
        """
        state, command, next_state = step
        driven = np.zeros(state.shape[-1])
        driven[dynamics.driven] = 1.0
        noisy = state + driven * data_noise(dynamics, data, self.noise_floor)
        # Judged at mid-step, where the noise tells nothing of the change, and so picks no bias.
        halfway = state + driven * (next_state - state) / 2
        slope, middle = dynamics.features(np.stack([noisy, halfway]), np.stack([command, command]))
        slope -= features
        white = (np.stack([slope, features, middle])[..., None, :] @ data.root)[..., 0, :]
        size, along, along_halfway = (white * white[0]).sum(axis=-1)
        size += 1e-300
        steady = along_halfway**2 / size < np.minimum(least**2 * size, SURE_NOVELTY)
        shift = (steady * along / size)[..., None] * slope
        return features - shift, target - dynamics.correction(data.weights, shift)

    def as_initial(self, dynamics: Dynamics, delay: float | None = None) -> "Ball":
        """This ball as Ball_0, with the noise in its data as the floor."""
        floor = data_noise(dynamics, self.current, dynamics.least_noise)
        return replace(self, initial=self.current, noise_floor=floor, delay=delay)

    def after_change(self, epoch: int) -> "Ball":
        """Keep the estimate, but let new data overrule it quickly. A full reset would drop a pendulum.

        A ball that has hardly begun is emptied: a few wrong samples can put its centre anywhere.
        """
        current = self.current.shrunk(SAMPLES_KEPT_AFTER_CHANGE)
        if self.is_young:
            groups, size = current.root.shape[:2]
            current = Regression.empty(len(current.weights), groups, size, current.regularizer)
        return replace(self, current=current, initial=None, epoch=epoch)


def data_noise(dynamics: Dynamics, data: Regression, floor: Array) -> Array:
    """The noise scale of the samples in `data`, `(n,)`. The prior's guess fades as they accumulate."""
    guessed = max(SAMPLES_TO_TRUST_NOISE - data.count, 0.0)
    penalty = data.regularizer * (data.weights * data.weights).sum(axis=1)
    squares = np.maximum(data.squares - penalty, 0.0) + guessed * (STARTING_NOISE * dynamics.authority) ** 2
    freedom = max(data.count - data.weights.shape[1], data.count / 2) + guessed
    return np.maximum(np.sqrt(squares / freedom), floor)
