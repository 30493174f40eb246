"""Stamped, named numbers in a `JointState`'s `name` and `position`, which every plotting tool can draw."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.filter.decision import Status
from safelin_ros.learning.confidence import ConfidenceSet
from safelin_ros.learning.estimator import Transition
from safelin_ros.messages.fields import doubles, read_stamp, write_time
from safelin_ros.plants import Plant

STATUSES = list(Status)  # a status travels as its place here


class Numbers:
    """A fixed list of names."""

    type = "sensor_msgs/msg/JointState"

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)

    def values(self, message: Any) -> list[float]:
        if list(message.name) != self.names or len(message.position) != len(self.names):
            raise InputError("the message's names are not those of this scenario")
        return list(message.position.tolist())

    def fill(self, message: Any, stamp: float, values: Sequence[float]) -> None:
        write_time(message.header.stamp, stamp)
        if not message.name:
            message.name = self.names
        message.position = doubles(values)


class Transitions(Numbers):
    """The `transition` topic, stamped as the later state was."""

    def __init__(self, plant: Plant) -> None:
        parts = {"state": plant.states, "command": plant.commands, "next_state": plant.states}
        super().__init__(["sequence", "epoch", *_prefixed(parts)])
        self._n = len(plant.states)

    def read(self, message: Any) -> tuple[int, Transition]:
        """The sequence number and the transition."""
        values, n = np.array(self.values(message)), self._n
        if not np.isfinite(values).all():
            raise InputError("the transition holds NaN or infinity")
        return int(values[0]), Transition(values[2 : 2 + n], values[2 + n : -n], values[-n:], int(values[1]))

    def write(self, message: Any, stamp: float, sequence: int, transition: Transition) -> None:
        state, command, after, epoch = transition
        self.fill(message, stamp, [sequence, epoch, *state.tolist(), *command.tolist(), *after.tolist()])


class Tick(NamedTuple):
    """What the filter did at one tick. The fields are those of `recording.record.Sample`: `Sample(*tick)`."""

    time: float  # the state's stamp; for a stop on the timer, the last stamp plus the time since
    state: Array
    clearances: Mapping[str, float]  # NaN while a barrier knows nothing
    nominal: Sequence[float]
    command: Array
    status: Status
    promised: bool
    seconds: float
    margins: Mapping[str, float]  # worked out a few times a second, and repeated in between
    width: float


class Ticks(Numbers):
    """The `safety` topic. Places 0 to 7 mean the same in every scenario, so that one saved plot serves all.

    0 status, 1 promised, 2 seconds, 3 width, 4 the smallest barrier value, 5 that barrier's margin,
    6 the first nominal command, 7 the first command.
    """

    def __init__(self, plant: Plant, barriers: Iterable[str]) -> None:
        self._barriers = list(barriers)
        commands = [f"{kind}/{name}" for name in plant.commands for kind in ("nominal", "command")]
        rest = _prefixed({"state": plant.states, "value": self._barriers, "margin": self._barriers})
        super().__init__(["status", "promised", "seconds", "width", "value", "margin", *commands, *rest])
        self._states = slice(6 + len(commands), 6 + len(commands) + len(plant.states))

    def read(self, message: Any) -> Tick:
        values, states, count = self.values(message), self._states, len(self._barriers)
        return Tick(
            read_stamp(message),
            np.array(values[states]),
            dict(zip(self._barriers, values[states.stop : -count], strict=True)),
            values[6 : states.start : 2],
            np.array(values[7 : states.start : 2]),
            STATUSES[int(values[0])],
            bool(values[1]),
            values[2],
            dict(zip(self._barriers, values[-count:], strict=True)),
            values[3],
        )

    def write(self, message: Any, tick: Tick) -> None:
        values = [tick.clearances.get(name, math.nan) for name in self._barriers]
        margins = [tick.margins.get(name, math.nan) for name in self._barriers]
        known = [pair for pair in zip(values, margins, strict=True) if not math.isnan(pair[0])]
        commands = [value for pair in zip(tick.nominal, tick.command.tolist(), strict=True) for value in pair]
        head = [STATUSES.index(tick.status), tick.promised, tick.seconds, tick.width]
        nearest = min(known, default=(math.nan, math.nan))
        self.fill(message, tick.time, [*head, *nearest, *commands, *tick.state.tolist(), *values, *margins])


class Truths(Numbers):
    """The simulator's `truth` topic, stamped as the state of the same step is."""

    def __init__(self, plant: Plant, barriers: Iterable[str]) -> None:
        self._barriers, self._n = list(barriers), len(plant.states)
        super().__init__(_prefixed({"state": plant.states, "value": self._barriers}))

    def read(self, message: Any) -> tuple[Array, dict[str, float]]:
        """The true state, and each barrier's true clearance."""
        values = self.values(message)
        return np.array(values[: self._n]), dict(zip(self._barriers, values[self._n :], strict=True))

    def write(self, message: Any, stamp: float, state: Array, clearances: Mapping[str, float]) -> None:
        self.fill(message, stamp, [*state.tolist(), *(clearances.get(n, math.nan) for n in self._barriers)])


class Estimates(Numbers):
    """The `estimate` topic: 0 width, 1 samples, 2 epoch, then each state's noise and radius."""

    def __init__(self, plant: Plant) -> None:
        rest = _prefixed({"noise": plant.states, "radius": plant.states})
        super().__init__(["width", "samples", "epoch", *rest])

    def read(self, message: Any) -> dict[str, float]:
        return dict(zip(self.names, self.values(message), strict=True))

    def write(self, message: Any, stamp: float, confidence: ConfidenceSet) -> None:
        head = [confidence.width, confidence.ball.samples, confidence.ball.epoch]
        self.fill(message, stamp, [*head, *confidence.noise.tolist(), *confidence.radius().tolist()])


def _prefixed(parts: Mapping[str, Iterable[str]]) -> list[str]:
    return [f"{prefix}/{name}" for prefix, names in parts.items() for name in names]


# Lockstep: what the simulator has sent and done at this step. `scan` has a bit for each range sensor.
STEP = Numbers(["state", "scan", "reset"])
STEP_DONE = Numbers(["command"])  # lockstep: whether the filter has sent a command for it
