"""The filter's own Kalman filters, run over logged steps."""

from dataclasses import replace

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.hypotheses import Hypotheses, Verdicts
from safelin_ros.fitting.samples import Samples
from safelin_ros.learning.dynamics import Dynamics

STEPS_AT_ONCE = 200  # the kind of sensor is chosen anew after each such stretch
LARGEST_TRIAL = 2000  # steps that say whether the readings are noisy at all


def weigh(hypotheses: Hypotheses, samples: Samples, commands: Array) -> Verdicts:
    """A row for each of `samples`. `commands` are those that acted under each delay, `(T, D, m)`."""
    starts = np.append(True, samples.numbers[1:] != samples.numbers[:-1] + 1)
    rows = np.repeat(np.arange(len(samples)), 1 + starts)  # twice where a break comes first
    real = np.append(rows[1:] != rows[:-1], True)
    parts = []
    for first in range(0, len(rows), STEPS_AT_ONCE):
        part = slice(first, first + STEPS_AT_ONCE)
        some = samples[rows[part]]
        parts.append(hypotheses.take(some.states, commands[rows[part]], some.ends, some.counts * real[part]))
    return Verdicts(*(np.concatenate(column)[real] for column in zip(*parts, strict=True)))


def smoothed(dynamics: Dynamics, samples: Samples) -> Samples | None:
    """The steps between estimates of the state, or None if the readings are as good as exact."""
    hypotheses, trial = Hypotheses(dynamics, 1), samples[:LARGEST_TRIAL]
    weigh(hypotheses, trial, trial.commands[:, None])
    if not hypotheses.smooths(0):
        return None
    offsets = weigh(hypotheses, samples, samples.commands[:, None]).offsets[:, 0]
    follows = np.flatnonzero(np.diff(samples.numbers) == 1) + 1  # the first of a run has only its reading
    some = samples[follows]
    return replace(some, states=some.states + offsets[follows - 1], ends=some.ends + offsets[follows])
