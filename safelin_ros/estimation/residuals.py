"""Tracking the noise, its persistence, and sudden change."""

import numpy as np

from safelin_ros.arrays import Array

HEADROOM = 1.2
MEMORY = np.array([[20.0], [100.0], [500.0]])  # steps: noise, persistence, the level that change is held to
ALARM_RATIO = 25.0
QUIET_AFTER_ALARM = 20
FIRST_STEPS = (
    40  # in these the sensor may prove noisier than it was in the fit, so only a lasting error counts
)


class ResidualTracker:
    """Follows normalised residuals `e = residual / sqrt(1 + |phi|^2_(Sigma^-1))`, per state.

    Independent noise adds up in a barrier as `1 / sqrt(eta)`, gusts and friction as `1 / eta`. So beside
    `e^2` it follows `q = z^2 eta (2 - eta)` with `z = (1 - eta) z + e`, whose mean is `sigma^2` for
    independent noise and larger otherwise.
    """

    def __init__(self, noise: Array, floor: Array, least_change: Array, samples: float) -> None:
        """`noise` is what `samples` samples showed. With few, it is a guess, and is overruled quickly."""
        self._samples = samples + 2
        self.floor = floor
        self.eta = 1.0  # the barrier's share of decay per step, which its owner sets
        self._least_alarm = least_change**2
        self._means = np.tile(noise**2, (3, 1))
        self._sum = np.zeros_like(noise)
        self._steps, self._first = 0, np.zeros_like(noise)  # the mean of `e^2` over the first steps
        self._quiet = round(MEMORY[1, 0] - samples)
        self._refresh()

    def update(self, error: Array) -> bool:
        """Take one residual. True if the plant has changed."""
        self._sum = (1 - self.eta) * self._sum + error
        q = self._sum * self._sum * (self.eta * (2 - self.eta))
        self._quiet -= 1
        usual = np.maximum(self._means[2], self.floor * self.floor)
        if self._steps < FIRST_STEPS:
            self._steps += 1
            self._first += (error * error - self._first) / self._steps
            usual = np.maximum(usual, self._first / 2)
            self._means[2] = np.maximum(self._means[2], self._first * (self._steps == FIRST_STEPS))
        changed = self._quiet < 0 and bool((q > ALARM_RATIO * usual + self._least_alarm).any())
        if changed:
            self._quiet = QUIET_AFTER_ALARM
            self._means[2] = self._means[::2].max(axis=0)  # or noise that has grown would sound it for long
        self._samples += 1
        memory = MEMORY if self._samples > MEMORY[2, 0] else np.minimum(MEMORY, self._samples)
        self._means += (np.array([error * error, q, q]) - self._means) / memory
        self._refresh()
        return changed

    def restart(self) -> None:
        """A new episode: the sum starts again, and what is known of the noise stays."""
        self._sum = np.zeros_like(self._sum)

    def _refresh(self) -> None:
        scales = HEADROOM * np.sqrt(self._means[:2])
        self.noise = np.maximum(scales[0], self.floor)
        self.persistent_noise = np.maximum(scales[1], self.noise)
