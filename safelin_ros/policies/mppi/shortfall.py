"""How far the filter would have to correct each rollout."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Noise
from safelin_ros.estimation.residuals import HEADROOM
from safelin_ros.filter.condition import Condition
from safelin_ros.filter.rows import FixedRows
from safelin_ros.learning.ball import Ball
from safelin_ros.policies.mppi.rollout import REAL


class Shortfall:
    """The barrier condition's violation along rollouts, as a share of what a full command does to it.

    Margins are worked out along the first rollout, which is the current plan, and lent to the others:
    doubt about the model costs O(r^2) a point, and varies little between neighbours. None is taken to
    exceed the first step's, because the filter learns on the way. What only a sensor sees is left out.
    """

    def __init__(self, condition: Condition, weights: Array) -> None:
        """`weights` is the episode's `W`, which the filter shares under `rule: paper`."""
        self.condition, self._model = condition, condition.model
        condition.use_barriers([barrier for barrier in condition.barriers if not barrier.sensed])
        self._model.adopt(weights)
        self._use_noise(self._model.confidence.noise)

    def follow(self, ball: Ball) -> None:
        if ball is not self._model.ball and self._model.accept(ball):
            self._use_noise(HEADROOM * self._model.confidence.noise)  # what the filter's tracker settles at

    def _use_noise(self, noise: Array) -> None:
        condition = self.condition
        condition.follow(condition.settings, Noise(noise, noise, 0 * noise), condition.delay)

    def __call__(self, states: Array, commands: Array) -> Array:
        """`(steps, samples)`, for states `(steps + 1, samples, n)` and commands `(steps, samples, m)`."""
        condition = self.condition
        before, change = states[:-1], condition.plant.difference(states[1:], states[:-1])
        margin, unit = self._along_plan(before[:, :1].astype(float), commands[:, :1], change[:, :1])
        straight = len(condition.rows) == 1 and isinstance(condition.rows[0], FixedRows)
        missing = margin - (self._straight_slack if straight else self._slack)(before, change)
        missing /= unit
        return np.maximum(missing, 0.0, out=missing).sum(axis=1)

    def _slack(self, states: Array, change: Array) -> Array:
        """With no margin, `(steps, rows, samples)`."""
        self.condition.at(states)
        slack = self.condition.slack_of(change[:, :, None], np.zeros((1, states.shape[-1])))
        return slack[:, :, 0].swapaxes(1, 2)

    def _straight_slack(self, states: Array, change: Array) -> Array:
        """The same for flat limits, whose slack is affine: probe it once, then two products do the rest."""
        n = states.shape[-1]
        probes = np.eye(2 * n + 1, 2 * n)[None]
        slack = self._slack(probes[..., :n], probes[..., n:])[0]
        slopes = (slack[:, :-1] - slack[:, -1:]).astype(REAL)
        total = slopes[:, :n] @ states.swapaxes(1, 2)
        total += slopes[:, n:] @ change.swapaxes(1, 2)
        total += slack[:, -1:].astype(REAL)
        return total

    def _along_plan(self, states: Array, commands: Array, change: Array) -> tuple[Array, Array]:
        """The slack that the filter holds back, and that a full command moves, each `(steps, rows, 1)`."""
        condition, authority = self.condition, self._model.dynamics.authority[None]
        condition.at(states[:, 0])
        exact = condition.slack_of(change, 0 * authority)
        unit = exact - condition.slack_of(change, authority) + 1e-12
        if condition.promises:
            drift = self._model.drift(states[0, 0], condition.plant.stop_command, condition.noise.step)
            condition.at(states[:, 0], drift=drift)
        margin = exact - condition.slack(self._model.points(states, commands))
        margin = np.minimum(margin, margin[0])
        return margin.swapaxes(1, 2).astype(REAL), unit.swapaxes(1, 2).astype(REAL)
