"""The filter's sign of life, for the watchdog."""

import math
import time

import numpy as np
from std_msgs.msg import Bool, Float64MultiArray

from safelin_ros.filter.core import Core
from safelin_ros.messages.fields import doubles
from safelin_ros.messages.heartbeat import Beat
from safelin_ros.ros import qos
from safelin_ros.ros.base import ScenarioNode
from safelin_ros.ros.commander import Commander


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
        self._answers = node.inbox(Bool, "watching", qos.NEWEST)
        self._awaited = "watchdog" in node.options["peers"]

    def is_awaited(self) -> bool:
        """Whether the stack's watchdog has yet to hear us, and to hear of a command if one has gone out."""
        if self._awaited and (answer := self._answers.take()) is not None:
            self._awaited = not answer.data and self._commander.last is not None
        return self._awaited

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
