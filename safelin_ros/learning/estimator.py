"""The online estimator: lessons in, balls out."""

from dataclasses import replace
from typing import NamedTuple

from safelin_ros.arrays import Array
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.bank import Evidence
from safelin_ros.learning.dynamics import Dynamics


class Transition(NamedTuple):
    """One step of `dt` between two estimates of the state, with the command that really acted."""

    state: Array
    command: Array
    next_state: Array
    epoch: int = 0


Lesson = Transition | Evidence


class Estimator:
    """Maintains Ball_t in O(r^2) a transition. It reads only what the filter has paired and screened."""

    def __init__(self, dynamics: Dynamics, ball: Ball | None = None) -> None:
        self.dynamics = dynamics
        self.ball = ball or Ball.prior(dynamics)

    def add(self, lesson: Lesson) -> None:
        """Learn from `lesson`, unless it predates the last change of the plant."""
        if isinstance(lesson, Evidence):
            bank = self.ball.bank
            self.ball = replace(self.ball, bank=lesson.added if bank is None else bank.plus(lesson))
            return
        if lesson.epoch > self.ball.epoch:
            self.ball = self.ball.after_change(lesson.epoch)
        if lesson.epoch == self.ball.epoch:
            self.ball = self.ball.with_sample(self.dynamics, lesson.state, lesson.command, lesson.next_state)

    def adopt(self, ball: Ball) -> None:
        """Carry on from the filter's ball if that is ahead, as it is after the estimator restarts."""
        if ball.age > self.ball.age:
            self.ball = ball
