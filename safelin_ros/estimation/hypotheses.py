"""Telling the sensor's noise from the plant's, under each possible delay."""

from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.pairing import roll_out
from safelin_ros.kernels import kalman
from safelin_ros.learning.dynamics import LEAST_NOISE, Dynamics

# Deviations over the velocity's process noise: of the position's reading and the velocity's, of the
# position's process noise, and of the random walks of its drift and of the push on the velocity.
EXACT = [(0, 0, 1.0, 0.02, 0.02), (0, 0, 1.0, 0.02, 0.4)]  # calm, and gusty
ENCODERS = (0.0, 1.3), (0.25, 1.5), (0.6, 1.3), (1.2, 1.2), (4.0, 1.0)  # from a fine one to a poor one
NOISY = [
    (position * speed, speed, walk, 0.01, 0.05)
    for speed in (1.7, 5.0, 15.0, 60.0)
    for position, walk in ENCODERS
]
SENSORS = np.array([*EXACT, *NOISY], float)
HEAD_START = 4.0  # [nats] that exact readings have over the others
REFUTED = 10.0  # [nats] by which exact readings explain the velocities better
FORGETTING = 0.998  # per step
FIRST_NOISE = 0.03  # of a full command's effect
PRIOR = (0.0, 0.0, 1.0, 0.5, 0.5, 0.5, 0.2)  # variances, in the same unit
TUNING = np.array([50.0, LEAST_NOISE**2, 25.0, 0.01**2])  # see `kalman.run`


class Verdicts(NamedTuple):
    """Of the sensor that fits each channel best, for T steps under D delays."""

    costs: Array  # (T, D): the readings' negative log-likelihood
    offsets: Array  # (T, D, n): the estimate less the reading


class Hypotheses:
    """A Kalman filter for each velocity with its position, under each delay and each kind of sensor.

    Each learns its own errors in the nominal model. So none depends on the ball, which may have been learned
    under the wrong delay, or from noisy states.
    """

    def __init__(self, dynamics: Dynamics, delays: int, noisiness: Array | None = None) -> None:
        """`noisiness` is what a fit found: each reading's noise per step over the estimate's, `(n,)`."""
        self._plant = plant = dynamics.plant
        self._speeds = np.flatnonzero(~dynamics.positions)
        paired = plant.rate_matrix[self._speeds].any(axis=1) & plant.has_linear_rate
        self._places = np.where(paired, plant.rate_matrix[self._speeds].argmax(axis=1), self._speeds)
        self._pairs = np.column_stack([self._places, self._speeds])
        self._units = dynamics.authority[self._speeds, None] * [plant.dt, 1.0]
        self._scale = plant.state_scale[self._speeds]
        self._channels = np.column_stack([paired, dynamics.kept[self._speeds], dynamics.lead[self._places]])
        self._sensors = SENSORS**2
        self._shape = len(self._speeds), delays, len(SENSORS)
        self._totals, self._speed_totals = np.zeros((2, *self._shape))
        self._prior = np.where(SENSORS[:, 1] > 0, HEAD_START, 0.0)
        if noisiness is not None:
            misfit = np.log(noisiness[self._speeds, None] ** 2 / (1 + 2 * self._sensors[:, 1]))
            self._totals += 2 * HEAD_START * np.abs(misfit)[:, None]
        self._best = (self._totals + self._prior).argmin(axis=2)
        self._scales = np.ones((*self._shape, 2))
        self._scales[..., 1] = FIRST_NOISE**2 / (1 + self._sensors[:, 1])
        self._seen = 0
        self._each = np.arange(self._shape[0])[:, None], np.arange(delays)
        self.forget_plant()

    def forget_plant(self) -> None:
        """Start the model's errors anew. What is known of the sensors stays."""
        self._means = np.zeros((*self._shape, kalman.SIZE))
        self._covariances = np.tile(np.diag(PRIOR), (*self._shape, 1, 1))

    def smooths(self, delay: int) -> bool:
        """Whether any reading is taken to be noisy."""
        return bool(self._best[:, delay].max(initial=0) >= len(EXACT))

    def doubt(self, delay: int) -> Array:
        """The estimate's standard deviation, `(n,)`."""
        variances = self._covariances[self._each[0][:, 0], delay, self._best[:, delay]][:, [0, 1], [0, 1]]
        return self._by_state(np.sqrt(np.abs(variances)))

    def gains(self) -> Array:
        """Under each delay, the commands' least effect on any velocity, over the nominal one, `(D,)`."""
        return 1 + self._means[(*self._each, self._best)][..., 3].min(axis=0)

    def restart(self) -> None:
        """The next reading does not follow from the last."""
        nothing = np.zeros((1, *self._shape[:2], 3))
        self._run(nothing[..., :2].copy(), nothing, np.zeros(1))

    def take(self, states: Array, commands: Array, ends: Array, counts: Array) -> Verdicts:
        """Readings `(T, n)` that became `ends` in `counts` steps, under `commands` `(T, D, m)`.

        A count of zero stands for a break in the readings.
        """
        plant, steps = self._plant, len(states)
        acting = np.empty((steps, commands.shape[1] + 1, commands.shape[2]))
        acting[:, 1:], acting[:, 0] = commands, plant.stop_command
        stepped = roll_out(plant.step, states[:, None].repeat(acting.shape[1], 1), acting, counts[:, None])[1]
        misses = plant.difference(ends[:, None], stepped[:, 1:])[..., self._pairs] / self._units
        before, after = states[:, None, self._speeds], stepped[..., self._speeds]
        terms = np.empty((*misses.shape[:3], 3))
        terms[..., 0] = (after[:, 1:] - after[:, :1]) / self._units[:, 1]
        terms[..., 1] = (after[:, :1] - before) / self._units[:, 1]
        terms[..., 2] = before / self._scale * counts[:, None, None]
        costs, offsets = self._run(misses.swapaxes(1, 2).copy(), terms.swapaxes(1, 2).copy(), counts)
        self._seen += steps
        self._totals = FORGETTING**steps * self._totals + costs.sum(axis=(0, 4))
        self._speed_totals = FORGETTING**steps * self._speed_totals + costs[..., 1].sum(axis=0)
        # A drifting position may favour a noisy sensor, although the velocities show that it is not.
        fits = self._speed_totals < self._speed_totals[..., : len(EXACT)].min(axis=2, keepdims=True) + REFUTED
        self._best = best = np.where(fits, self._totals + self._prior, np.inf).argmin(axis=2)
        channel, delay = self._each
        # Beside an exact velocity, a position would only show how the nominal model integrates it.
        noisy = (best >= len(EXACT)).all(axis=1, keepdims=True)
        own = costs[:, channel, delay, best]
        return Verdicts(
            (own[..., 1] + noisy * own[..., 0]).sum(axis=1),
            self._by_state(offsets[:, channel, delay, best].swapaxes(1, 2)),
        )

    def _run(self, misses: Array, terms: Array, counts: Array) -> tuple[Array, Array]:
        costs, offsets = np.empty((2, len(counts), *self._shape, 2))
        filters = self._means, self._covariances, self._scales
        kalman.run(
            misses, terms, counts, self._channels, self._sensors, TUNING, *filters, self._seen, costs, offsets
        )
        return costs, offsets

    def _by_state(self, values: Array) -> Array:
        """`(..., channels, 2)` as `(..., n)`, in the states' own units."""
        result, values = np.zeros((*values.shape[:-2], len(self._plant.states))), values * self._units
        result[..., self._places] = values[..., 0]
        result[..., self._speeds] = values[
            ..., 1
        ]  # last, as a state with no position has its own place there
        return result
