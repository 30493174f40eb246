"""What happened in a run, whether it was simulated here, run over topics, or read from a bag."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.readings import as_command
from safelin_ros.filter.core import Core
from safelin_ros.filter.decision import Event, Status
from safelin_ros.limits import Barrier
from safelin_ros.limits.shape import Shape
from safelin_ros.recording.outline import Outline
from safelin_ros.scenario import Scenario

ROWS_AT_ONCE = 1000


class Sample(NamedTuple):
    """One tick."""

    time: float
    state: Array  # the true one, where there is a simulator
    clearances: Mapping[str, float]  # each barrier's smallest value at that state
    nominal: Sequence[float]  # NaN where there was none
    command: Array
    status: Status
    promised: bool
    seconds: float  # that the tick took; NaN where there was none
    margins: Mapping[str, float]
    width: float  # of the ball

    @classmethod
    def of(
        cls,
        time: float,
        state: Array,
        clearances: Mapping[str, float],
        core: Core,
        seconds: float,
        detail: bool = True,
    ) -> "Sample":
        decision, size = core.decision, len(core.plant.commands)
        margins, width = {}, math.nan
        if detail and core.state is not None:
            margins, width = core.margins(), core.tracker.model.confidence.width
        nominal = as_command(core.nominal, size) or [math.nan] * size
        return cls(
            time,
            state,
            clearances,
            nominal,
            decision.command,
            decision.status,
            decision.promised,
            seconds,
            margins,
            width,
        )


@dataclass(frozen=True)
class Record:
    """A run as columns.

    `states` and `clearances` have a row for each of `times`, and the filter's columns one for each of
    `tick_times`. The two differ only where plant and filter ran as separate nodes.
    """

    outline: Outline
    times: Array
    states: Array
    clearances: dict[str, Array]
    tick_times: Array
    nominal: Array
    commands: Array
    statuses: Array  # of str
    promised: Array
    seconds: Array
    margins: dict[str, Array]
    widths: Array
    events: list[Event]
    true_states: bool = True  # or else they are as measured
    scenes: Sequence[tuple[float, list[Shape]]] = ()  # of a mobile robot, now and then

    @classmethod
    def of(cls, scenario: Scenario, samples: Sequence[Sample], events: Sequence[Event] = ()) -> "Record":
        n, m = len(scenario.plant.states), len(scenario.plant.commands)

        def column(name: str) -> Array:
            return np.array([getattr(sample, name) for sample in samples])

        def by_barrier(name: str) -> dict[str, Array]:
            rows = [getattr(sample, name) for sample in samples]
            return {
                key: np.array([row.get(key, math.nan) for row in rows]) for key in scenario.settings.barriers
            }

        return cls(
            Outline.of(scenario),
            column("time"),
            column("state").reshape(-1, n),
            by_barrier("clearances"),
            column("time"),
            column("nominal").reshape(-1, m),
            column("command").reshape(-1, m),
            np.array([sample.status.value for sample in samples], dtype=str),
            column("promised"),
            column("seconds"),
            by_barrier("margins"),
            column("width"),
            list(events),
        )

    def judged_by(self, barriers: Sequence[Barrier]) -> "Record":
        """With the clearances worked out anew from the states. What a sensor saw stays as recorded."""
        clearances = dict(self.clearances)
        parts = np.array_split(self.states, 1 + len(self.states) // ROWS_AT_ONCE)
        for barrier in barriers:
            if len(self.states) and not barrier.sensed:
                clearances[barrier.name] = np.concatenate(
                    [barrier.values(part).min(axis=1) for part in parts]
                )
        return replace(self, clearances=clearances)

    @property
    def closest(self) -> dict[str, float]:
        """The closest approach to each barrier; negative if it was crossed, NaN if it was never known."""
        return {
            name: float(np.fmin.reduce(values, initial=math.nan)) for name, values in self.clearances.items()
        }

    @property
    def crossed(self) -> bool:
        return any(value < 0 for value in self.closest.values())

    def share(self, status: Status) -> float:
        return float(np.mean(self.statuses == status.value)) if len(self.statuses) else 0.0

    @property
    def duration(self) -> float:
        """From the first sample to the end of the last step [s]."""
        times = np.concatenate([self.times, self.tick_times])
        return float(np.ptp(times)) + self.outline.dt if len(times) else 0.0

    def latency(self, percentile: float) -> float:
        """That percentile of the ticks' times [s]; NaN if there was no tick."""
        timed = self.seconds[np.isfinite(self.seconds)]
        return float(np.percentile(timed, percentile)) if len(timed) else math.nan
