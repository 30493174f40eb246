"""The base class of the policies that improve from one episode to the next."""

from pathlib import Path
from typing import ClassVar

from safelin_ros.policies.base import Policy


class Learner(Policy):
    """Each episode is `begin_episode`, then `act` on every state until `finished`, then `end_episode`.

    The `time` given to `act` and `finished` counts from the start of the episode.
    """

    takes_losses: ClassVar[bool] = False  # its costs come from outside, through `feel`

    def planned_episodes(self) -> int:
        """How many episodes to run."""
        raise NotImplementedError

    def finished(self, time: float) -> bool:
        raise NotImplementedError

    def end_episode(self) -> None:
        """Learn from the episode. One that is abandoned without this call teaches nothing."""

    def feel(self, loss: float) -> None:
        """Take a loss that the robot has just met."""

    def allow_for_latency(self, steps: int) -> None:
        """Its commands reach the filter `steps` ticks after the state that they answer."""

    def save_beside(self, model: Path) -> None:
        """Store what it has learned besides the dynamics, next to this model file."""

    def resume_beside(self, model: Path) -> None:
        """Carry on from what `save_beside` stored, if it stored anything."""
