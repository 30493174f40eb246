"""The filter's pace in lockstep: the order of `runs.loop`, whatever the order in which messages arrive."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from safelin_ros.learning.ball import Ball
from safelin_ros.learning.estimator import Lesson, Transition
from safelin_ros.messages.ball import Balls
from safelin_ros.messages.fields import read_stamp
from safelin_ros.messages.numbers import STEP, STEP_DONE
from safelin_ros.ros import qos
from safelin_ros.ros.filter_node import FilterNode
from safelin_ros.runs.stack import DISTANT_RECORDER

SLOW = 2.0  # [s] of waiting, before that is worth a warning


class LockstepPace:
    """The simulator's `step` says what it has sent, and `step_done` lets it go on. Time is the step's stamp.

    The stack's own policy and estimator are waited for. Of any other controller, the newest command is used.
    """

    error = ""

    def __init__(self, node: FilterNode) -> None:
        self.node, topics, peers = node, node.topics, node.options["peers"]
        self._has_policy, self._has_estimator = "policy" in peers, "dynamics_estimator" in peers
        self._arrived: dict[str, Any] = {}
        self._now, self._awaited, self._since = 0.0, "step", time.monotonic()
        self._ball: Ball = node.core.tracker.model.ball
        self._taught = False
        self._done_out, self._done = node.outlet(STEP_DONE.type, "step_done")
        self._steps = self._run()
        self._listen("state", node.states.type, topics.state)
        quality = qos.RELIABLE if self._has_policy else qos.NEWEST
        self._listen("nominal command", node.nominals.type, topics.nominal_command, quality)
        self._listen("ball", Balls.type, "ball", qos.LATCHED)
        for source in node.sources:
            self._listen(f"reading on {source.topic}", source.type, source.topic)
        node.run_until(self._connected)
        self._listen("step", STEP.type, "step")

    @property
    def warning(self) -> str:
        return f"lockstep is waiting for a {self._awaited}" if time.monotonic() - self._since > SLOW else ""

    def now(self) -> float:
        return self._now

    def act(self) -> None:
        """A stop takes effect at the next step."""

    def held_up(self) -> bool:
        return False

    def sent(self) -> None:
        """There is no watchdog: the plant waits."""

    def learned(self, stamp: float, lesson: Lesson) -> None:
        self.node.link.send(stamp, lesson)
        self._taught |= self._has_estimator and isinstance(lesson, Transition)

    def _connected(self) -> bool:
        node, peers = self.node, self.node.options["peers"]
        records_apart = "recorder" in peers and "plant_simulator" not in peers
        return (
            "plant_simulator" in node.subscribers("step_done")
            and node.isolation.holds()
            and (not self._has_estimator or "dynamics_estimator" in node.subscribers("transition"))
            and (not self._has_policy or "policy" in node.subscribers(node.topics.state))
            and (not records_apart or DISTANT_RECORDER in node.subscribers(node.topics.state))
        )

    def _listen(self, name: str, kind: str, topic: str, quality: Any = qos.RELIABLE) -> None:
        self.node.listen(kind, topic, quality, partial(self._on_message, name))

    def _on_message(self, name: str, message: Any) -> None:
        self._arrived[name] = message
        while self._awaited in self._arrived:
            self._awaited, self._since = next(self._steps), time.monotonic()

    def _run(self) -> Iterator[str]:
        """Yields the name of each message that must have arrived before it can go on."""
        node, arrived, count = self.node, self._arrived, 0
        while True:
            step = arrived.pop("step")
            self._now, (has_state, scans, reset), decision = read_stamp(step), STEP.values(step), None
            if reset:
                node.core.reset()
            if has_state:
                yield "state"
                node.isolation.holds()
                if self._has_policy:
                    yield "nominal command"
                if "nominal command" in arrived:
                    node.on_nominal(self._now, arrived.pop("nominal command"))
                node.link.adopt_drawn_model()
                decision = node.on_state(self._now, arrived.pop("state"))
                yield from self._await_ball()
                if count % node.scenario.ball_steps == 0:
                    node.link.use(self._ball)
            for index, source in enumerate(node.sources):
                if int(scans) >> index & 1:
                    yield (name := f"reading on {source.topic}")
                    node.on_scan(self._now, source, arrived.pop(name))
            decision = decision or node.on_timer(self._now)
            sent = decision is not None and node.commander.publisher is not None
            STEP_DONE.fill(self._done, self._now, [sent])
            self._done.header.stamp = step.header.stamp
            self._done_out.publish(self._done)
            count += 1
            yield "step"

    def _await_ball(self) -> Iterator[str]:
        while self._taught:
            yield "ball"
            ball = self.node.link.read(self._arrived.pop("ball"))
            if ball is not None and ball.samples > self._ball.samples:
                self._ball, self._taught = ball, False
