"""Where the learned model says that a list of commands will take the plant."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Belief
from safelin_ros.estimation.command_log import Sent
from safelin_ros.learning.model import LearnedModel


def deviations(confidence: float, count: int) -> float:
    """How many deviations bound `count` sub-Gaussian errors at once, on both sides."""
    return math.sqrt(2 * math.log(2 * count / (1 - confidence)))


def forecast_model(
    model: LearnedModel, belief: Belief, sent: Sent, reading_noise: Array, commands: Array, confidence: float
) -> tuple[Array, Array]:
    """The mean under the likeliest delay, and a half width that covers each delay that is still possible."""
    dt = model.dynamics.plant.dt
    times = belief.time + dt * np.arange(len(commands))
    sent = sent.followed_by(times, commands)
    sensor = np.maximum(reading_noise**2 - belief.noise.step**2, 0.0)
    quantile = deviations(confidence, commands.shape[0] * len(belief.state))
    paths = [_path(model, belief, sent.at(times + (0.5 - delay) * dt)) for delay in belief.delays]
    mean = paths[0][0]
    widths = [
        np.abs(path - mean) + doubt + quantile * np.sqrt(noise + sensor) for path, doubt, noise in paths
    ]
    return mean, np.max(widths, axis=0)


def _path(model: LearnedModel, belief: Belief, acting: Array) -> tuple[Array, Array, Array]:
    """The states, what the ball's doubt can do to them, and the variance that noise adds; to first order.

    `W` is the same all along the path, so the features add up inside the norm of `Sigma^-1`.
    """
    dynamics, state, noise = model.dynamics, belief.state, belief.noise
    n, radius = len(state), model.confidence.radius(noise.step)
    steps = 1e-6 * dynamics.plant.state_scale
    nudges = np.vstack([np.zeros(n), np.diag(steps)])
    root = model.ball.current.root
    covariance, sensitivity = np.diag(noise.doubt**2), np.zeros((n, n, dynamics.features.size))
    rows = []
    for command in acting:
        change = model.evaluate(model.points(state + nudges, command))[0]
        slope = np.eye(n) + (change[1:] - change[0]).T / steps
        white = (dynamics.features(state, command)[:, None] @ root)[dynamics.groups, 0]
        sensitivity = np.tensordot(slope, sensitivity, 1)
        sensitivity[np.arange(n), np.arange(n)] += white
        covariance = slope @ covariance @ slope.T + np.diag(noise.persistent**2)
        state = state + change[0]
        rows.append((state, np.linalg.norm(sensitivity, axis=2) @ radius, covariance.diagonal()))
    states, doubts, variances = np.array(rows).swapaxes(0, 1)
    return states, doubts, variances
