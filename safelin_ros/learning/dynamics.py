"""What is known before any data: the model's form, and the prior on its error."""

from functools import cached_property

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.learning.features import FeatureMap
from safelin_ros.learning.settings import LearningSettings
from safelin_ros.plants import Plant

REGULARIZER = 1e-3
STARTING_NOISE = 0.01  # shares of `authority`
LEAST_NOISE = 1e-4


class Dynamics:
    """`x' = f(x, u) + W phi(x, u) + noise`, with `W` of shape `(n, r)` unknown.

    `authority[i]` is the change in state `i` that a full command makes in one nominal step. It sets the
    scale of the prior: `|W_i| <= norm_bound[i]`.
    """

    def __init__(self, plant: Plant, settings: LearningSettings | None = None) -> None:
        self.plant = plant
        self.settings = settings or LearningSettings()
        self.features = FeatureMap(plant, self.settings)
        self.groups = self.features.groups
        self._states, self._commands = plant.sample(np.random.default_rng(0), 64)
        effects = np.abs(self._command_effects()).max(axis=0)
        self.driven = self._driven_states(effects)
        self.authority = self._authority(effects.sum(axis=0))
        self.norm_bound = self.settings.prior_scale * self.authority
        self.least_noise = LEAST_NOISE * self.authority
        self.largest_change = self.authority + plant.dt * plant.state_scale
        self.positions = np.abs(plant.rate(self._states)).max(axis=0) > 0

    def residual(self, state: Array, command: Array, next_state: Array) -> Array:
        """What the nominal model missed."""
        return self.plant.difference(next_state, self.plant.step(state, command))

    def correction(self, weights: Array, features: Array) -> Array:
        """`W phi`, `(..., n)`."""
        return np.einsum("...ir,ir->...i", features[..., self.groups, :], weights)

    def step(self, weights: Array, state: Array, command: Array) -> Array:
        """`f + W phi`."""
        return self.plant.step(state, command) + self.correction(weights, self.features(state, command))

    @cached_property
    def feature_bound(self) -> float:
        """The largest `|phi|` found over the ranges, their corners included."""
        plant, rng = self.plant, np.random.default_rng(0)
        states, commands = plant.sample(rng, 1024)
        corners = np.where(rng.random(states.shape) < 0.5, plant.state_low, plant.state_high)
        full = np.where(rng.random(commands.shape) < 0.5, plant.command_low, plant.command_high)
        features = self.features(np.where(rng.random(states.shape) < 0.5, states, corners), full)
        return float(np.linalg.norm(features, axis=-1).max())

    @cached_property
    def affine_in_command(self) -> bool:
        states, commands = self._states, self._commands
        ends = 0.3 * self.features(states, commands) + 0.7 * self.features(states, commands[::-1])
        return bool(np.allclose(ends, self.features(states, 0.3 * commands + 0.7 * commands[::-1])))

    @cached_property
    def kept(self) -> Array:
        """The share of a change in each state that is left a step later, `(n,)`."""
        plant, steps = self.plant, 1e-4 * self.plant.state_scale
        states = self._states[:, None] + np.vstack([np.zeros(len(steps)), np.diag(steps)])
        stepped = plant.step(states, self._commands[:, None].repeat(states.shape[1], axis=1))
        return np.median(plant.difference(stepped[:, 1:], stepped[:, :1]), axis=0).diagonal() / steps

    @cached_property
    def feeds(self) -> Array:
        """The largest slope of each position's rate, in the columns, against each state, `(n, n)`."""
        steps = 1e-4 * self.plant.state_scale
        rises = (
            self.plant.rate(self._states[:, None] + np.diag(steps)) - self.plant.rate(self._states)[:, None]
        )
        return np.abs(rises).max(axis=0) / steps[:, None]

    @cached_property
    def lead(self) -> Array:
        """The share of a change in its rate that reaches each position within the same step, `(n,)`."""
        plant = self.plant
        ours, theirs = (plant.step(self._states, each) for each in (self._commands, self._commands[::-1]))
        rates = plant.dt * (plant.rate(ours) - plant.rate(theirs))
        return (plant.difference(ours, theirs) * rates).sum(axis=0) / ((rates * rates).sum(axis=0) + 1e-300)

    def _command_effects(self) -> Array:
        """The change that each full command makes alone, `(samples, m, n)`."""
        plant = self.plant
        commands = np.vstack(
            [plant.stop_command, plant.stop_command + np.diag(plant.full_command - plant.stop_command)]
        )
        states = np.repeat(self._states[:, None], len(commands), axis=1)
        stepped = plant.step(states, np.tile(commands, (len(states), 1, 1)))
        return stepped[:, 1:] - stepped[:, :1]

    def _driven_states(self, effects: Array) -> Array:
        plant = self.plant
        driven = (effects / (plant.state_high - plant.state_low)).argmax(axis=1)
        for command, name in enumerate(plant.commands):
            if name in plant.drives:
                driven[command] = plant.index(plant.drives[name])
            if not effects[command, driven[command]] > 0:
                raise InputError(f"command '{name}' has no effect in {type(plant).__name__}.step")
        return driven

    def _authority(self, direct: Array) -> Array:
        plant = self.plant
        # A position that the command reaches only in the next step takes its scale from its velocity.
        indirect = plant.dt * np.abs(plant.rate(direct))
        fallback = np.where(indirect > 0, indirect, plant.dt * plant.state_scale)
        return np.where(direct > 0, direct, fallback)
