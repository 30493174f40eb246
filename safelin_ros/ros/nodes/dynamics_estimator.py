"""Learns from the filter's transitions, and publishes the ball."""

import math
import os
import sys
from typing import Any

from std_msgs.msg import MultiArrayDimension
from std_srvs.srv import Trigger

from safelin_ros.errors import InputError
from safelin_ros.learning.estimator import Estimator
from safelin_ros.learning.model_file import save_model
from safelin_ros.messages.ball import Balls, Evidences
from safelin_ros.messages.fields import read_stamp
from safelin_ros.messages.numbers import Estimates, Transitions
from safelin_ros.ros import qos
from safelin_ros.ros.base import OK, WARN, Health, ScenarioNode
from safelin_ros.ros.process import run_node
from safelin_ros.ros.saving import save_path


class EstimatorNode(ScenarioNode):
    """Transitions queue up, and are learned from together just before each ball."""

    SECTIONS = ("plant", "learning", "ros")

    def __init__(self) -> None:
        super().__init__("dynamics_estimator")
        scenario, learning = self.scenario, self.scenario.settings.learning
        self.estimator = Estimator(scenario.dynamics, self.initial_ball())
        self._confidence = type(scenario.condition(self.estimator.ball).model.confidence)
        self._path = save_path(scenario, self.options["model"], self.get_namespace())
        self._saves = scenario.hardware or learning.save_path is not None
        self._saved = self._diagnosed = self.estimator.ball
        self._save_error = self._input_error = ""
        self._sequence, self._stamp = -1, -math.inf
        self._balls, self._transitions = Balls(scenario.dynamics), Transitions(self.plant)
        self._estimates = Estimates(self.plant)
        self._ball_out, self._ball = self.outlet(Balls.type, "ball", qos.LATCHED)
        self._estimate_out, self._estimate = self.outlet(Estimates.type, "estimate", qos.EVERY)
        self._filter_balls = self.inbox(Balls.type, "filter_ball", qos.LATCHED)
        self._evidences = Evidences(scenario.dynamics)
        self._evidence = self.inbox(Evidences.type, "evidence", qos.EVERY) if scenario.brakes else ()
        if self.lockstep:
            self._queue = self.listen(Transitions.type, "transition", qos.EVERY, self._answer)
        else:
            self._queue = self.inbox(Transitions.type, "transition", qos.EVERY)
            self.every(1 / learning.ball_rate, self._update)
        self.every(learning.save_period, self._save_if_new)
        self.create_service(Trigger, "save_model", self._on_save)
        self._publish()

    def health(self) -> Health:
        ball, before = self.estimator.ball, self._diagnosed
        self._diagnosed = ball
        values = {"samples": ball.samples, "epoch": ball.epoch, "saves to": str(self._path) * self._saves}
        if problem := self._save_error or self._input_error:
            return Health(WARN, problem, values)
        return Health(OK, "learning" if ball is not before else "waiting for transitions", values)

    def close(self) -> None:
        self._catch_up()
        self._save_if_new()
        if self._save_error:
            self.get_logger().error(self._save_error)
        elif self._saves and self._path.exists():
            self.get_logger().info(f"what was learned is in {self._path}")

    def _update(self) -> None:
        self._catch_up()
        self._publish()

    def _answer(self, message: Any) -> None:
        self._learn(message)
        self._take_evidence()
        self._publish()

    def _catch_up(self) -> None:
        for message in self._filter_balls:
            try:
                self.estimator.adopt(self._balls.read(message))
            except InputError as error:
                self._input_error = f"ignoring the filter's ball: {error}"
        self._take_evidence()
        # Bounded, so that balls still go out if transitions come faster than they are learned.
        for _, message in zip(range(qos.EVERY.depth), self._queue, strict=False):
            self._learn(message)
            os.sched_yield()  # a tick that wakes on this core would otherwise wait for the whole batch

    def _take_evidence(self) -> None:
        for message in self._evidence:
            try:
                self.estimator.add(self._evidences.read(message))
            except InputError as error:
                self._input_error = f"ignoring evidence: {error}"

    def _learn(self, message: Any) -> None:
        try:
            sequence, transition = self._transitions.read(message)
        except InputError as error:
            self._input_error = f"ignoring a transition: {error}"
            return
        stamp, self._input_error = read_stamp(message), ""
        # A restarted filter counts from zero again, and a clock may jump back; a repeat is old by both.
        if sequence > self._sequence or stamp > self._stamp:
            self._sequence, self._stamp = sequence, stamp
            self.estimator.add(transition)

    def _publish(self) -> None:
        ball, scenario = self.estimator.ball, self.scenario
        self._balls.write(self._ball, ball, MultiArrayDimension)
        self._ball_out.publish(self._ball)
        if self._sequence >= 0:  # until then the states' clock is unknown
            confidence = self._confidence(scenario.dynamics, ball, scenario.settings.safety.delta)
            self._estimates.write(self._estimate, self._stamp, confidence)
            self._estimate_out.publish(self._estimate)

    def _save_if_new(self) -> None:
        if self._saves and self.estimator.ball is not self._saved:
            self._save()

    def _save(self) -> None:
        try:
            save_model(self._path, self.scenario.dynamics, self.estimator.ball)
            self._saved, self._save_error = self.estimator.ball, ""
        except InputError as error:
            self._save_error = str(error)

    def _on_save(self, _: Any, response: Any) -> Any:
        self._save()
        response.success, response.message = not self._save_error, self._save_error or str(self._path)
        return response


def main() -> int:
    return run_node(EstimatorNode)


if __name__ == "__main__":
    sys.exit(main())
