"""The command delay: the shift of the commands that leaves the least noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from safelin_ros.arrays import Array
from safelin_ros.filter.observer import DELAYS_TRIED
from safelin_ros.fitting.samples import Samples
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.recording.logs.steps import Steps

LONGEST_TRIED = 0.5  # [s] beyond the stated delay
MOST_CANDIDATES = 100
LARGEST_SAMPLE = 4000
FEWEST_SAMPLES = 30
SIGNIFICANT = 3.5  # standard errors
WORTHWHILE = 0.01  # share of the variance; in a long log even a trifle is significant
WIDEST_GROUP = 3  # delays that fit alike; with more, the stated one has not been confirmed
SPIKE = 6.0  # times what a full command does


class Delay(NamedTuple):
    """In steps."""

    steps: int
    plausible: tuple[int, int]  # the delays around `steps` that the log cannot tell from it
    longest_tried: int
    measured: bool  # if not, `steps` is the scenario's


def stated_delay(dynamics: Dynamics) -> int:
    return round(dynamics.plant.settings.command_delay / dynamics.plant.dt)


def longest_delay(dynamics: Dynamics) -> int:
    extra = np.clip(round(LONGEST_TRIED / dynamics.plant.dt), DELAYS_TRIED, MOST_CANDIDATES)
    return stated_delay(dynamics) + int(extra)


def find_delay(dynamics: Dynamics, logs: Sequence[Steps], samples: Samples, usable: Array) -> Delay:
    """The scenario's delay stands unless another is clearly better on the `usable` samples.

    Under feedback an old command is a function of old states, and so seems to explain gusts and sensor
    noise. Every candidate is therefore given the past states as well, and wins only by what its commands
    add to them.
    """
    stated, longest = stated_delay(dynamics), longest_delay(dynamics)
    change = dynamics.plant.difference(samples.ends, samples.states)
    spike = (np.abs(change) > SPIKE * samples.counts[:, None] * dynamics.authority)[:, dynamics.driven].any(
        axis=1
    )
    change[spike] = 0.0
    rows = _telling_rows(dynamics, logs, samples, usable & ~spike)
    lags = min(longest + 2, len(rows) // (10 * change.shape[1]), 200 // change.shape[1])
    past = change[np.maximum(rows[:, None] - np.arange(1, lags + 1), 0)] / dynamics.authority
    past, chosen = past.reshape(len(rows), lags * change.shape[1]), samples[rows]
    basis = _basis(past)
    trials = [_try(dynamics, chosen, _commands(logs, delay, rows), basis) for delay in range(longest + 1)]
    squares, forward = map(np.array, zip(*trials, strict=True))
    if np.isnan(squares).all():
        return Delay(stated, (0, longest), longest, False)
    return _choose(_costs(dynamics, squares), forward, stated)


def _commands(logs: Sequence[Steps], delay: int, rows: Array) -> Array:
    parts, start = [], 0
    for steps in logs:
        own = rows[(rows >= start) & (rows < start + len(steps.states))]
        parts.append(steps.commands(delay, own - start))
        start += len(steps.states)
    return np.concatenate(parts)


def _telling_rows(dynamics: Dynamics, logs: Sequence[Steps], samples: Samples, usable: Array) -> Array:
    """In a long log, the stretches in which the commands change most."""
    rows = np.flatnonzero(usable)
    if len(rows) <= LARGEST_SAMPLE:
        return rows
    length = LARGEST_SAMPLE // 20
    stretches = rows[: len(rows) // length * length].reshape(-1, length)
    jumps = np.diff(samples.commands[stretches] / dynamics.plant.command_scale, axis=1)
    return np.sort(stretches[np.argsort(-np.nansum(jumps**2, axis=(1, 2)))[:20]], axis=None)


def _basis(columns: Array) -> Array:
    """Orthonormal columns with the same span."""
    if not columns.size:
        return columns
    left, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return left[:, sizes > 1e-6 * sizes[0]]


def _try(dynamics: Dynamics, samples: Samples, commands: Array, past: Array) -> tuple[Array, bool]:
    """Each driven state's squared residuals, NaN where unknown; and whether every command acts forward."""
    known, squares = np.isfinite(commands).all(axis=1), np.full(commands.shape, np.nan)
    if known.sum() < max(FEWEST_SAMPLES, len(known) / 2):
        return squares, False
    samples = Samples(samples.states, commands, samples.ends, samples.counts)[known]
    past = past if known.all() else _basis(past[known])
    missed = samples.predictions(dynamics, None)[1]
    terms = dynamics.features.terms(samples.states, samples.commands)
    gain_features, forward = samples.gain_features(dynamics)[:, : terms.shape[-1]], True
    for command, state in enumerate(dynamics.driven):
        table = np.column_stack([terms[:, dynamics.groups[state]], np.ones(len(samples)), missed[:, state]])
        table -= past @ (past.T @ table)
        own, target = table[:, :-1], table[:, -1]
        weights = np.linalg.solve(own.T @ own + 1e-6 * np.eye(own.shape[1]), own.T @ target)
        squares[known, command] = (target - own @ weights) ** 2
        forward = forward and gain_features[command] @ weights[:-1] > -1
    return squares, forward


def _costs(dynamics: Dynamics, squares: Array) -> Array:
    """Student-t costs, `(delays, samples)`, in units of the least variance that any delay leaves."""
    tried = ~np.isnan(squares).all(axis=(1, 2))
    least = np.nanmean(squares[tried], axis=1).min(axis=0) + dynamics.least_noise[dynamics.driven] ** 2
    return 5 * np.log1p(squares / (4 * least)).sum(axis=2)


def _plausible(costs: Array) -> Array:
    """Which delays are not clearly worse than the best."""
    tried, plausible = np.flatnonzero(~np.isnan(costs).all(axis=1)), np.zeros(len(costs), bool)
    best = tried[0]
    for delay in tried[1:]:
        best = delay if _excess(costs[delay], costs[best])[0] < 0 else best
    excess, error = np.array([_excess(costs[delay], costs[best]) for delay in tried]).T
    plausible[tried] = excess <= np.maximum(SIGNIFICANT * error, WORTHWHILE * max(1.0, 5 * np.median(excess)))
    return plausible


def _choose(costs: Array, forward: Array, stated: int) -> Delay:
    """A periodic command fits as well a period later, or half a period if the motor may run backwards.

    So the earliest group of plausible delays is taken, among those in which commands act forward.
    """
    plausible, longest = _plausible(costs), len(costs) - 1
    likely = plausible & forward if (plausible & forward).any() else plausible
    groups = ndimage.label(plausible)[0]
    group = np.flatnonzero(groups == groups[stated if likely[stated] else likely.argmax()])
    ends = int(group[0]), int(group[-1])
    if stated in group:
        return Delay(stated, ends, longest, len(group) <= WIDEST_GROUP)
    return Delay(int(group[np.nanmean(costs[group], axis=1).argmin()]), ends, longest, True)


def _excess(costs: Array, other: Array) -> tuple[float, float]:
    """The mean of `costs - other` on the samples that both have, and its standard error."""
    difference = (costs - other)[~np.isnan(costs + other)]
    if len(difference) < 2:
        return 0.0, np.inf
    return float(difference.mean()), float(difference.std() / np.sqrt(len(difference)))
