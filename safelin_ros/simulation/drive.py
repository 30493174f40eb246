"""What a real velocity drive does to its commands before the motor's own lag: ramps and overshoot."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.estimation.steering import curvatures
from safelin_ros.plants import Plant
from safelin_ros.settings import NonNegative, Positive, Settings, about

Rates = Positive | dict[str, Positive] | None


class DriveSettings(Settings):
    """The true drive of a velocity-commanded plant. Its output then passes through the plant's own lag."""

    acceleration: Annotated[Rates, about("Ramp away from rest [per s], for all commands or by name.")] = None
    deceleration: Annotated[Rates, about("Ramp toward rest. By default the same.")] = None
    overshoot: Annotated[float, Field(ge=0, lt=1), about("Share by which it overshoots a step.")] = 0.0
    peak_time: Annotated[Positive, about("From a step to the peak of that overshoot [s].")] = 0.08
    steering_time: Annotated[NonNegative, about("For `ackermann`: from straight ahead to full lock [s].")] = (
        0.0
    )


class SimulatedDrive:
    """`settings` may be replaced while it runs."""

    def __init__(self, plant: Plant, settings: DriveSettings) -> None:
        self._plant = plant
        self._ramped = plant.stop_command.copy()
        self._swing = np.zeros(len(plant.commands), complex)
        self._curvature = 0.0
        self.use(settings)

    def use(self, settings: DriveSettings) -> None:
        self._ideal = not (settings.acceleration or settings.deceleration or settings.overshoot)
        if not (self._ideal or self._plant.velocity_commanded):
            raise InputError("simulator.drive: is only for a velocity-commanded plant")
        self._up = self._per_step(settings.acceleration, "acceleration", 1e9)
        self._down = self._per_step(settings.deceleration, "deceleration", self._up)
        self._pole, self._slew = None, self._plant.dt / max(settings.steering_time, 1e-9)
        if settings.overshoot:
            self._pole = complex(math.log(settings.overshoot), math.pi) / settings.peak_time

    def output(self, command: Array) -> Array:
        """The mean speed that the motor is asked for during the next step."""
        speeds = self._speeds(command)
        if not (most := self._plant.most_curvature):
            return speeds
        wanted = curvatures(command[None], most).item() - self._curvature
        self._curvature += min(max(wanted, -most * self._slew), most * self._slew)
        return speeds[0] * np.array([1.0, self._curvature])

    def _speeds(self, command: Array) -> Array:
        before = self._ramped
        self._ramped = after = command if self._ideal else self._ramp(before, command)
        if self._ideal:
            return command
        mean = np.where(np.minimum(self._up, self._down) < 1e6, (before + after) / 2, after)
        if self._pole is None:
            return mean
        # A second-order step response is 1 - Re[(1 + i Re p / Im p) exp(p t)].
        self._swing = self._swing - (after - before) * complex(1, self._pole.real / self._pole.imag)
        halfway = np.exp(self._pole * self._plant.dt / 2)
        swing, self._swing = self._swing * halfway, self._swing * halfway**2
        return mean + swing.real

    def _ramp(self, speed: Array, command: Array) -> Array:
        slowest = np.clip(command, np.minimum(speed, 0.0), np.maximum(speed, 0.0))
        slowed = speed + np.clip(slowest - speed, -self._down, self._down)
        gain = self._up * np.maximum(1 - np.abs(slowest - speed) / self._down, 0.0)
        return slowed + np.clip(command - slowed, -gain, gain)

    def _per_step(self, rates: float | dict[str, float] | None, key: str, default: float | Array) -> Array:
        plant = self._plant
        named = dict.fromkeys(plant.commands, rates) if isinstance(rates, float) else rates or {}
        return plant.dt * plant.command_vector(named, f"simulator.drive.{key}", default / plant.dt)
