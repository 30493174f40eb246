"""The filter's end of its link with the estimator."""

import time
from typing import Any

import numpy as np
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from safelin_ros.errors import InputError
from safelin_ros.estimation.tracker import Tracker
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.estimator import Lesson, Transition
from safelin_ros.messages.ball import Balls, Evidences
from safelin_ros.messages.numbers import Transitions
from safelin_ros.ros import qos
from safelin_ros.ros.base import ScenarioNode

LEAST_SILENCE = 2.0  # [s] without a ball, before that is worth a warning


class BallLink:
    """Sends lessons and takes balls. Whatever comes, or fails to, the last good ball stays in use."""

    def __init__(self, node: ScenarioNode, tracker: Tracker) -> None:
        self._tracker, self._monitors = tracker, node.scenario.settings.safety.monitor_only
        self._transitions, self._balls = Transitions(node.plant), Balls(node.scenario.dynamics)
        self._transition_out, self._transition = node.outlet(Transitions.type, "transition", qos.EVERY)
        self._ball_out, self._ball = node.outlet(Balls.type, "filter_ball", qos.LATCHED)
        self._evidences = Evidences(node.scenario.dynamics)
        if node.scenario.brakes:
            self._evidence_out, self._evidence = node.outlet(Evidences.type, "evidence", qos.EVERY)
        self._patience = max(LEAST_SILENCE, 5 / node.scenario.settings.learning.ball_rate)
        self._sequence, self._heard, self._refusal = 0, time.monotonic(), ""
        self._offered: Ball | None = None
        self._drawn: Any = ()
        if node.scenario.settings.safety.rule == "paper":
            self._drawn = node.inbox(Float64MultiArray, "drawn_model", qos.LATCHED)

    @property
    def warning(self) -> str:
        silent = time.monotonic() - self._heard > self._patience
        problem = self._refusal or ("the estimator is silent" if silent else "")
        return problem and f"{problem}; keeping the last good ball"

    def send(self, stamp: float, lesson: Lesson) -> None:
        if isinstance(lesson, Transition):
            self._transitions.write(self._transition, stamp, self._sequence, lesson)
            self._transition_out.publish(self._transition)
            self._sequence += 1
        else:
            self._evidences.write(self._evidence, lesson, MultiArrayDimension)
            self._evidence_out.publish(self._evidence)

    def read(self, message: Any) -> Ball | None:
        try:
            ball = self._balls.read(message)
        except InputError as error:
            self._refusal = str(error)
            return None
        self._heard, self._refusal = time.monotonic(), ""
        return ball

    def adopt_drawn_model(self) -> None:
        """The paper's rule filters with the `W` that the planner drew."""
        for message in self._drawn:
            weights = self._tracker.model.weights
            if len(message.data) == weights.size:
                self._tracker.model.adopt(np.reshape(message.data, weights.shape))

    def use(self, ball: Ball | None) -> None:
        """Filter with `ball`. If ours is ahead, the estimator has restarted, and is offered ours."""
        own = self._tracker.model.ball
        if ball is None or self._monitors or ball.age == own.age or self._tracker.accept(ball):
            return
        if ball.samples < own.samples:  # otherwise it has only not yet heard of a change
            self._refusal = "the estimator's ball is older than the one in use"
            if own is not self._offered:
                self._balls.write(self._ball, self._tracker.ball, MultiArrayDimension)
                self._ball_out.publish(self._ball)
                self._offered = own
