"""The true plant, stepped once per `dt`."""

import math
from collections.abc import Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError, unknown_name
from safelin_ros.limits import Barrier
from safelin_ros.limits.sensed import Sensed, feeds
from safelin_ros.limits.viewing import REST_SPEED
from safelin_ros.plants import Plant
from safelin_ros.simulation.drive import SimulatedDrive
from safelin_ros.simulation.faults import Actuator
from safelin_ros.simulation.floor import SlipperyFloor
from safelin_ros.simulation.ranging import Ranging, sensor_for
from safelin_ros.simulation.sensor import Sensor
from safelin_ros.simulation.settings import SimulatorSettings
from safelin_ros.simulation.world import World
from safelin_ros.world.sweep import Reading

LONGEST_TRIAL, TRIAL_HOLD = 800, 40  # steps


class Simulator:
    """`truth` with noise, gusts and faults. One seed gives one run."""

    def __init__(
        self, truth: Plant, settings: SimulatorSettings, barriers: Sequence[Barrier] = (), seed: int = 0
    ) -> None:
        self.settings, self.barriers = settings, barriers
        self._rng = np.random.default_rng([seed, 2])
        self._fault_rngs = np.random.default_rng([seed, 3]), np.random.default_rng([seed, 4])
        self._noise = truth.state_vector(settings.noise, "simulator.noise")
        self._gust_size = truth.state_vector(settings.gusts, "simulator.gusts")
        self._start = truth.state_vector(settings.initial_state, "simulator.initial_state")
        self._plants, self._drives = {0: truth}, {}
        for change in sorted(settings.faults.changes, key=lambda change: change.time):
            truth = truth.with_parameters(change.parameters, "simulator.faults.changes.parameters")
            step = max(1, round(change.time / truth.dt))
            self._plants[step] = truth
            if change.drive is not None:
                SimulatedDrive(truth, change.drive)  # so that a wrong name is refused before the run
                self._drives[step] = change.drive
        self.world = World(settings.world) if settings.world else None
        self.feeds = feeds(barriers)
        self._ranging = self._mounted_sensors(np.random.default_rng([seed, 6]))
        self.reset()

    def reset(self) -> None:
        """Back to the initial state, time zero and the first plant. The noise goes on."""
        self.plant, self.state, self.steps = self._plants[0], self._start.copy(), 0
        self.plant.restart()
        self.acting = self.plant.stop_command
        if self.world is not None:
            self.world.reset()
        self._gust = np.zeros_like(self.state)
        self._actuator = Actuator(self.plant, self.settings, self._fault_rngs[0])
        self._drive = SimulatedDrive(self.plant, self.settings.drive)
        self._sensor = Sensor(self.plant, self.settings, self._fault_rngs[1])
        traction = self.settings.traction
        self._floor = SlipperyFloor(self.plant, self.state, traction) if traction else None

    @property
    def time(self) -> float:
        return self.steps * self.plant.dt

    @property
    def stamp(self) -> float:
        """Of the last reading. It is the time, but for jitter and a backlog."""
        uneven = self.settings.sensor.stamp_jitter or self.settings.faults.backlogs
        return self._sensor.stamp if uneven else self.time

    def measure(self) -> Array | None:
        """The state as the sensor reports it, or None if the message is lost. Call once per step."""
        known = self._floor.odometry if self._floor else self.plant.odometry(self.state)
        return self._sensor.read(self.steps, known if self.steps else self.state)

    def readings(self) -> list[Reading | None]:
        """For each of `feeds`, what its sensor reports at this step, if anything. Call once per step."""
        return [each.read(self.time, self.plant.dt, self._pose) for each in self._ranging]

    def clearances(self) -> dict[str, float]:
        """Each barrier's smallest value at the true state. Negative means that a limit is crossed."""
        return {barrier.name: self._clearance(barrier) for barrier in self.barriers}

    def step(self, command: Array | None) -> None:
        """Advance by `dt`. `command` is the one sent since the last step, or None if none was."""
        self.plant = self._plants.get(self.steps, self.plant)
        self.acting = self._actuator.acting(self.steps, command)
        if self.steps in self._drives:
            self._drive.use(self._drives[self.steps])
        output = self._drive.output(self.acting)
        after = (
            self._floor.step(self.plant, self.state, output)
            if self._floor
            else self.plant.step(self.state, output)
        )
        self.state = after + self._disturbance()
        self.steps += 1
        if self.world is not None and self.feeds:
            self.world.walk(self.plant.dt, self._pose, self.feeds[0][0].body)

    def sample(self, states: Array, commands: Array) -> Array:
        """The next states as measured in a calm trial: Gaussian noise, and no gusts, changes or faults."""
        return self._plants[0].step(states, commands) + self._noise * self._rng.standard_normal(states.shape)

    def trial(self, steps: int) -> tuple[Array, Array, Array]:
        """Times, states and commands of a calm run of the drives, delay included, with sudden changes."""
        plant, steps = self._plants[0], min(steps, LONGEST_TRIAL)
        drive, held = SimulatedDrive(plant, self.settings.drive), np.zeros(len(plant.commands))
        states, commands = np.zeros((steps, len(plant.states))), np.zeros((steps, len(held)))
        choices = np.array(
            [plant.command_low, plant.stop_command, plant.command_high, plant.command_high / 2]
        )
        states[0], late = self._start, round(self.settings.faults.delay / plant.dt)
        for step in range(steps - 1):
            if step % TRIAL_HOLD == 0:
                held = choices[self._rng.integers(len(choices), size=len(held)), np.arange(len(held))]
            commands[step] = held
            states[step + 1] = self.sample(states[step], drive.output(commands[step - late] * (step >= late)))
        return plant.dt * np.arange(steps), states, commands

    def _mounted_sensors(self, rng: np.random.Generator) -> list[Ranging]:
        names = [each.name for feed in self.feeds for each in feed]
        if self.world is None:
            if names:
                raise InputError(
                    f"simulator.world: is required, to give barrier '{names[0]}' something to see"
                )
            return []
        if unknown := self.world.settings.lidars.keys() - names:
            raise InputError(f"simulator.world.lidars: {unknown_name('barrier', min(unknown), names)}")
        return [sensor_for(feed, self.world, rng) for feed in self.feeds]

    def _clearance(self, barrier: Barrier) -> float:
        """A sensed barrier is judged on the true geometry: the gap between the robot and anything in it."""
        if self.world is None or not isinstance(barrier, Sensed):
            return float(barrier.values(self.state).min())
        # Someone who walks into a robot at rest has not been hit by it.
        ahead, yaw_rate, *aside = self.state[barrier.indices[3:]].tolist()
        speed = math.hypot(ahead, *aside) + abs(yaw_rate) * barrier.body.swing
        return self.world.gap(self._pose, barrier.body, speed > getattr(barrier, "rest_speed", REST_SPEED))

    @property
    def _pose(self) -> list[float]:
        return list(self.state[self.feeds[0][0].indices[:3]].tolist())

    def _disturbance(self) -> Array:
        settings, size = self.settings, len(self.state)
        freedom = settings.noise_freedom
        noise = self._noise * (
            self._rng.standard_t(freedom, size) if freedom else self._rng.standard_normal(size)
        )
        if not settings.gusts:
            return noise
        kept = math.exp(-self.plant.dt / settings.gust_time)
        self._gust = kept * self._gust + math.sqrt(1 - kept**2) * self._gust_size * self._rng.standard_normal(
            size
        )
        return noise + self._gust
