"""One model from the ball, and its slopes at given points."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.confidence import ConfidenceSet
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.model import USUAL_ERROR, LearnedModel

NUDGE = 1e-6  # of each state's and command's scale


class LocalModel:
    """`f + W phi` for one `W`; by default the nominal model."""

    def __init__(self, dynamics: Dynamics, weights: Array | None = None) -> None:
        plant, self.dynamics = dynamics.plant, dynamics
        self.weights = np.zeros((len(plant.states), dynamics.features.size)) if weights is None else weights
        self._steps = NUDGE * np.append(plant.state_scale, plant.command_scale)
        self._nudges = np.vstack([0 * self._steps, np.diag(self._steps)])
        in_group = dynamics.groups[:, None] == np.arange(dynamics.features.group_count)
        self._readout = (in_group[:, :, None] * self.weights[:, None]).reshape(len(self.weights), -1).T

    def linearise(self, points: Array) -> tuple[Array, Array]:
        """Near each of `points` `(J, n + m)`, the next state from `[state, command, 1]`, `(J, n, n + m + 1)`.

        With that, the features there, `(J, groups, r)`.
        """
        plant, n = self.dynamics.plant, len(self.weights)
        around = points[:, None] + self._nudges
        states, commands = around[..., :n], around[..., n:]
        features = self.dynamics.features(states, commands)
        changes = plant.difference(plant.step(states, commands), states)
        after = states + changes + features.reshape(*around.shape[:2], -1) @ self._readout
        maps = np.empty((len(points), n, points.shape[1] + 1))
        maps[..., :-1] = (after[:, 1:] - after[:, :1]).swapaxes(1, 2) / self._steps
        maps[..., -1] = after[:, 0] - (maps[..., :-1] @ points[..., None])[..., 0]
        return maps, features[:, 0]


class Likeliest(LocalModel):
    """The ball's centre, drawn toward the nominal model in the directions of which the data say little.

    The centre is hardly regularised, so after a few noisy samples it may be no plant that could be steadied.
    """

    def __init__(self, model: LearnedModel, noise: Array) -> None:
        dynamics, data = model.dynamics, model.ball.current
        self.confidence: ConfidenceSet = model.confidence
        axes, sizes, _ = (each[dynamics.groups] for each in np.linalg.svd(data.root))
        pull = (np.maximum(noise, self.confidence.noise) / (USUAL_ERROR * dynamics.authority)) ** 2
        along = (data.weights[:, None] @ axes)[:, 0] / (1 + pull[:, None] * sizes**2)
        super().__init__(dynamics, model.response.floored((axes @ along[..., None])[..., 0], data.root))
        self._off_centre = np.linalg.norm(
            ((self.weights - data.weights)[:, None] @ axes)[:, 0] / sizes, axis=1
        )

    def doubts(self, features: Array, noise: Array) -> Array:
        """Each state's features, `(J, n, r)`, scaled so that their norm bounds this model's error."""
        white = (features[:, :, None] @ self.confidence.ball.current.root)[:, self.dynamics.groups, 0]
        return np.ascontiguousarray(white * (self.confidence.radius(noise) + self._off_centre)[:, None])
