"""Which logged steps to learn from. The tests are those that the filter applies while it runs."""

import numpy as np
from scipy import ndimage

from safelin_ros.arrays import Array
from safelin_ros.estimation.readings import is_frozen
from safelin_ros.estimation.screening import IGNORED_STEPS, is_glitch, is_ignored, is_wild
from safelin_ros.fitting.samples import Samples, learn
from safelin_ros.learning.ball import data_noise
from safelin_ros.learning.dynamics import STARTING_NOISE, Dynamics
from safelin_ros.plants import Plant
from safelin_ros.scenario import Scenario

KEPT, UNKNOWN, BEYOND, FROZEN, IGNORED, GLITCH = range(6)
REASONS = {
    UNKNOWN: "with no known command",
    BEYOND: "with a command beyond plant.command_limits",
    FROZEN: "with a stuck sensor",
    IGNORED: "in which the robot ignored its command",
    GLITCH: "spoilt by a glitch",
}
ROUNDS = 3
LARGEST_SAMPLE = 20_000
NEIGHBOURS = 21  # steps that say what noise is usual
COMMON = 1 / 3
LIMIT_SLACK = 0.02  # of a command's range: a measured torque overshoots its limit
STILL = 0.03  # of the usual range of a speed
LEAST_FOLLOWED = 0.25  # of the predicted change
STOPPING_TIME = 0.5  # [s]


def screen(scenario: Scenario, samples: Samples) -> Array:
    """For each step, `KEPT` or the reason to leave it out."""
    dynamics = scenario.dynamics
    verdicts = _without_a_model(dynamics, samples)
    rows = np.flatnonzero(verdicts == KEPT)
    if not len(rows):
        return verdicts
    samples = samples[rows]
    change = dynamics.plant.difference(samples.ends, samples.states) / samples.counts[:, None]
    # The first round goes by the nominal model: one fitted to a docked robot would expect no motion.
    weights, noise = None, STARTING_NOISE * dynamics.authority
    for _ in range(ROUNDS):
        missed = samples.predictions(dynamics, weights)[1] / samples.counts[:, None]
        ignored = is_ignored(dynamics, samples.states, samples.commands, change, change - missed, noise)
        ignored |= _held_still(dynamics, samples, change, change - missed, noise)
        ignored = _with_lead_in(ignored, round(STOPPING_TIME / dynamics.plant.dt / samples.counts.mean()))
        verdicts[rows] = np.select([ignored, _glitches(dynamics, missed)], [IGNORED, GLITCH], KEPT)
        kept = verdicts[rows] == KEPT
        if not kept.any():
            break
        data = learn(scenario, samples[kept].spread(LARGEST_SAMPLE)).current
        weights, noise = data.weights, data_noise(dynamics, data, dynamics.least_noise)
    return verdicts


def is_beyond_limits(plant: Plant, commands: Array) -> Array:
    slack = LIMIT_SLACK * (plant.command_high - plant.command_low)
    return ((commands < plant.command_low - slack) | (commands > plant.command_high + slack)).any(axis=-1)


def long_runs(flags: Array, length: int) -> Array:
    """The flags that are among at least `length` in a row."""
    labels = ndimage.label(flags)[0]
    return flags & (np.bincount(labels)[labels] >= length)


def _without_a_model(dynamics: Dynamics, samples: Samples) -> Array:
    plant, commands = dynamics.plant, samples.commands
    # The drive may have saturated on these. But where they are common, the limits are more likely set
    # below the driving, and what is left of the log would hold little but braking.
    beyond = is_beyond_limits(plant, commands)
    beyond &= beyond.mean() < COMMON
    frozen = is_frozen(plant, samples.states, samples.ends)
    frozen[1:] |= frozen[:-1].copy()  # the step that catches up
    wild = is_wild(dynamics, plant.difference(samples.ends, samples.states))
    unknown = np.isnan(commands).any(axis=1)
    return np.select([unknown, beyond, frozen, wild], [UNKNOWN, BEYOND, FROZEN, GLITCH], KEPT)


def _held_still(dynamics: Dynamics, samples: Samples, change: Array, predicted: Array, noise: Array) -> Array:
    """Standstills through which the robot did not follow, though no single step is large enough to tell.

    Over each, the actual change is regressed on the predicted one. Its mean is taken out first, as a wrong
    model also predicts motion for a robot that rests against a load.
    """
    driven = dynamics.driven
    least_motion = STILL * dynamics.plant.state_scale
    still = long_runs((np.abs(samples.ends) < least_motion)[:, driven].all(axis=1), IGNORED_STEPS)
    labels = ndimage.label(still)[0]
    sizes, held = np.maximum(np.bincount(labels), 1), np.zeros_like(still)
    for actual, expected, least in zip(change.T[driven], predicted.T[driven], noise[driven], strict=True):
        expected = expected - (np.bincount(labels, expected) / sizes)[labels]
        square, cross = np.bincount(labels, expected**2), np.bincount(labels, expected * actual)
        scatter = np.maximum(np.bincount(labels, actual**2) / sizes, least**2)
        held |= (cross + 3 * np.sqrt(scatter * square) < LEAST_FOLLOWED * square)[labels]
    return still & held


def _with_lead_in(ignored: Array, steps: int) -> Array:
    """Whatever holds the robot first brought it to rest, and that was not the command's doing either."""
    held = np.cumsum(long_runs(ignored, IGNORED_STEPS))
    return ignored | (held[np.minimum(np.arange(len(held)) + steps, len(held) - 1)] > held)


def _glitches(dynamics: Dynamics, missed: Array) -> Array:
    """A spike spoils the step into it and the step out of it. What lasts longer is real."""
    # Judged by the steps on both sides, so that the start of a rough stretch is not taken for a spike.
    size = np.abs(missed)
    usual = np.column_stack([ndimage.percentile_filter(each, 75, NEIGHBOURS) for each in size.T])
    large = is_glitch(dynamics, missed, np.maximum(usual, np.median(size, axis=0)) * 1.2)
    first = large & ~np.append(False, large[:-1])
    return first | np.append(False, first[:-1])
