"""The `safety_filter` process, and the pace that it keeps on a robot."""

import sys
import time
from functools import partial
from typing import Any

from safelin_ros.filter.core import FIRST_TIMER
from safelin_ros.learning.estimator import Lesson
from safelin_ros.messages.ball import Balls
from safelin_ros.messages.scan import Source
from safelin_ros.ros import qos, wiring
from safelin_ros.ros.filter_node import FilterNode
from safelin_ros.ros.heartbeat import Heartbeat
from safelin_ros.ros.lockstep import LockstepPace
from safelin_ros.ros.process import run_node

READINESS_PERIOD = 0.1  # [s]


class RealTimePace:
    """Only states and scans wake the filter. Nominal commands and balls are fetched when they are needed."""

    now = staticmethod(time.monotonic)

    def __init__(self, node: FilterNode) -> None:
        self.node, plant, topics = node, node.plant, node.topics
        self._heartbeat = Heartbeat(node, node.commander, node.core)
        self._unverified = node.isolation.applies
        if node.core.monitors:  # each is what the robot was sent, so its time matters
            self._nominals = node.listen(
                node.nominals.type, topics.nominal_command, qos.SHALLOW, self._on_nominal
            )
        else:
            self._nominals = node.inbox(node.nominals.type, topics.nominal_command, qos.NEWEST)
        self._balls = node.inbox(Balls.type, "ball", qos.LATCHED)
        # Several publishers may share a JointState topic, so the newest message need not be ours.
        self._states = node.listen(node.states.type, topics.state, qos.SHALLOW, self._on_state)
        for source in node.sources:
            node.listen(source.type, source.topic, qos.NEWEST, partial(self._on_scan, source))
        self._timer = node.every(plant.dt, self.act)
        node.every(self._heartbeat.period, self._beat, min(node.patience, self._heartbeat.period))
        node.every(0.5 / node.scenario.settings.learning.ball_rate, self._take_ball, node.patience)
        several = not plant.mobile and len(plant.joints) == len(plant.commands) > 1
        self._joint_order = wiring.JointOrder(node) if several and node.commander.publisher else None
        self._check_readiness()
        node.every(READINESS_PERIOD, self._check_readiness, node.patience)

    @property
    def error(self) -> str:
        return self._heartbeat.disagreement

    @property
    def warning(self) -> str:
        unwatched = self.node.commander.last is not None and not self._heartbeat.watched
        return "no watchdog is running" if unwatched else ""

    def learned(self, stamp: float, lesson: Lesson) -> None:
        self.node.link.send(stamp, lesson)

    def held_up(self) -> bool:
        return time.monotonic() - self._heartbeat.last >= self._heartbeat.timeout

    def sent(self) -> None:
        heartbeat = self._heartbeat
        if heartbeat.follows_each or not 0 <= time.monotonic() - heartbeat.last < heartbeat.period:
            heartbeat.beat()

    def act(self) -> None:
        if not self._unverified:
            now = self._wake()
            if self.node.on_timer(now) is not None:
                self._timer.due = now + self.node.plant.dt

    def _on_state(self, message: Any) -> None:
        node = self.node
        for newer in self._states:  # after a hold-up, a backlog would get commands meant for the past
            message = newer if node.states.concerns(newer) else message
        self._unverified = not node.isolation.holds()
        if self._unverified:
            return
        now = self._wake()
        if node.on_state(now, message) is not None:
            self._timer.due = now + FIRST_TIMER * node.plant.dt

    def _on_nominal(self, message: Any) -> None:
        self.node.on_nominal(time.monotonic(), message)

    def _on_scan(self, source: Source, message: Any) -> None:
        self.node.on_scan(time.monotonic(), source, message)

    def _wake(self) -> float:
        """The time, after taking the newest nominal command and noticing if the process was held up."""
        now, message = time.monotonic(), self._nominals.take()
        if overdue := self._heartbeat.overdue(now):
            self.node.core.stalled(now, overdue if self._heartbeat.watched else 0.0)
        elif message is not None:
            self.node.on_nominal(now, message)
        return now

    def _beat(self) -> None:
        # After a hold-up the watchdog is in charge, until the next command says where the ramp has got to.
        if not self.held_up():
            self.sent()

    def _take_ball(self) -> None:
        if (message := self._balls.take()) is not None:
            self.node.link.use(self.node.link.read(message))
        self.node.link.adopt_drawn_model()

    def _check_readiness(self) -> None:
        unguarded = self._heartbeat.unguarded()
        self.node.core.watch.blocked = (self._joint_order and self._joint_order.check()) or unguarded


def build() -> FilterNode:
    node = FilterNode()
    return node.paced(LockstepPace(node) if node.lockstep else RealTimePace(node))


def main() -> int:
    return run_node(build)


if __name__ == "__main__":
    sys.exit(main())
