"""Answers each state with the nominal command of the scenario's policy.

In lockstep the filter waits for that answer, so every state must get exactly one.
"""

import sys
import time
from typing import Any

import numpy as np

from safelin_ros.messages.command import command_format
from safelin_ros.messages.fields import read_stamp
from safelin_ros.messages.state import state_format
from safelin_ros.nodes import qos
from safelin_ros.nodes.base import OK, Health, ScenarioNode
from safelin_ros.nodes.process import run_node


class PolicyNode(ScenarioNode):
    SECTIONS = ("plant", "policy", "ros")

    def __init__(self) -> None:
        super().__init__("policy")
        self.policy = self.scenario.policy(self.options["seed"])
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
        waiting = self._last_stamp is None
        return Health(OK, "waiting for the first state" if waiting else "sending nominal commands")

    def _on_state(self, message: Any) -> None:
        state, stamp = self._states.read(message), read_stamp(message) or time.time()
        if not np.isfinite(state).all():
            return
        if self._last_stamp is not None:  # the sender's clock may jump back; the policy's never does
            self._time = round(self._time + max(stamp - self._last_stamp, 0.0), 9)
        self._last_stamp = stamp
        self._commands.write(self._message, np.asarray(self.policy.act(self._time, state), dtype=float))
        if self._commands.stamped:
            self._message.header.stamp = message.header.stamp
        self._publisher.publish(self._message)


def main() -> int:
    return run_node(PolicyNode)


if __name__ == "__main__":
    sys.exit(main())
