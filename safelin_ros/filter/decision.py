"""A command, with the reason for it."""

from enum import Enum
from typing import NamedTuple

from safelin_ros.arrays import Array


class Status(str, Enum):
    PASSED = "passed"  # the nominal command, bit for bit
    CORRECTED = "corrected"  # another command, which meets every barrier
    INFEASIBLE = "infeasible"  # no allowed command was found that does; this one does least harm
    STOPPED = "stopped"  # the stop command, or the ramp toward it

    def __str__(self) -> str:
        return self.value


class Decision(NamedTuple):
    command: Array  # finite and within the limits, always
    status: Status
    reason: str = ""
    barrier: str | None = None  # the one that changed the command
    promised: bool = False  # whether the scenario's `risk` is in force at this tick


class Event(NamedTuple):
    time: float
    kind: str  # stopped, resumed, infeasible, change, delay, ignored, muted or unmuted
    text: str
