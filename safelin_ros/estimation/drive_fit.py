"""A bank of candidate drives from recorded motion, or from a model that has none."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.drive_tracker import DriveTracker
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.bank import Bank, family_of
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.model import LearnedModel
from safelin_ros.plants.drive import clip, drive_of

SAMPLES_TO_TRUST_LAG = 200
STEP_TIME = 10.0  # of the family's smoothing time
LEAD_IN = 4.0  # [s] of earlier commands, which set the candidates going


class Motion(NamedTuple):
    """A stretch of readings, and the commands that were sent before and during it."""

    state_times: Array
    states: Array
    command_times: Array
    commands: Array


def track(
    dynamics: Dynamics, motions: Iterable[Motion], risk: float, shift: float | None = None
) -> DriveTracker:
    """The filter's own tracker, after it has followed each of `motions`. It takes them for one drive's."""
    plant = dynamics.plant
    ball = replace(Ball.prior(dynamics), bank=Bank.blank(plant, shift))
    tracker = DriveTracker(LearnedModel(dynamics, ball, risk / 2))
    limits = drive_of(plant).limits
    tracker.test.forgets = tracker.pairs = False
    for times, states, command_times, commands in motions:
        tracker.reset()
        offset = tracker.time + LEAD_IN - times[0]
        sent = max(int(command_times.searchsorted(times[0] - LEAD_IN)) - 1, 0)
        for row, until in enumerate(command_times.searchsorted(times).tolist()):
            for index in range(sent, until):
                tracker.log.add(offset + command_times.item(index), clip(commands[index].tolist(), *limits))
            sent = until
            if row:
                tracker.read(states[row], (times.item(row) - times.item(row - 1)) / plant.dt)
            else:
                tracker.skip(states[0], LEAD_IN)
            tracker.learn(teach=True)
        tracker.test.evidence()
    return tracker


def bank_from_ellipsoid(dynamics: Dynamics, ball: Ball, risk: float) -> Bank:
    """The candidates that start from rest as the ellipsoid's centre does, trusted as far as its data go.

    A first-order lag says nothing of a ramp down, so every one of those is left to be seen.
    """
    plant, model = dynamics.plant, LearnedModel(dynamics, ball, risk / 2)
    count = max(round(STEP_TIME * family_of(plant).smoothing / plant.dt), 5)
    full = plant.full_command
    states = np.zeros((model.stated_delay + count, len(plant.states)))
    for row in range(model.stated_delay + 1, len(states)):
        states[row] = dynamics.step(model.weights, states[row - 1], full)
    motion = Motion(plant.dt * np.arange(len(states)), states, np.zeros(1), full[None])
    bank = track(dynamics, [motion], risk, model.stated_delay * plant.dt).test.bank
    return replace(bank, sums=bank.sums * min(ball.current.count / SAMPLES_TO_TRUST_LAG, 1.0))
