"""The command delay: the shift of the commands under which the readings are likeliest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from safelin_ros.arrays import Array
from safelin_ros.estimation.delay import DELAYS_TRIED
from safelin_ros.estimation.hypotheses import Hypotheses
from safelin_ros.fitting.estimates import weigh
from safelin_ros.fitting.samples import Samples, by_log
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.recording.logs.steps import Steps

LONGEST_TRIED = 0.5  # [s] beyond the stated delay
MOST_CANDIDATES = 100
LARGEST_SAMPLE = 4000
FEWEST_SAMPLES = 30
SETTLING = 20  # steps in which the filters still learn the plant, and their costs say little
SIGNIFICANT = 3.5  # standard errors
WORTHWHILE = 0.005  # [nats a step]; in a long log even a trifle is significant
WIDEST_GROUP = 3  # delays that fit alike; with more, the stated one has not been confirmed
FAINT = 0.4  # of the commands' effect under the stated delay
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


def find_delay(
    dynamics: Dynamics, logs: Sequence[Steps], samples: Samples, usable: Array, possible: tuple[float, float]
) -> Delay:
    """The scenario's delay stands unless another is clearly better on the `usable` samples.

    Only those that are `possible` [s] are tried, as a drive's ramp would pass for a longer one.
    """
    least, most = np.rint(np.array(possible) / dynamics.plant.dt)
    stated, longest = stated_delay(dynamics), longest_delay(dynamics)
    longest = max(longest, int(most)) if most < np.inf else longest
    change = np.abs(dynamics.plant.difference(samples.ends, samples.states))
    spike = (change > SPIKE * samples.counts[:, None] * dynamics.authority)[:, dynamics.driven].any(axis=1)
    rows = samples.telling_rows(dynamics.plant, np.flatnonzero(usable & ~spike), LARGEST_SAMPLE)
    commands = np.stack([_commands(logs, delay, rows) for delay in range(longest + 1)], axis=1)
    known = np.isfinite(commands).all(axis=2)
    tried = known.sum(axis=0) >= max(FEWEST_SAMPLES, len(rows) / 2)
    tried &= (least <= np.arange(longest + 1)) & (np.arange(longest + 1) <= most)
    if not tried.any():
        return Delay(stated, (0, longest), longest, False)
    latest = np.maximum.accumulate(known * np.arange(len(rows))[:, None])  # a filter needs some command
    commands = np.nan_to_num(np.take_along_axis(commands, latest[..., None], axis=0))
    hypotheses = Hypotheses(dynamics, longest + 1)
    costs = np.where(known & tried, weigh(hypotheses, samples[rows], commands).costs, np.nan)
    gains = hypotheses.gains()
    found = _choose(costs[min(SETTLING, len(rows) // 4) :].T, gains > 0, stated)
    # Under feedback alone the states stand in for the command, and an old command may then foretell a gust.
    faint = tried[stated] and abs(gains[found.steps]) < FAINT * abs(gains[stated])
    return Delay(stated, (0, longest), longest, False) if faint else found


def _commands(logs: Sequence[Steps], delay: int, rows: Array) -> Array:
    return np.concatenate([steps.commands(delay, own) for steps, own in by_log(logs, rows)])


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
