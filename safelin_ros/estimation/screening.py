"""Samples that must not be learned from: sensor glitches, and commands that the robot ignored."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.dynamics import STARTING_NOISE, Dynamics

GLITCH_SIGMAS = 10.0
LEAST_PROGRESS = 0.05  # share of the predicted change below which a drive is not following
WILDEST = 100.0  # times a state's range, or a feature's usual size: beyond this a sample is not physics
IGNORED_STEPS = 10  # in a row, before it is reported
IGNORED_TEXT = "the robot is not following its commands: learning is paused"


def is_wild(dynamics: Dynamics, change: Array, squared_features: Array | float = 0.0) -> Array:
    """Whether a step's `change`, or the size of its features, `(..., n)`, is beyond any physics."""
    return ((np.abs(change) > WILDEST * dynamics.largest_change) | (squared_features > WILDEST**2)).any(
        axis=-1
    )


def is_glitch(dynamics: Dynamics, error: Array, noise: Array) -> Array:
    """Whether a normalised residual `(..., n)` is too large to be noise."""
    return (np.abs(error) > GLITCH_SIGMAS * np.maximum(noise, STARTING_NOISE * dynamics.authority)).any(
        axis=-1
    )


def is_ignored(
    dynamics: Dynamics, state: Array, command: Array, change: Array, predicted: Array, noise: Array
) -> Array:
    """Whether the robot did not follow `command`, as under an e-stop, a brake, or while it docks itself.

    `change` is what the state did in one step and `predicted` what it should have done, each `(..., n)`.
    """
    driven = dynamics.driven
    speed, change, predicted, noise = (
        state[..., driven],
        change[..., driven],
        predicted[..., driven],
        noise[driven],
    )
    fastest, expected = np.maximum(np.abs(speed), np.abs(speed + change)), np.abs(predicted)
    clear = expected > np.maximum(8 * noise, 0.05 * dynamics.authority[driven])
    if not dynamics.plant.velocity_commanded:
        # A new load also leaves the command short of its effect, so only a plant that is held counts.
        return (clear & (fastest < 0.25 * expected)).any(axis=-1)
    held = (fastest <= 3 * noise).all(axis=-1) & (np.abs(command) > 5 * noise).any(axis=-1)
    stuck = clear & (change * predicted < LEAST_PROGRESS * predicted * predicted)
    # A drive that is cut off at speed slows down under a command to go on, which predicts no change at all.
    way = np.sign(command)
    going_on = dynamics.plant.mobile & (way * speed > 0) & (way * (command - speed) > -5 * noise)
    cut_off = going_on & (way * change < np.minimum(way * predicted - 5 * noise, 0))
    return held | (stuck | cut_off).any(axis=-1)
