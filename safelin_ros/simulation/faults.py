"""Faults on the way to the plant."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant
from safelin_ros.simulation.settings import SimulatorSettings

_WHERE = "simulator.faults"


class Actuator:
    """Delays, loses, deadens and saturates commands."""

    def __init__(self, plant: Plant, settings: SimulatorSettings, rng: np.random.Generator) -> None:
        self._faults, self._rng, self._dt = settings.faults, rng, plant.dt
        self._holds = settings.missing_command == "hold"
        self._deadband = plant.command_vector(self._faults.deadband, f"{_WHERE}.deadband")
        largest = plant.command_vector(self._faults.saturation, f"{_WHERE}.saturation", np.inf)
        self._low, self._high = (
            np.maximum(plant.command_low, -largest),
            np.minimum(plant.command_high, largest),
        )
        self._command = self._stop = plant.stop_command
        self._on_the_way: list[tuple[int, Array]] = []

    def acting(self, step: int, sent: Array | None) -> Array:
        """What the drive does during `step`, given the command sent for it, if any."""
        faults = self._faults
        if sent is not None and not (faults.drop_rate and self._rng.random() < faults.drop_rate):
            delay = faults.delay + (faults.jitter and faults.jitter * self._rng.random())
            self._on_the_way.append((step + round(delay / self._dt), sent))
        arrived = [index for index, (due, _) in enumerate(self._on_the_way) if due <= step]
        if arrived:  # the newest wins, and makes the older ones obsolete
            command = np.minimum(np.maximum(self._on_the_way[arrived[-1]][1], self._low), self._high)
            self._command = (
                np.where(np.abs(command) < self._deadband, 0.0, command) if faults.deadband else command
            )
            del self._on_the_way[: arrived[-1] + 1]
        elif not self._holds:
            self._command = np.zeros_like(self._command)
        return self._stop if any(hold.covers(step * self._dt) for hold in faults.holds) else self._command
