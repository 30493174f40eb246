"""The base class of the policies that improve from one episode to the next."""

from pathlib import Path
from typing import ClassVar

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.policies.base import Policy


class Learner(Policy):
    """Each episode is `begin_episode`, then `act` on every state until `finished`, then `end_episode`.

    The `time` given to `act` and `finished` counts from the start of the episode.
    """

    takes_losses: ClassVar[bool] = False  # its costs come from outside, through `feel`

    def planned_episodes(self) -> int:
        """How many episodes to run, unless told otherwise."""
        return 15

    def earlier_episodes(self) -> int:
        """How many episodes lie behind what `resume_beside` restored."""
        return 0

    def warning(self) -> str:
        """What its user should put right, if anything."""
        return ""

    def finished(self, time: float) -> bool:
        raise NotImplementedError

    def end_episode(self, states: Array, commands: Array) -> float:
        """Learn from the episode, and return its cost. One abandoned without this call teaches nothing.

        `states` `(ticks, n)` and `commands` `(ticks, m)` serve only to work out that cost.
        """
        raise NotImplementedError

    def feel(self, loss: float) -> None:
        """Take a loss that the robot has just met."""

    def allow_for_latency(self, steps: int) -> None:
        """Its commands reach the filter `steps` ticks after the state that they answer."""

    def save_beside(self, model: Path) -> None:
        """Store what it has learned besides the dynamics, next to this model file."""

    def resume_beside(self, model: Path) -> None:
        """Carry on from what `save_beside` stored, if it stored anything."""


def as_learner(policy: Policy) -> Learner:
    if not isinstance(policy, Learner):
        raise InputError(f"policy.type: {type(policy).__name__} does not learn; use mppi or routes")
    return policy
