"""Predictions from a ball, arranged for few NumPy calls per tick."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.confidence import ConfidenceSet, PaperConfidenceSet
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.response import Response

USUAL_ERROR = 0.2  # of a nominal model, as a share of what a full command does
_ONE = np.ones(1)


class LearnedModel:
    """The predicted change of state, and `|phi|^2_(Sigma^-1)`, at points `[state, command, 1]`.

    One matrix maps the features to `W phi` and to whitened features. For a linear plant that matrix is
    folded with the plant's own equations, so that a prediction is a single product.
    """

    def __init__(
        self, dynamics: Dynamics, ball: Ball, delta: float, kind: type[ConfidenceSet] = ConfidenceSet
    ) -> None:
        self.dynamics, self.delta, self._kind = dynamics, delta, kind
        self.response = Response(dynamics)
        features = dynamics.features
        self._n = n = len(dynamics.plant.states)
        self.point_size = n + len(dynamics.plant.commands) + 1
        # Sums the squared whitened features of each state's group.
        owner = np.repeat(np.arange(features.group_count), features.size)
        self._by_state = np.vstack([np.zeros((n, n)), owner[:, None] == features.groups])
        self._readout = np.zeros((features.group_count, features.size, n + len(owner)))
        self._basis = self._raw_basis() if features.linear else None
        self._folded: Array | None = None
        self._usual = (USUAL_ERROR * dynamics.authority) ** 2
        self._drawn: Array | None = None
        self.set_ball(ball)

    @property
    def stated_delay(self) -> int:
        """The ball's command delay, or else the scenario's [steps]."""
        plant = self.dynamics.plant
        return round(
            (plant.settings.command_delay if self.ball.delay is None else self.ball.delay) / plant.dt
        )

    def accept(self, ball: Ball) -> bool:
        """Use `ball` from now on, unless it is older than the one in use."""
        if ball.age < self.ball.age:
            return False
        self.set_ball(ball)
        if self._drawn is not None and self.confidence.contains(self._drawn):
            self.set_ball(ball, self._drawn)
        else:
            self._drawn = None  # the data have ruled it out, so the centre takes over
        return True

    def adopt(self, weights: Array | None) -> None:
        """Under `rule: paper`, predict with the planner's `W` while it stays in the ball (Eq. 17)."""
        if self._kind is PaperConfidenceSet:
            self._drawn = weights if getattr(weights, "shape", None) == self.weights.shape else None
            self.accept(self.ball)

    def set_ball(self, ball: Ball, weights: Array | None = None) -> None:
        """Use `ball`, and predict with `weights` in place of its centre if they are given."""
        self.ball = ball
        self.confidence = self._kind(self.dynamics, ball, self.delta)
        root, n, size = ball.current.root, self._n, self.dynamics.features.size
        self.weights = self.response.floored(ball.current.weights if weights is None else weights, root)
        self._readout[self.dynamics.groups, :, np.arange(n)] = self.weights
        for group, factor in enumerate(root):
            self._readout[group, :, n + group * size : n + (group + 1) * size] = factor
        if self._basis is not None:
            self._folded = self._read(*self._basis)

    def points(self, state: Array, command: Array) -> Array:
        """`[state, command, 1]`, broadcast to a common leading shape."""
        leading = np.broadcast_shapes(state.shape[:-1], command.shape[:-1])
        points = np.ones((*leading, self.point_size))
        points[..., : self._n], points[..., self._n : -1] = state, command
        return points

    def evaluate(self, points: Array) -> tuple[Array, Array]:
        """`f + W phi - x` and `|phi|^2_(Sigma^-1)`, each `(..., n)`."""
        outputs = self._read(*self._raw(points)) if self._folded is None else points.dot(self._folded)
        return outputs[..., : self._n], (outputs * outputs).dot(self._by_state)

    def likeliest(self, points: Array, noise: Array) -> tuple[Array, Array]:
        """As `evaluate`, but drawn toward the nominal model where `noise` leaves the data unsure.

        The ball's centre is hardly regularised, so far from a few noisy samples it may be anything.
        """
        if self._basis is None or self._folded is None:
            nominal, features = self._raw(points)
            outputs = self._read(nominal, features)
        else:
            nominal, outputs = points.dot(self._basis[0]), points.dot(self._folded)
        novelty = (outputs * outputs).dot(self._by_state)
        return nominal + (outputs[..., : self._n] - nominal) / (
            1 + noise * noise * novelty / self._usual
        ), novelty

    def drift(self, state: Array, command: Array, noise: Array) -> Array:
        """How much faster each position moves than the plant's `rate` says, as in a current, `(n,)`."""
        dynamics, plant = self.dynamics, self.dynamics.plant
        change = self.likeliest(np.concatenate([state, command, _ONE]), noise)[0]
        before = plant.rate(state)
        gained = plant.rate(state + change) - before
        return (change / plant.dt - before - dynamics.lead * gained) * dynamics.positions

    def predict(self, state: Array, command: Array, noise: Array, confidence: float) -> tuple[Array, Array]:
        """The mean next state, and the half width around it that holds with `confidence`, per state."""
        change, novelty = self.evaluate(self.points(state, command))
        quantile = math.sqrt(2 * math.log(2 / (1 - confidence)))
        return state + change, self.confidence.radius(noise) * np.sqrt(novelty) + quantile * noise

    def _raw(self, points: Array) -> tuple[Array, Array]:
        """`f - x` and `phi`."""
        state, command = points[..., : self._n], points[..., self._n : -1]
        plant = self.dynamics.plant
        return plant.difference(plant.step(state, command), state), self.dynamics.features(state, command)

    def _raw_basis(self) -> tuple[Array, Array]:
        """The coefficients of an affine `_raw`, read off the plant's own equations."""
        unit = 2.0**-4  # small enough that no angle wraps
        change, features = self._raw(unit * np.eye(self.point_size))
        for array in (change, features):
            array[:-1] = (array[:-1] - array[-1]) / unit
        return change, features

    def _read(self, change: Array, features: Array) -> Array:
        readout = self._readout.reshape(-1, self._readout.shape[-1])
        outputs = features.reshape(*features.shape[:-2], -1) @ readout
        outputs[..., : self._n] += change
        return outputs
