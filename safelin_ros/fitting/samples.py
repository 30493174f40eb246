"""The steps of all logs under one delay, and the ball that they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.pairing import one_step, roll_out
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.plants import Plant
from safelin_ros.recording.logs.steps import Steps
from safelin_ros.scenario import Scenario

CHUNK = 4096  # rows; bounds the memory that features take
ROUGH_ROUNDS, FINE_ROUNDS = 12, 2
STRETCHES = 20


@dataclass(frozen=True)
class Samples:
    """`states` became `ends` in `counts` steps of `dt`, under `commands`."""

    states: Array
    commands: Array
    ends: Array
    counts: Array
    numbers: Array  # they differ by one where a step follows the last

    @classmethod
    def of(cls, logs: Sequence[Steps], delay: int) -> "Samples":
        firsts = np.cumsum([0, *(len(steps.ticks) for steps in logs)])
        parts = [
            (steps.states, steps.commands(delay), steps.ends, steps.counts, first + steps.numbers)
            for steps, first in zip(logs, firsts, strict=False)
        ]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: Array | slice) -> "Samples":
        return Samples(
            self.states[rows], self.commands[rows], self.ends[rows], self.counts[rows], self.numbers[rows]
        )

    def telling_rows(self, plant: Plant, rows: Array, most: int) -> Array:
        """At most `most` of `rows`: the stretches in which the commands change most."""
        if len(rows) <= most:
            return rows
        length = most // STRETCHES
        stretches = rows[: len(rows) // length * length].reshape(-1, length)
        jumps = np.diff(self.commands[stretches] / plant.command_scale, axis=1)
        return np.sort(stretches[np.argsort(-np.nansum(jumps**2, axis=(1, 2)))[:STRETCHES]], axis=None)

    def spread(self, count: int) -> "Samples":
        """At most `count` of them, from all over the logs."""
        if len(self) <= count:
            return self
        return self[np.sort(np.random.default_rng(0).choice(len(self), count, replace=False))]

    def predictions(self, dynamics: Dynamics, weights: Array | None) -> tuple[Array, Array]:
        """The state after one step, and what the model missed at `ends`. No `weights`: the nominal model."""
        step = dynamics.plant.step if weights is None else partial(dynamics.step, weights)
        first, last = np.empty_like(self.states), np.empty_like(self.states)
        for start in range(0, len(self), CHUNK):
            rows = slice(start, start + CHUNK)
            first[rows], last[rows] = roll_out(
                step, self.states[rows], self.commands[rows], self.counts[rows]
            )
        return first, dynamics.plant.difference(self.ends, last)

    def gain_features(self, dynamics: Dynamics) -> Array:
        """Row `j` times the driven state's weights is command `j`'s learned effect over nominal, less 1.

        It is taken at the logged states, as steering does nothing at rest.
        """
        plant, some, rows = dynamics.plant, self.spread(200), []
        stepped, features = (
            plant.step(some.states, some.commands),
            dynamics.features(some.states, some.commands),
        )
        for nudge, state in zip(np.diag(1e-3 * plant.command_scale), dynamics.driven, strict=True):
            effect = (plant.step(some.states, some.commands + nudge) - stepped)[:, state]
            slopes = dynamics.features(some.states, some.commands + nudge) - features
            rows.append(effect @ slopes[:, dynamics.groups[state]] / (effect @ effect + 1e-300))
        return np.array(rows)

    def next_states(self, dynamics: Dynamics, weights: Array) -> Array:
        """The state one `dt` after each of `states`."""
        step = partial(dynamics.step, weights)
        return one_step(dynamics.plant, self.states, self.ends, self.counts, step, self.commands)


def by_log(logs: Sequence[Steps], rows: Array) -> Iterator[tuple[Steps, Array]]:
    """Each log, and which of its own steps are among `rows` of all the logs' samples."""
    start = 0
    for steps in logs:
        yield steps, rows[(rows >= start) & (rows < start + len(steps.states))] - start
        start += len(steps.states)


def learn_with_sensor(
    scenario: Scenario, readings: Samples, estimates: Samples | None, delay: float | None = None
) -> Ball:
    """Ball_0 from the `estimates` where the readings are noisy, as least squares on those is biased."""
    if estimates is None:
        return learn(scenario, readings, delay)
    ball = learn(scenario, estimates, delay)
    missed = readings.predictions(scenario.dynamics, ball.current.weights)[1]
    noise = np.sqrt((missed**2 / readings.counts[:, None]).mean(axis=0))
    return replace(ball, reading_noise=np.maximum(noise, ball.noise_floor))


def learn(scenario: Scenario, samples: Samples, delay: float | None = None) -> Ball:
    """Ball_0. Where states are slower than `dt`, it is the model whose rolled-out steps reach them."""
    ends, dynamics = samples.ends, scenario.dynamics
    if samples.counts.max() > 1:
        weights = scenario.ball().current.weights
        for part in [samples.spread(CHUNK)] * ROUGH_ROUNDS + [samples] * FINE_ROUNDS:
            first, missed = part.predictions(dynamics, weights)
            weights = scenario.fit(
                part.states, part.commands, first + missed / part.counts[:, None]
            ).current.weights
        chunks = (samples[start : start + CHUNK] for start in range(0, len(samples), CHUNK))
        ends = np.concatenate([chunk.next_states(dynamics, weights) for chunk in chunks])
    return scenario.fit(samples.states, samples.commands, ends, delay)
