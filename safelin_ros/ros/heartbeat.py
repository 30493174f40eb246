"""The filter's sign of life, for the watchdog."""

import json
import math
import sys
import time

import numpy as np
from std_msgs.msg import Float64MultiArray, String

from safelin_ros.filter.core import Core
from safelin_ros.messages.fields import doubles
from safelin_ros.messages.heartbeat import Beat
from safelin_ros.ros import qos
from safelin_ros.ros.base import ScenarioNode
from safelin_ros.ros.commander import Commander

LEAST_SILENCE = 2.0  # [s] after which the watchdog is taken to be gone


class Heartbeat:
    """Carries a `Beat`. It follows each command where the watchdog would go on from that very one."""

    def __init__(self, node: ScenarioNode, commander: Commander, core: Core) -> None:
        self.timeout = node.scenario.settings.ros.watchdog_timeout
        self.period = self.timeout / 5
        self.follows_each = (
            bool(np.isfinite(node.plant.command_step).any()) or not node.plant.velocity_commanded
        )
        self.last = math.inf  # when it last beat, on the steady clock
        self._overdue = 0.0
        self._commander, self._core = commander, core
        self._publisher, self._message = node.outlet(Float64MultiArray, "heartbeat", qos.NEWEST)
        self._answers = node.inbox(String, "watching", qos.NEWEST)
        self._expected, self._stops_alone = "watchdog" in node.options["peers"], node.plant.velocity_commanded
        self._answered = -math.inf
        self.disagreement = ""

    def unguarded(self) -> str | None:
        """Why the robot may not move, if its watchdog could not stop it.

        A plant that takes a force goes on if the watchdog dies later, as its stop command may drop it.
        """
        now = time.monotonic()
        if (message := self._answers.take()) is not None:
            answer, ours = json.loads(message.data), self._commander.setup
            self.disagreement = "; ".join(
                f"the watchdog has {key} {answer['setup'].get(key)}, but the filter has {value}"
                for key, value in ours.items()
                if answer["setup"].get(key) != value and self._commander.publisher
            )
            if answer["armed"] or (answer["heard"] and self._commander.last is None):
                self._answered = now
        patience = max(LEAST_SILENCE, 2 * self.timeout) if self._stops_alone else sys.float_info.max
        waits = self._expected and self._commander.publisher and now - self._answered > patience
        return self.disagreement or ("waiting for the watchdog" if waits else None)

    @property
    def watched(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def beat(self) -> None:
        """Before the first command it is empty, as the watchdog has nothing to stop."""
        command, now = self._commander.last, time.monotonic()
        if command is not None:
            beat = Beat(command, self._commander.clock.skew, self._core.last_belief(now))
            self._message.data = doubles(beat.numbers())
            self._renew(now)
        self._publisher.publish(self._message)

    def overdue(self, now: float) -> float:
        """For how long the watchdog has had to stand in, since this was last asked [s]."""
        if now - self.last > self.timeout:
            self._renew(now)
        overdue, self._overdue = self._overdue, 0.0
        return overdue

    def _renew(self, now: float) -> None:
        self._overdue, self.last = max(self._overdue, now - self.last - self.timeout), now
