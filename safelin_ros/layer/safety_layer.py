"""The filter and the estimator in one object, with no ROS."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError, unknown_name
from safelin_ros.estimation.readings import as_command, as_state
from safelin_ros.filter.decision import Decision
from safelin_ros.filter.in_process import InProcessEstimator
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.model_file import save_model
from safelin_ros.limits.sensed import feeds
from safelin_ros.scenario import Scenario
from safelin_ros.world.sweep import MOST_POINTS, TOO_MANY_POINTS, Cloud, Echo, Reading, Sweep

LONGEST_FORECAST = 10_000  # ticks
COPIED_TIME = 10.0  # [s] of commands; enough for any delay


class SafetyLayer:
    """Call `step` once per `dt`, send the command, and call `observe` with the state that followed.

    It counts time in ticks: noticing that states or scans have stopped is up to the loop that calls it.
    """

    def __init__(self, scenario: Scenario, ball: Ball | None = None) -> None:
        self.scenario, self.plant = scenario, scenario.plant
        self.core = scenario.core(ball or scenario.ball(), timeouts=False)
        self._learning = InProcessEstimator(self.core)
        self._ticks = 0
        self._stepped = False  # a command has gone out for this tick
        self._newest: list[float] | None = None  # the state that this tick is at

    @classmethod
    def load(
        cls, scenario: str | Path, model: str | Path | None = None, overrides: Iterable[str] = ()
    ) -> "SafetyLayer":
        """From a scenario file or a shipped name. With no `model` it starts cautiously, from the prior."""
        loaded = Scenario.load(scenario, overrides)
        return cls(loaded, loaded.ball(model))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has what was learned and the commands in flight. Its estimate and obstacles start afresh."""
        tracker = self.core.tracker
        times, commands = tracker.log.sent
        recent = max(int(times.searchsorted(tracker.time - COPIED_TIME)) - 1, 0)
        known = (
            self.ball
            if tracker.follows_drives or not tracker.delay
            else replace(self.ball, delay=tracker.delay)
        )
        now = tracker.time + self._stepped * self.plant.dt
        return type(self), (self.scenario, known), (times[recent:] - now, commands[recent:])

    def __setstate__(self, sent: tuple[Array, Array]) -> None:
        for time, command in zip(*sent, strict=True):
            self.core.tracker.log.add(time, command.tolist())

    @property
    def ball(self) -> Ball:
        return self._learning.estimator.ball

    def step(self, state: Any, nominal_command: Any) -> Decision:
        """The safe command nearest to the nominal one. Arrays are in the plant's order."""
        core, names = self.core, self.plant.states
        if self._stepped:  # nobody observed the last tick
            self._ticks, self._newest = self._ticks + 1, None
        self._stepped = True
        array = as_state(state, len(names))
        if array is None:
            return core.refuse(
                self._now, f"the state is not {len(names)} finite numbers ({', '.join(names)})"
            )
        self._go_to(array)
        core.on_nominal(self._now, nominal_command)
        return core.decide(self._now)

    def observe(self, state: Any, command: Any, next_state: Any) -> None:
        """Learn from one step. `command` counts as sent at `state`; a delay is allowed for here."""
        core, n = self.core, len(self.plant.states)
        before, after = as_state(state, n), as_state(next_state, n)
        if before is not None:
            self._go_to(before)
        core.sent(self._now, command)
        self._ticks, self._stepped, self._newest = self._ticks + 1, False, None
        if after is None:
            return
        follows = before is not None and as_command(command, len(self.plant.commands)) is not None
        self._newest = after.tolist()
        if core.read(self._now, self._now, after, follows):
            self._learning.learn()

    def sense(
        self,
        state: Any,
        ranges: Any,
        angle_min: float,
        angle_increment: float,
        range_min: float = 0.0,
        range_max: float = np.inf,
        barrier: str | None = None,
    ) -> None:
        """A lidar sweep that was taken at `state`. With several lidars, name this one's `barrier`."""
        limits = angle_min, angle_increment, range_min, range_max
        self._sense(state, Sweep(self._now, np.asarray(ranges, dtype=float), *limits), "scan", barrier)

    def sense_points(self, state: Any, points: Any, barrier: str | None = None) -> None:
        """A cloud `(N, 3)` in its sensor's frame. NaN stands for no depth."""
        if np.size(points) > 3 * MOST_POINTS:
            raise InputError(TOO_MANY_POINTS)
        cloud = np.ascontiguousarray(points, np.float32)
        if cloud.shape[-1:] != (3,):
            raise InputError(f"the cloud has shape {cloud.shape}; it should hold x, y, z in each row")
        self._sense(state, Cloud(self._now, cloud.reshape(-1, 3)), "cloud", barrier)

    def sense_range(
        self,
        state: Any,
        distance: float,
        field_of_view: float,
        min_range: float = 0.0,
        max_range: float = np.inf,
        barrier: str | None = None,
    ) -> None:
        """What a sonar or an infrared ranger measured across its cone."""
        self._sense(state, Echo(self._now, distance, field_of_view, min_range, max_range), "range", barrier)

    def predict(self, state: Any, command: Any, confidence: float = 0.99) -> tuple[Array, Array]:
        """The mean next state if `command` acts, and per state a half width that holds with `confidence`."""
        state = self._checked("state", state, self.plant.states)
        command = self._checked("command", np.atleast_1d(command), self.plant.commands)
        tracker = self.core.tracker
        return tracker.model.predict(state, command, tracker.reading_noise, _probability(confidence))

    def forecast(self, commands: Any, confidence: float = 0.99) -> tuple[Array, Array]:
        """The state after each row of `commands`, sent one per `dt` from the newest state on, and half widths
        that hold along the whole path with `confidence`. Each is `(len(commands), n)`."""
        commands = self._checked("list of commands", commands, self.plant.commands, 2)
        if not 0 < len(commands) <= LONGEST_FORECAST:
            raise InputError(f"forecast takes 1 to {LONGEST_FORECAST} commands, not {len(commands)}")
        if self.core.state is None:
            raise InputError("forecast starts from the newest state: call step or observe first")
        commands = np.clip(commands, self.plant.command_low, self.plant.command_high)
        return self.core.tracker.forecast(commands, _probability(confidence))

    def reset(self) -> None:
        """A new episode, from rest. What was learned stays; the estimate and the obstacles do not."""
        self.core.reset()
        self._ticks, self._stepped, self._newest = self._ticks + 1, False, None

    def save(self, path: str | Path) -> None:
        """Write what has been learned as a model file."""
        save_model(path, self.scenario.dynamics, self.ball)

    @property
    def _now(self) -> float:
        return self._ticks * self.plant.dt

    def _sense(self, state: Any, reading: Reading, noun: str, name: str | None) -> None:
        core, taken_at = self.core, self._checked("state", state, self.plant.states, 1)
        takers = [each for each in core.sensed if each.noun == noun]
        names = [each.name for each in takers]
        if name is None and len(feeds(takers)) > 1:
            raise InputError(f"say which sensor this {noun} is from: barrier= one of {', '.join(names)}")
        if name is not None and name not in names:
            raise unknown_name(f"barrier for a {noun}", name, names)
        for barrier in (takers := [each for each in takers if name in (None, each.name)]):
            barrier.follow(reading.stamp, taken_at)
        core.on_scan(self._now, reading, None, [each.name for each in takers])
        if core.state is not None and not self._stepped:  # the reading may be older than that
            for barrier in takers:
                barrier.follow(reading.stamp, core.state)

    def _go_to(self, state: Array) -> None:
        if (values := state.tolist()) != self._newest:
            self._newest = values
            self.core.read(self._now, self._now, state, follows=False)

    @staticmethod
    def _checked(name: str, values: Any, names: Sequence[str], dimensions: int | None = None) -> Array:
        """With `dimensions`, it must have just so many, and be finite."""
        try:
            array = np.asarray(values, dtype=float)
        except (TypeError, ValueError):
            raise InputError(
                f"the {name} is not an array of numbers; it should hold {', '.join(names)}"
            ) from None
        if array.shape[-1:] != (len(names),) or dimensions not in (None, array.ndim):
            rows = " in each row" * (dimensions == 2)
            raise InputError(f"the {name} has shape {array.shape}; it should hold {', '.join(names)}{rows}")
        if dimensions == 2 and not np.isfinite(array).all():
            raise InputError(f"the {name} holds NaN or infinity")
        return array


def _probability(confidence: float) -> float:
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be between 0 and 1, not {confidence}")
    return confidence
