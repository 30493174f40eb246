"""A base that can also move sideways, as on mecanum or omni wheels."""

import numpy as np

from safelin_ros.arrays import Array, columns
from safelin_ros.plants.diff_drive import DiffDrive
from safelin_ros.plants.lag import lag_features


class Omni(DiffDrive):
    """State: x, y [m], yaw [rad], speed, lateral_speed [m/s], yaw_rate [rad/s]. Command: linear, lateral
    [m/s], angular [rad/s]. The speeds are in the robot's frame, and lateral is to its left."""

    states = ("x", "y", "yaw", "speed", "lateral_speed", "yaw_rate")
    commands = ("linear", "lateral", "angular")
    units = {**DiffDrive.units, "lateral_speed": "m/s", "lateral": "m/s"}
    drives = {"linear": "speed", "lateral": "lateral_speed", "angular": "yaw_rate"}
    groups = (0, 1, 4, 2, 3, 4)

    def features(self, state: Array, command: Array) -> Array:
        drive = lag_features(state[..., 3:], command, self.command_scale)
        heading = (state[..., 2] + self.dt / 2 * state[..., 5])[..., None]
        features = np.zeros((*drive.shape[:-2], 5, 4), drive.dtype)
        features[..., 0, :2], features[..., 0, 2:] = (
            np.cos(heading) * drive[..., 0, :],
            -np.sin(heading) * drive[..., 1, :],
        )
        features[..., 1, :2], features[..., 1, 2:] = (
            np.sin(heading) * drive[..., 0, :],
            np.cos(heading) * drive[..., 1, :],
        )
        features[..., 2:, :2] = drive
        return features

    def rate(self, state: Array) -> Array:
        return columns(*self._turned(state[..., 3:], state[..., 2]), state[..., 5], 0, 0, 0)

    def travel_between(self, state: Array, next_state: Array) -> Array:
        moved = self.difference(next_state, state)
        ahead, aside = self._turned(moved, -state[..., 2] - moved[..., 2] / 2)
        return columns(0 * ahead, 0, 0, ahead, aside, moved[..., 2])

    def sway(self, state: Array, lookahead: float) -> Array:
        return lookahead**2 / 2 * np.hypot(state[..., 3], state[..., 4]) * np.abs(state[..., 5])

    @staticmethod
    def _turned(travel: Array, heading: Array) -> tuple[Array, Array]:
        cos, sin = np.cos(heading), np.sin(heading)
        return travel[..., 0] * cos - travel[..., 1] * sin, travel[..., 0] * sin + travel[..., 1] * cos
