"""A command, with the reason for it."""

from enum import Enum
from typing import NamedTuple

from safelin_ros.arrays import Array
from safelin_ros.filter.certificate import Choice
from safelin_ros.plants.drive import Command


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
    kind: str  # docs/topics.md lists them
    text: str


def explain(
    choice: Choice, nominal: Command | None, wanted: Command, limiter: str | None, probes: bool
) -> tuple[Status, str, str | None]:
    """A choice's status, its reason, and the barrier behind it. The certificate was asked for `wanted`."""
    status, name = Status.PASSED if choice.command == nominal else Status.CORRECTED, choice.barrier
    if not choice.feasible:
        return Status.INFEASIBLE, f"no command meets barrier '{name}'", name
    if name and choice.command == wanted:
        return status, f"outside '{name}', and retreating", name
    if name := name or limiter:
        return status, f"held back by barrier '{name}'", name
    if status is Status.PASSED:
        return status, "", None
    if nominal is None:
        return status, "no usable nominal command", None
    return (
        status,
        "probing, as the readings ignore the commands" if probes else "at a command or rate limit",
        None,
    )
