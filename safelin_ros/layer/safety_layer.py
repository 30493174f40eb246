"""The filter and the estimator in one object, with no ROS."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.filter.decision import Decision
from safelin_ros.filter.filter import SafetyFilter
from safelin_ros.filter.observer import Observer
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.estimator import Estimator
from safelin_ros.learning.model_file import save_model
from safelin_ros.scenario import Scenario
from safelin_ros.world.sweep import Sweep


class SafetyLayer:
    """Call `step` once per `dt`, send the command, and call `observe` with the state that followed.

    It keeps no clock: noticing that states or scans have stopped is up to the loop that calls it.
    """

    def __init__(self, scenario: Scenario, ball: Ball | None = None) -> None:
        self.scenario, self.plant = scenario, scenario.plant
        self.estimator = Estimator(scenario.dynamics, ball or scenario.ball())
        self.condition = scenario.condition(self.estimator.ball)
        self.filter = SafetyFilter(self.condition)
        self.observer = Observer(self.filter)
        self._sensed = [barrier for barrier in self.condition.barriers if barrier.sensed]
        self.reset()

    @classmethod
    def load(
        cls, scenario: str | Path, model: str | Path | None = None, overrides: Iterable[str] = ()
    ) -> "SafetyLayer":
        """From a scenario file or a shipped name. With no `model` it starts cautiously, from the prior."""
        loaded = Scenario.load(scenario, overrides)
        return cls(loaded, loaded.ball(model))

    @property
    def ball(self) -> Ball:
        return self.condition.model.ball

    def step(self, state: Any, nominal_command: Any) -> Decision:
        """The safe command nearest to the nominal one. Arrays are in the plant's order."""
        if self._blind:
            return self.filter.stop(self._blind)
        return self.filter.step(state, nominal_command)

    def observe(self, state: Any, command: Any, next_state: Any) -> None:
        """Learn from one step. `command` is the one sent at `state`; a delay is allowed for here."""
        transition = self.observer.observe(state, command, next_state)
        if transition is not None:
            self.estimator.add(transition)
            self.observer.accept(self.estimator.ball)

    def sense(
        self,
        state: Any,
        ranges: Any,
        angle_min: float,
        angle_increment: float,
        range_min: float = 0.0,
        range_max: float = np.inf,
    ) -> None:
        """Give the `scan` barriers a lidar sweep that was taken at `state`."""
        sweep = Sweep(0.0, np.asarray(ranges, dtype=float), angle_min, angle_increment, range_min, range_max)
        for barrier in self._sensed:
            barrier.follow(sweep.stamp, np.asarray(state, dtype=float))
        self._blind = next(filter(None, [barrier.sense(sweep, None) for barrier in self._sensed]), None)

    def predict(self, state: Any, command: Any, confidence: float = 0.99) -> tuple[Array, Array]:
        """The mean next state if `command` acts, and per state a half width that holds with `confidence`."""
        state, command = np.asarray(state, dtype=float), np.atleast_1d(np.asarray(command, dtype=float))
        for name, array, names in (
            ("state", state, self.plant.states),
            ("command", command, self.plant.commands),
        ):
            if array.shape[-1:] != (len(names),):
                raise InputError(f"the {name} has shape {array.shape}; it should hold {', '.join(names)}")
        if not 0 < confidence < 1:
            raise InputError(f"confidence must be between 0 and 1, not {confidence}")
        return self.condition.model.predict(state, command, self.observer.tracker.noise, confidence)

    def reset(self) -> None:
        """A new episode. What was learned stays."""
        self.filter.reset()
        self.observer.reset()
        self._blind = "waiting for the first scan" if self._sensed else None

    def save(self, path: str | Path) -> None:
        """Write what has been learned as a model file."""
        save_model(path, self.scenario.dynamics, self.ball)
