"""The first paper's barrier condition, as `rule: paper`."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.condition import Condition

_GRID = 9


class PaperCondition(Condition):
    """Eq. 11, for the one `W` that the model holds:

        h(f + W phi) - L sigma sqrt(2 n ln(H n / delta_s)) >= (1 - eta) h(x)

    Its slope in the command is Eq. 21. Where `phi` is not affine in the command, Eq. 18 takes its place.
    It promises only `h >= -O(L eps / eta)`, so its decisions never claim the scenario's risk.
    """

    promises = False

    def _margins(self) -> tuple[Array, Array, Array]:
        n = len(self.plant.states)
        steps = max(self.settings.risk_horizon / self.plant.dt, 1.0)
        self._bound = self.noise.step * math.sqrt(2 * n * math.log(steps * n / self.settings.delta))
        return (
            self._still,
            self._bound if self.settings.paper_noise == "barrier" else self._still,
            self._still,
        )

    def slack(self, points: Array) -> Array:
        slack = (
            self.mean_slack(points) if self.model.dynamics.affine_in_command else self._equation_18(points)
        )
        if self.settings.paper_noise == "lipschitz" and self.rows:
            lipschitz = [np.linalg.norm(rows.gradient(), axis=-2, keepdims=True) for rows in self.rows]
            slack -= _join(lipschitz, slack) * self._bound.max()
        return slack

    def _equation_18(self, points: Array) -> Array:
        """The nominal model's slack, less `K = |g W phi(x, u*)| + sum_j |(g W)_j| L_j |u+ - u-|`.

        As printed, the second term lets signs cancel across features. `u*` is the first candidate.
        """
        dynamics, n = self.model.dynamics, len(self.plant.states)
        state, command = points[..., :n], points[..., n:-1]
        change = self.plant.difference(self.plant.step(state, command), state)
        slack = self.slack_of(change, np.broadcast_to(self._offset, change.shape))
        state, command = state[..., 0, :], command[..., 0, :]
        features = dynamics.features(state, command).reshape(*state.shape[:-1], 1, -1)
        swing = self._feature_swing(state, command).reshape(features.shape)
        by_group = dynamics.groups == np.arange(dynamics.features.group_count)[:, None]
        weights = (by_group[:, None] * self.model.weights.T).reshape(-1, n)
        along = [weights @ rows.gradient() for rows in self.rows]
        return slack - _join([np.abs(features @ each) + swing @ np.abs(each) for each in along], slack)

    def _feature_swing(self, state: Array, command: Array) -> Array:
        """`sum_k L_jk |u+ - u-|_k`, with each feature's steepest slope along each command found on a grid."""
        plant, swing = self.plant, np.zeros(())
        states = np.repeat(state[..., None, :], _GRID, axis=-2)
        for index, ends in enumerate(zip(plant.command_low, plant.command_high, strict=True)):
            commands = np.repeat(command[..., None, :], _GRID, axis=-2)
            commands[..., index] = np.linspace(*ends, _GRID)
            rises = np.abs(np.diff(self.model.dynamics.features(states, commands), axis=-3))
            swing = swing + (_GRID - 1) * rises.max(axis=-3)
        return swing


def _join(parts: list[Array], like: Array) -> Array:
    if not parts:
        return np.zeros_like(like)
    return np.concatenate(
        [np.broadcast_to(part, (*like.shape[:-1], part.shape[-1])) for part in parts], axis=-1
    )
