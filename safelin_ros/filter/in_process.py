"""An estimator beside the core, for where no estimator node is listening."""

from safelin_ros.filter.core import Core
from safelin_ros.learning.estimator import Estimator


class InProcessEstimator:
    """Hands the core a new ball every `ball_steps` ticks, as the node does."""

    def __init__(self, core: Core, ball_steps: int = 1) -> None:
        self.estimator = Estimator(core.tracker.dynamics, core.tracker.model.ball)
        self._core, self._ball_steps = core, ball_steps

    def learn(self, step: int = 0) -> None:
        """Call after each tick, with its number."""
        for lesson in self._core.learn():
            self.estimator.add(lesson)
        tracker = self._core.tracker
        if step % self._ball_steps == 0 and self.estimator.ball is not tracker.model.ball:
            tracker.accept(self.estimator.ball)
