"""The online estimator: transitions in, balls out."""

from safelin_ros.learning.ball import Ball
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.pairing import Transition


class Estimator:
    """Maintains Ball_t in O(r^2) a transition. It reads only what the filter has paired and screened."""

    def __init__(self, dynamics: Dynamics, ball: Ball | None = None) -> None:
        self.dynamics = dynamics
        self.ball = ball or Ball.prior(dynamics)

    def add(self, transition: Transition) -> None:
        """Learn from `transition`, unless it predates the last change of the plant."""
        if transition.epoch > self.ball.epoch:
            self.ball = self.ball.after_change(transition.epoch)
        if transition.epoch == self.ball.epoch:
            self.ball = self.ball.with_sample(
                self.dynamics, transition.state, transition.command, transition.next_state
            )

    def adopt(self, ball: Ball) -> None:
        """Carry on from the filter's ball if that is ahead, as it is after the estimator restarts."""
        if ball.age > self.ball.age:
            self.ball = ball
