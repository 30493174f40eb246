"""How well a fit predicts steps that it has not seen, and what the logs show of each command."""

from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.residuals import ResidualTracker
from safelin_ros.fitting.samples import Samples, learn_with_sensor
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.confidence import ConfidenceSet
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.model import LearnedModel
from safelin_ros.scenario import Scenario

FOLDS = 5
CONFIDENCE = 0.99
LARGEST_SAMPLE = 100_000
STEPS_TRACKED = 500  # per fold
STILL = 0.02  # of a command's range


class HeldOut(NamedTuple):
    """Per state. The errors are RMS, from one measured state to the next."""

    nominal_error: Array
    error: Array
    coverage: Array  # of the 99% one-step bound


class CommandUse(NamedTuple):
    low: float
    high: float
    exercised: bool
    gain: float  # its effect, as a multiple of the nominal model's
    doubt: float  # the ball's half width on that


def held_out(scenario: Scenario, samples: Samples, estimates: Samples | None) -> HeldOut:
    """Each fifth of the logs is predicted by a fit to the rest. Neighbouring steps are alike, so none mix."""
    dynamics, nominal, learned, covered = scenario.dynamics, [], [], []
    for rows in np.array_split(np.arange(len(samples)), FOLDS):
        rest = np.delete(np.arange(len(samples)), rows)
        if len(rest) > LARGEST_SAMPLE:
            rest = np.random.default_rng(0).choice(rest, LARGEST_SAMPLE, replace=False)
        seen, unseen = samples[rest], samples[rows]
        ball = learn_with_sensor(
            scenario, seen, estimates and estimates[np.isin(estimates.numbers, seen.numbers)]
        )
        nominal.append(unseen.predictions(dynamics, None)[1] ** 2)
        learned.append(unseen.predictions(dynamics, ball.current.weights)[1] ** 2)
        covered.append(_covered(scenario, ball, unseen[:STEPS_TRACKED]))
    means = [np.concatenate(parts).mean(axis=0) for parts in (nominal, learned, covered)]
    return HeldOut(np.sqrt(means[0]), np.sqrt(means[1]), means[2])


def _covered(scenario: Scenario, ball: Ball, samples: Samples) -> Array:
    """With the noise tracked as the filter tracks it, and nothing more learned."""
    model, covered = LearnedModel(scenario.dynamics, ball, scenario.settings.safety.delta), []
    noise = ball.raw_noise
    tracker = ResidualTracker(noise, noise, noise, ball.current.count)
    next_states = samples.next_states(scenario.dynamics, model.weights)
    novelties = model.evaluate(model.points(samples.states, samples.commands))[1]
    for state, command, after, novelty in zip(
        samples.states, samples.commands, next_states, novelties, strict=True
    ):
        mean, half_width = model.predict(state, command, tracker.noise, CONFIDENCE)
        error = scenario.plant.difference(after, mean)
        covered.append(np.abs(error) <= half_width)
        tracker.update(error / np.sqrt(1 + novelty))
    return np.array(covered)


def command_use(dynamics: Dynamics, confidence: ConfidenceSet, samples: Samples) -> list[CommandUse]:
    """One for each command."""
    plant, root, uses = dynamics.plant, confidence.ball.current.root, []
    for index, (state, direction) in enumerate(
        zip(dynamics.driven, samples.gain_features(dynamics), strict=True)
    ):
        logged, least = samples.commands[:, index], STILL * (plant.command_high - plant.command_low)[index]
        exercised = bool(np.ptp(logged) > least and logged.std() > 0.1 * least)
        gain = 1 + direction @ confidence.center[state]
        doubt = confidence.radius()[state] * np.linalg.norm(direction @ root[dynamics.groups[state]])
        uses.append(
            CommandUse(float(logged.min()), float(logged.max()), exercised, float(gain), float(doubt))
        )
    return uses
