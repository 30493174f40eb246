"""A learning policy's links with the rest of the stack."""

import time
from typing import Any

from std_msgs.msg import Float64, Float64MultiArray

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.messages.ball import Balls
from safelin_ros.messages.fields import doubles
from safelin_ros.policies.learner import Learner
from safelin_ros.ros import qos
from safelin_ros.ros.base import OK, WARN, Health, ScenarioNode


class LearnerLink:
    """Hands the learner each ball and loss, and the filter each episode's model."""

    def __init__(self, node: ScenarioNode, learner: Learner) -> None:
        self.node, self.learner = node, learner
        self._ball, self._balls = node.initial_ball(), Balls(node.scenario.dynamics)
        self._ball_in = node.inbox(Balls.type, "ball", qos.LATCHED)
        self._losses: Any = node.inbox(Float64, "loss", qos.EVERY) if learner.takes_losses else ()
        self._drawn_out, self._drawn = node.outlet(Float64MultiArray, "drawn_model", qos.LATCHED)
        self._refusal = ""
        self._answers = self._late = self._recently_late = 0
        self._longest = 0.0
        # In real time the filter does not wait, so the answer to one state is used with the next.
        learner.allow_for_latency(0 if node.lockstep else 1)

    def begin_episode(self) -> None:
        self.catch_up()
        if (weights := self.learner.begin_episode(self._ball)) is not None:
            self._drawn.data = doubles(weights.ravel())
            self._drawn_out.publish(self._drawn)

    def act(self, now: float, state: Array) -> Array:
        """The learner's command, `now` seconds into the episode."""
        started = time.perf_counter()
        self.catch_up()
        self.learner.follow(self._ball)
        command = self.learner.act(now, state)
        seconds = time.perf_counter() - started
        late = not self.node.lockstep and seconds > self.node.plant.dt
        self._answers, self._longest = self._answers + 1, max(self._longest, seconds)
        self._late, self._recently_late = self._late + late, self._recently_late + late
        return command

    def catch_up(self) -> None:
        for message in self._losses:
            self.learner.feel(message.data)
        for message in self._ball_in:
            try:
                ball, self._refusal = self._balls.read(message), ""
            except InputError as error:
                self._refusal = f"ignoring a ball: {error}"
                continue
            if ball.age > self._ball.age:
                self._ball = ball

    def health(self, text: str, problem: str = "", **values: Any) -> Health:
        slow = "the policy takes longer than a tick, so the filter gets its commands late" * bool(
            self._recently_late
        )
        self._recently_late = 0
        problem = problem or self._refusal or slow or self.learner.warning()
        values |= {
            "answers": self._answers,
            "late answers": self._late,
            "longest answer [ms]": round(1000 * self._longest, 1),
        }
        return Health(WARN if problem else OK, problem or text, values)
