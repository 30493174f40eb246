"""How strongly, and how quickly, the learned plant answers its commands."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.confidence import ConfidenceSet
from safelin_ros.learning.dynamics import Dynamics

LEAST_GAIN = 0.1  # shares of the nominal model's response
UNSURE_RESPONSE = 0.25
LEAST_RESPONSE = 0.05
BRAKING_SHARE = 0.5  # of a torque plant's command; the rest is left for gravity and wind
LOOKAHEAD_HEADROOM = 1.1


class Response:
    """Slopes of each driven state at a typical state: against its command, and against itself."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        plant, driven = dynamics.plant, dynamics.driven
        n, m = len(plant.states), len(plant.commands)
        self._groups = dynamics.groups[driven]
        self.gain, self._gain_features = self._slopes(np.eye(n + m)[n:] * 1e-3 * plant.command_scale[:, None])
        keep, features = self._slopes(np.eye(n + m)[driven] * 1e-3 * plant.state_scale[driven, None])
        self._decay, self._decay_features = 1 - keep, -features

    def _slopes(self, nudges: Array) -> tuple[Array, Array]:
        """Slopes of `f` and `phi` for the state that command `j` drives, along `nudges[j]`."""
        dynamics, plant, rows = self.dynamics, self.dynamics.plant, np.arange(len(nudges))
        # Off centre, because steering does nothing at rest.
        typical = np.concatenate([0.45 * plant.state_low + 0.55 * plant.state_high, plant.stop_command])
        points = np.stack([typical, *(typical + nudges)])
        state, command = points[:, : len(plant.states)], points[:, len(plant.states) :]
        stepped, features, size = plant.step(state, command), dynamics.features(state, command), nudges.sum(1)
        return (
            (stepped[1:] - stepped[0])[rows, dynamics.driven] / size,
            (features[1:] - features[0])[rows, self._groups] / size[:, None],
        )

    def learned_gain(self, weights: Array) -> Array:
        """The change in each driven state per unit of its command, `(m,)`."""
        return self.gain + (weights[self.dynamics.driven] * self._gain_features).sum(axis=1)

    def floored(self, weights: Array, root: Array) -> Array:
        """The nearest weights, in `Sigma`'s norm, under which no command has lost its effect.

        A plant that ignored its commands for a while must not make full speed look safe.
        """
        driven = self.dynamics.driven
        learned = self.learned_gain(weights)
        weak = np.flatnonzero(learned * self.gain < LEAST_GAIN * self.gain**2)
        if len(weak):
            weights = weights.copy()
        for command in weak:
            factor = root[self._groups[command]]
            white = self._gain_features[command] @ factor
            missing = LEAST_GAIN * self.gain[command] - learned[command]
            weights[driven[command]] += missing * (factor @ white) / (white @ white)
        return weights

    def lookahead(self, confidence: ConfidenceSet, top_speeds: Array, hold: int = 1) -> float:
        """A look-ahead [s] within which the slowest plant in the ball can brake from `top_speeds`, `(n,)`.

        A ramp takes one step per command, and so is `hold` times slower when each stands for `hold` steps.
        """
        plant = self.dynamics.plant
        if plant.velocity_commanded:
            braking = plant.dt / self._slowest(confidence, self._decay, self._decay_features)
        else:
            reach = np.minimum(
                plant.command_high - plant.stop_command, plant.stop_command - plant.command_low
            )
            reach = np.where(reach > 0, reach, plant.command_scale)
            change = BRAKING_SHARE * reach * self._slowest(confidence, self.gain, self._gain_features)
            braking = plant.dt * top_speeds[self.dynamics.driven] / change
        ramp = hold * plant.dt * plant.command_scale / plant.command_step
        return max(plant.lookahead(LOOKAHEAD_HEADROOM * braking + ramp), 2 * plant.dt)

    def _slowest(self, confidence: ConfidenceSet, nominal: Array, features: Array) -> Array:
        driven, size = self.dynamics.driven, np.abs(nominal)
        learned = size + np.sign(nominal) * (confidence.center[driven] * features).sum(axis=1)
        white = features[:, None] @ confidence.ball.current.root[self._groups]
        doubt = confidence.radius()[driven] * np.sqrt((white * white).sum(axis=(1, 2)))
        # A wide ball holds plants that never brake, for which no look-ahead would do.
        unsure = np.minimum(UNSURE_RESPONSE * size, (learned + doubt / 5) / 1.5)  # a fifth: one deviation
        return np.maximum(np.maximum(learned - doubt, unsure), LEAST_RESPONSE * size + 1e-12)
