"""Answers each state with the nominal command of the scenario's policy.

In lockstep the filter waits for that answer, so every state must get exactly one.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from safelin_ros.errors import InputError
from safelin_ros.messages.command import command_format
from safelin_ros.messages.fields import read_stamp
from safelin_ros.messages.state import state_format
from safelin_ros.policies.learner import Learner, as_learner
from safelin_ros.ros import qos
from safelin_ros.ros.base import OK, Health, ScenarioNode
from safelin_ros.ros.isolation import Isolation
from safelin_ros.ros.learner import LearnerLink
from safelin_ros.ros.learner_episodes import Episodes
from safelin_ros.ros.process import run_node


class PolicyNode(ScenarioNode):
    OPTIONS = {
        **ScenarioNode.OPTIONS,
        "learn": (False, "Run episodes, calling `reset` between them, and end after the last."),
        "episodes": (0, "How many; 0 for the scenario's own number."),
    }
    SECTIONS = ("plant", "policy", "ros")

    def __init__(self) -> None:
        super().__init__("policy")
        self.policy = self.scenario.policy(self.options["seed"])
        self._act: Callable[[float, np.ndarray], np.ndarray] = self.policy.act
        self._health: Callable[[], Health] = lambda: Health(OK, "sending nominal commands")
        if self.options["learn"] or isinstance(self.policy, Learner):
            self._link_learner(as_learner(self.policy))
        self._isolation = Isolation(self)
        self._isolation.settle()
        self._states = state_format(self.plant)
        self._commands = command_format(self.plant, self.scenario.settings.ros.nominal_command_type)
        self._publisher, self._message = self.outlet(self._commands.type, self.topics.nominal_command)
        self._last_stamp: float | None = None
        self._time = 0.0
        if self.lockstep:  # the first answer must not be lost
            self.run_until(lambda: "safety_filter" in self.subscribers(self.topics.nominal_command))
        quality = qos.RELIABLE if self.lockstep else qos.NEWEST
        self.listen(self._states.type, self.topics.state, quality, self._on_state)

    def health(self) -> Health:
        return Health(OK, "waiting for the first state") if self._last_stamp is None else self._health()

    def _link_learner(self, learner: Learner) -> None:
        if self.options["episodes"] < 0:
            raise InputError("episodes: must be 0 or more")
        if self.options["model"]:
            learner.resume_beside(Path(self.options["model"]))
        link = LearnerLink(self, learner)
        if self.options["learn"]:
            episodes = Episodes(link, self.options["episodes"])
            self._act, self._health = episodes.act, episodes.health
        else:  # one episode that never ends
            link.begin_episode()
            self._act, self._health = link.act, partial(link.health, "sending nominal commands")

    def _on_state(self, message: Any) -> None:
        state, stamp = self._states.read(message), read_stamp(message) or time.time()
        if not (self._isolation.holds() or self.lockstep) or not np.isfinite(state).all():
            return
        if self._last_stamp is not None:  # the sender's clock may jump back; the policy's never does
            self._time = round(self._time + max(stamp - self._last_stamp, 0.0), 9)
        self._last_stamp = stamp
        self._commands.write(self._message, np.asarray(self._act(self._time, state), dtype=float))
        if self._commands.stamped:
            self._message.header.stamp = message.header.stamp
        self._publisher.publish(self._message)


def main() -> int:
    return run_node(PolicyNode)


if __name__ == "__main__":
    sys.exit(main())
