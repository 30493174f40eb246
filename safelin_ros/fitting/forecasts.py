"""How often a logged motion left the filter's forecast."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.command_log import Sent
from safelin_ros.estimation.tracker import Tracker
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.recording.logs.log import Log

CONFIDENCE = 0.99
DRIVE_HORIZON = 1.5  # [s]: about what a base needs to stop
FORCE_HORIZON = 10  # steps; a plant that takes a force may be unstable, and then nothing can see further
MOST_FORECASTS = 2000  # in one log
PARTS = 8  # of a step, at which the logged command is looked up


class Forecasts:
    """Each is given the commands that really followed, and is held to every position logged meanwhile."""

    def __init__(self, dynamics: Dynamics, log: Log) -> None:
        self._plant = plant = dynamics.plant
        self._log, self._positions = log, dynamics.positions | ~dynamics.positions.any()
        self.names = [name for name, used in zip(plant.states, self._positions, strict=True) if used]
        steps = math.ceil(DRIVE_HORIZON / plant.dt - 1e-9) if plant.velocity_commanded else FORCE_HORIZON
        self._ahead, self.horizon = plant.dt * np.arange(steps + 1), plant.dt * steps
        commands = np.clip(log.commands, plant.command_low, plant.command_high)
        self._sent = Sent(np.append(-np.inf, log.command_times), np.vstack([plant.stop_command, commands]))
        self._every, self._offered = math.ceil(len(log.states) / MOST_FORECASTS), -1
        self.left: list[Array] = []  # for each of `names`
        self.errors: list[Array] = []  # at the end of the horizon
        self.half_widths: list[Array] = []

    def try_at(self, now: float, tracker: Tracker) -> None:
        """`tracker` has just taken the state of that time."""
        log, plant = self._log, self._plant
        self._offered += 1
        first, end = log.state_times.searchsorted([now, now + self.horizon + 1e-9], "right")
        if self._offered % self._every or end == first or log.state_times[end - 1] < now + self.horizon / 2:
            return
        moments = now + self._ahead[:-1, None] + plant.dt * (np.arange(PARTS) + 0.5) / PARTS
        mean, half = tracker.forecast(self._sent.at(moments).mean(axis=1), CONFIDENCE)
        times = log.state_times[first:end] - now
        mean, half = (
            np.column_stack([np.interp(times, self._ahead, column) for column in np.vstack(rows).T])
            for rows in ((tracker.state, mean), (half[0], half))
        )
        errors = np.abs(plant.difference(log.states[first:end], mean))[:, self._positions]
        self.left.append((errors > half[:, self._positions] + 1e-9).any(axis=0))
        self.errors.append(errors[-1])
        self.half_widths.append(half[-1, self._positions])
