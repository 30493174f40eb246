"""The filter's sign of life, for the watchdog."""

import math
import time

import numpy as np
from std_msgs.msg import Float64MultiArray

from safelin_ros.messages.fields import doubles
from safelin_ros.ros import qos
from safelin_ros.ros.base import ScenarioNode
from safelin_ros.ros.commander import Commander


class Heartbeat:
    """Carries the last command. Under rate limits it follows each one, since a stop ramps down from there."""

    def __init__(self, node: ScenarioNode, commander: Commander) -> None:
        self.timeout = node.scenario.settings.ros.watchdog_timeout
        self.period = self.timeout / 5
        self.follows_each = bool(np.isfinite(node.plant.command_step).any())
        self.last = math.inf  # when it last beat, on the steady clock
        self._overdue = 0.0
        self._commander = commander
        self._publisher, self._message = node.outlet(Float64MultiArray, "heartbeat", qos.NEWEST)

    @property
    def watched(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def beat(self) -> None:
        if self._commander.last is not None:
            self._message.data = doubles(self._commander.last)
            self._publisher.publish(self._message)
            self._renew(time.monotonic())

    def overdue(self, now: float) -> float:
        """For how long the watchdog has had to stand in, since this was last asked [s]."""
        if now - self.last > self.timeout:
            self._renew(now)
        overdue, self._overdue = self._overdue, 0.0
        return overdue

    def _renew(self, now: float) -> None:
        self._overdue, self.last = max(self._overdue, now - self.last - self.timeout), now
