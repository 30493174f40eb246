"""What the core asks of a way to prove a command safe."""

from collections.abc import Sequence
from typing import NamedTuple

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Belief
from safelin_ros.estimation.command_log import Sent
from safelin_ros.filter.settings import SafetySettings
from safelin_ros.limits import Barrier
from safelin_ros.limits.shape import Shape
from safelin_ros.plants.drive import Box, Command


class Situation(NamedTuple):
    """All that one tick is decided on, beside the limits."""

    belief: Belief
    sent: Sent  # the commands in flight, and those before them
    box: Box  # the commands that are allowed now
    brake: Command  # the next step toward the stop command
    promised: bool  # at the last tick


class Choice(NamedTuple):
    command: Command
    barrier: str | None = None  # the one that changed the command, or that it retreats from
    feasible: bool = True  # or else no command is safe, and this one does least harm
    certified: bool = False  # the certificate vouches that no limit will be crossed


class Certificate:
    name = ""

    def __init__(self, barriers: Sequence[Barrier], settings: SafetySettings) -> None:
        self.settings = settings
        self.use_barriers(barriers)

    def use_barriers(self, barriers: Sequence[Barrier]) -> None:
        self.barriers = list(barriers)

    def follow(self, belief: Belief) -> None:
        """Get ready for ticks on beliefs like this one. Calling it between ticks only makes them quicker."""

    def slack(self, situation: Situation, commands: Array) -> Array:
        """`(commands, rows)`. A command is safe where no row is negative."""
        raise NotImplementedError

    def choose(self, situation: Situation, target: Command) -> Choice:
        """The safe command in the situation's box that is nearest to `target`."""
        raise NotImplementedError

    def margins(self, situation: Situation, command: Array) -> dict[str, float]:
        """The distance that it keeps from each barrier under `command`, in that barrier's unit."""
        raise NotImplementedError

    def shapes(self, situation: Situation, command: Array) -> list[Shape]:
        """What to draw of how it would brake after `command`."""
        return []

    def stopping(self, belief: Belief, barrier: Barrier) -> tuple[float, float]:
        """The lag within which the robot can stop for `barrier`, and the time before it starts to [s]."""
        raise NotImplementedError

    def patience(self, belief: Belief) -> float:
        """For how long a command may stand before the robot must brake [s]."""
        raise NotImplementedError

    def speed_cap(self, belief: Belief) -> float | None:
        """The share of its limit within which each command must stay, if any."""
        return None

    def forget(self) -> None:
        """The next tick does not follow from the last."""
