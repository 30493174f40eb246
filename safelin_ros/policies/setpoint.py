"""Drive toward a target, with no regard for any limit."""

import math
from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array, wrap
from safelin_ros.policies.base import Policy
from safelin_ros.settings import Positive, about

ARRIVED = 0.02  # [m]


class Setpoint(Policy):
    """A proportional-derivative controller on the nominal model. Positions without a target are held."""

    target: Annotated[dict[str, float], about("The wanted value of each named state.")] = {}
    gain: Annotated[Positive, about("How fast the error is closed [1/s].")] = 3.0

    def prepare(self) -> None:
        self.aim(self.target)
        self._start: Array | None = None
        count = len(self.plant.commands)
        self._probes = self.plant.stop_command + np.eye(count + 1, count, -1)

    def aim(self, target: dict[str, float]) -> None:
        self._target = self.plant.state_vector(target, "policy.target", np.nan)
        self._free = np.isnan(self._target)

    def act(self, time: float, state: Array) -> Array:
        plant, driven = self.plant, self.dynamics.driven
        if self._start is None:
            self._start = state.copy()
        error = np.where(self._free, self._start, self._target) - state
        wanted = self.gain * plant.rate_matrix @ error if plant.has_linear_rate else self._steer(state, error)
        wanted = np.where(self._free, wanted, self._target)[driven]
        command = wanted if plant.velocity_commanded else self._accelerate(state, wanted)
        if plant.mobile and not plant.velocity_commanded:  # saturate without turning the push off its target
            command = command / max(1.0, np.abs(command / plant.command_scale).max())
        return np.minimum(np.maximum(command, plant.command_low), plant.command_high)

    def _steer(self, state: Array, error: Array) -> Array:
        """The velocities that take a unicycle to the target: turn toward it, and drive as it faces it."""
        plant, wanted = self.plant, np.zeros_like(state)
        yaw, distance = plant.index("yaw"), math.hypot(error[0], error[1])
        if distance > ARRIVED:
            bearing = wrap(math.atan2(error[1], error[0]) - state[yaw])
            speed = min(self.gain * distance / 3, plant.command_high[0]) * max(math.cos(bearing), 0.0)
            wanted[self.dynamics.driven[[0, -1]]] = speed, self.gain * bearing / 2
        elif not self._free[yaw]:
            wanted[self.dynamics.driven[-1]] = self.gain * wrap(error[yaw]) / 2
        return wanted

    def _accelerate(self, state: Array, wanted: Array) -> Array:
        """The command under which each driven velocity closes on `wanted`, critically damped."""
        plant, driven = self.plant, self.dynamics.driven
        stepped = plant.step(state[None].repeat(len(self._probes), axis=0), self._probes)[:, driven]
        goal = state[driven] + min(4 * self.gain * plant.dt, 1.0) * (wanted - state[driven])
        slopes = (stepped[1:] - stepped[0]).diagonal()
        return plant.stop_command + (goal - stepped[0]) / np.where(slopes == 0, np.inf, slopes)
