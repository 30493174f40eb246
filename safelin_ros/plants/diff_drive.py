"""A differential drive that takes velocity commands."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array, columns
from safelin_ros.plants.base import Plant
from safelin_ros.plants.lag import follow, lag_features
from safelin_ros.settings import Positive, about

LEAST_LOOKAHEAD = 0.4  # [s]; so that a quick drive also survives latency that nobody has measured yet


class DiffDrive(Plant):
    """State: x, y [m], yaw [rad], speed [m/s], yaw_rate [rad/s]. Command: linear [m/s], angular [rad/s].

    In `step`, speed and yaw rate follow their commands with a first-order lag.
    The pose is in the odometry frame.
    """

    states: Sequence[str] = ("x", "y", "yaw", "speed", "yaw_rate")
    commands: Sequence[str] = ("linear", "angular")
    units = {
        "x": "m",
        "y": "m",
        "yaw": "rad",
        "speed": "m/s",
        "yaw_rate": "rad/s",
        "linear": "m/s",
        "angular": "rad/s",
    }
    angles = ("yaw",)
    drives = {"linear": "speed", "angular": "yaw_rate"}
    groups: Sequence[int] = (0, 1, 3, 2, 3)
    mobile = True
    velocity_commanded = True

    response_time: Annotated[
        Positive, about("A hint at the lag from command to speed [s]. The filter learns the real drive.")
    ] = 0.2

    @property
    def drive_family(self) -> str:
        return "wheels" if type(self).step is DiffDrive.step else ""

    def stated_lags(self) -> Array:
        return np.full(len(self.commands), self.response_time)

    def prepare(self) -> Mapping[str, tuple[float, float]]:
        limits = self.settings.command_limits
        speeds = {state: limits[command] for command, state in self.drives.items() if command in limits}
        self.ranges = {"x": (-5.0, 5.0), "y": (-5.0, 5.0), "yaw": (-np.pi, np.pi), **speeds}
        return {}

    def step(self, state: Array, command: Array) -> Array:
        speeds = self._speeds(state, command)
        return self.moved(state, self.dt / 2 * (state[..., 3:] + speeds), speeds)

    def moved(self, state: Array, travel: Array, speeds: Array) -> Array:
        """The state after that `travel` on each axis [m or rad], which ends at `speeds`."""
        east, north = self._turned(travel, state[..., 2] + travel[..., -1] / 2)
        pose = columns(state[..., 0] + east, state[..., 1] + north, state[..., 2] + travel[..., -1])
        return np.concatenate([pose, speeds], axis=-1)

    def features(self, state: Array, command: Array) -> Array:
        drive = lag_features(state[..., 3:], command, self.command_scale)
        heading = state[..., 2] + self.dt / 2 * state[..., 4]
        direction = columns(np.cos(heading), np.sin(heading))
        return np.concatenate([direction[..., None] * drive[..., :1, :], drive], axis=-2)

    def rate(self, state: Array) -> Array:
        yaw, speed = state[..., 2], state[..., 3]
        return columns(speed * np.cos(yaw), speed * np.sin(yaw), state[..., 4], 0, 0)

    def travel_between(self, state: Array, next_state: Array) -> Array:
        moved = self.difference(next_state, state)
        heading = state[..., 2] + moved[..., 2] / 2
        travel = np.zeros_like(moved)
        travel[..., 3] = moved[..., 0] * np.cos(heading) + moved[..., 1] * np.sin(heading)
        travel[..., 4] = moved[..., 2]
        return travel

    def sway(self, state: Array, lookahead: float) -> Array:
        return lookahead**2 / 2 * np.abs(state[..., 3] * state[..., 4])

    def lookahead(self, braking: Array) -> float:
        """The sway dies with either speed, so slow turning needs only the harmonic mean of the two times."""
        linear, angular = braking[:-1].max().item(), braking.item(-1)
        return max(linear, 2 / (1 / linear + 1 / angular), LEAST_LOOKAHEAD)

    def _speeds(self, state: Array, command: Array) -> Array:
        return follow(state[..., 3:], command, self.response_time, self.dt)

    @staticmethod
    def _turned(travel: Array, heading: Array) -> tuple[Array, Array]:
        """Travel along the robot's axes, as `x` and `y`."""
        return travel[..., 0] * np.cos(heading), travel[..., 0] * np.sin(heading)
