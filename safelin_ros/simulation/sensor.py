"""The state as a robot's encoders and odometry report it."""

import math
from collections import deque

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.plants import Plant
from safelin_ros.simulation.settings import SimulatorSettings

_WHERE = "simulator.faults"
MOST_JITTER = 0.45  # of dt, so that stamps stay in order


class Sensor:
    """Counts, differences and averages the state, adds noise and spikes, freezes it, and loses it."""

    def __init__(self, plant: Plant, settings: SimulatorSettings, rng: np.random.Generator) -> None:
        self._plant, self._settings, self._faults, self._rng = plant, settings.sensor, settings.faults, rng
        self._noise = plant.state_vector(self._faults.sensor_noise, f"{_WHERE}.sensor_noise")
        self._spikes = {
            round(spike.time / plant.dt): plant.state_vector(spike.size, f"{_WHERE}.spikes")
            for spike in self._faults.spikes
        }
        counts = self._settings.encoder_counts or {}
        counts = dict.fromkeys(plant.rates, counts) if isinstance(counts, int) else counts
        self._count = math.tau / plant.state_vector(counts, "simulator.sensor.encoder_counts", np.inf)
        self._speeds = plant.travel_between(*plant.sample(np.random.default_rng(0), 2)[0]) != 0
        if self._settings.encoder_counts and not self._count.any():
            raise InputError("simulator.sensor.encoder_counts: with no joints, give counts by state")
        if (self._settings.differenced or self._settings.averaged > 1) and not self._speeds.any():
            raise InputError("simulator.sensor: this plant names no `rates`, so it has no speeds to work out")
        self._recent: deque[Array] = deque(maxlen=self._settings.averaged)
        self._counted: Array | None = None
        self._reading: Array | None = None
        self._frozen = [
            plant.state_vector(dict.fromkeys(each.states or plant.states, 1.0), f"{_WHERE}.freezes.states")
            > 0
            for each in self._faults.freezes
        ]
        self._scales = [
            plant.state_vector(each.scale, f"{_WHERE}.misreadings.scale", 1.0)
            for each in self._faults.misreadings
        ]
        self._queue: deque[tuple[float, float, Array]] = deque()  # when it was taken, its stamp, the reading
        self._taken = 0.0  # the newest stamp
        self.stamp = 0.0  # of the last reading to arrive [s]

    def read(self, step: int, state: Array) -> Array | None:
        faults, time, before = self._faults, step * self._plant.dt, self._taken
        self._taken = time + self._jitter()
        reading = self._measure(state, self._taken - before) + self._spikes.get(step, 0.0)
        for fault, scale in zip(faults.misreadings, self._scales, strict=True):
            reading = reading * scale if fault.covers(time) else reading
        if faults.sensor_noise:
            reading = reading + self._noise * self._rng.standard_normal(len(state))
        for freeze, frozen in zip(faults.freezes, self._frozen, strict=True):
            if self._reading is not None and freeze.covers(time):
                reading = np.where(frozen, self._reading, reading)
        self._reading = reading
        self._queue.append((time, self._taken, reading))
        arrived = self._arrival(time)
        lost = faults.drop_rate and self._rng.random() < faults.drop_rate
        return None if lost or any(outage.covers(time) for outage in faults.outages) else arrived

    def _arrival(self, time: float) -> Array | None:
        """The newest reading that is due."""
        late = max((each.late for each in self._faults.backlogs if each.covers(time)), default=0.0)
        arrived = None
        while self._queue and self._queue[0][0] <= time - late + 1e-9:
            _, self.stamp, arrived = self._queue.popleft()
        return arrived

    def _jitter(self) -> float:
        size, most = self._settings.stamp_jitter, MOST_JITTER * self._plant.dt
        return size and min(max(size * self._rng.standard_normal(), -most), most)

    def _measure(self, state: Array, elapsed: float) -> Array:
        settings, counted = self._settings, self._count > 0
        if settings.encoder_counts:
            state = state.copy()
            state[counted] = self._count[counted] * np.rint(state[counted] / self._count[counted])
        last, self._counted = self._counted, state
        if settings.differenced and last is not None and elapsed > 0:
            state = np.where(self._speeds, self._plant.travel_between(last, state) / elapsed, state)
        if settings.averaged > 1:
            self._recent.append(state)
            state = np.where(self._speeds, sum(self._recent) / len(self._recent), state)
        return state
