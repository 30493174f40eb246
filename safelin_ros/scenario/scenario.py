"""A checked scenario, and the objects that are built from it."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from safelin_ros import limits
from safelin_ros.errors import InputError
from safelin_ros.estimation.drive_fit import Motion, bank_from_ellipsoid, track
from safelin_ros.estimation.drive_tracker import DriveTracker
from safelin_ros.estimation.state_tracker import StateTracker
from safelin_ros.filter.backups import backup_of
from safelin_ros.filter.balancing import Balancing
from safelin_ros.filter.braking import Braking
from safelin_ros.filter.certificate import Certificate
from safelin_ros.filter.condition import Condition
from safelin_ros.filter.core import Core
from safelin_ros.filter.one_step import OneStep
from safelin_ros.filter.paper import PaperCondition
from safelin_ros.filter.room import Room
from safelin_ros.filter.suitability import out_of_reach, too_timid
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.confidence import ConfidenceSet, PaperConfidenceSet, paper_regularizer
from safelin_ros.learning.design import design_points
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.model import LearnedModel
from safelin_ros.learning.model_file import load_model
from safelin_ros.limits import Barrier
from safelin_ros.limits.sensed import feeds, introduce, sensed_among
from safelin_ros.policies import base as policies
from safelin_ros.scenario.document import apply_overrides, locate, read_document
from safelin_ros.scenario.plants import believed_plant, true_plant
from safelin_ros.scenario.plugins import resolve
from safelin_ros.scenario.schema import ScenarioSettings
from safelin_ros.settings import validate
from safelin_ros.simulation.settings import SimulatorSettings
from safelin_ros.simulation.simulator import Simulator


class Scenario:
    """`plant` and `dynamics` are what the user believes. Every builder returns a new object."""

    def __init__(
        self, document: dict[str, Any], path: Path | None = None, overrides: Iterable[str] = ()
    ) -> None:
        self.path, self.overrides, self._document = path, tuple(overrides), copy.deepcopy(document)
        self.name = path.stem if path else "scenario"
        self.directory = path.parent if path else Path.cwd()
        self.settings = validate(ScenarioSettings, document)
        self.plant = believed_plant(self.settings.plant, self.directory)
        self.dynamics = Dynamics(self.plant, self.settings.learning)
        self._check()

    def __reduce__(self) -> tuple[Any, ...]:
        """It is built again, as another process may not have loaded the classes beside its file."""
        return type(self), (self._document, self.path and self.path.absolute(), self.overrides)

    @classmethod
    def load(cls, scenario: str | Path, overrides: Iterable[str] = ()) -> "Scenario":
        """Read a YAML file or a shipped scenario. Each override is `key.path=value`."""
        path, overrides = locate(scenario), tuple(overrides)
        try:
            document = read_document(path)
            apply_overrides(document, overrides)
            return cls(document, path, overrides)
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from error

    @property
    def hardware(self) -> bool:
        return self.settings.simulator is None

    @property
    def brakes(self) -> bool:
        """Whether it is a built-in drive under the braking certificate."""
        return bool(self.plant.drive_family) and self.settings.safety.rule == "robust"

    @cached_property
    def room(self) -> Room | None:
        """What its backup law works in, if it brakes by one."""
        plant, safety, barriers = self.plant, self.settings.safety, self.barriers()
        if self.brakes or safety.rule == "paper" or any(each.sensed for each in barriers):
            return None
        asked = safety.certificate == "braking"
        if plant.velocity_commanded and not (asked or plant.has_backup):
            return None
        room = Room(self.dynamics, barriers)
        if not (plant.has_backup or out_of_reach(room) or too_timid(room, self.condition(self.ball()))):
            if not asked:
                return None
            room.narrow()
        if (fault := backup_of(room).fault) and asked:
            raise InputError(f"safety.certificate: there is no backup to brake by, as {fault}")
        return None if fault else room

    @property
    def ball_steps(self) -> int:
        """How many ticks pass between two balls."""
        return max(1, round(1 / (self.settings.learning.ball_rate * self.plant.dt)))

    @property
    def simulator_settings(self) -> SimulatorSettings:
        if self.settings.simulator is None:
            raise InputError(f"{self.name} has no `simulator:` section, so there is nothing to simulate")
        return self.settings.simulator

    def check_for_hardware(self) -> None:
        """Call before commands go out to a real robot."""
        self.check_topics()
        if (
            not (self.plant.velocity_commanded or self.plant.mobile)
            and self.settings.plant.stop_command is None
        ):
            raise InputError(
                f"{self.name}: plant.stop_command is required for a torque-driven robot, as zero may drop "
                f"it. If zero is right, write stop_command: {{{self.plant.commands[0]}: 0}}"
            )

    def barriers(self) -> list[Barrier]:
        built = []
        for name, section in self.settings.barriers.items():
            kind = resolve(section.type, limits.BUILT_IN, self.directory, f"barriers.{name}.type", Barrier)
            built.append(kind(self.plant, section.options, name, section.lookahead))
        introduce(sensed_among(built), self.settings.ros.topics.scan)
        return built

    def check_topics(self) -> None:
        """Call before the sensors are read from topics."""
        firsts: dict[str, str] = {}
        for barrier, *_ in feeds(self.barriers()):
            if (first := firsts.setdefault(str(barrier.topic).strip("/"), barrier.name)) != barrier.name:
                raise InputError(
                    f"{self.name}: barriers '{first}' and '{barrier.name}' are different sensors, but "
                    f"both would read the topic {barrier.topic}. Give each its own `topic`"
                )

    def ball(self, model: str | Path | None = None) -> Ball:
        """The ball in a model file, or the prior."""
        if model is None:
            return self._prior(Ball.prior(self.dynamics))
        ball = load_model(model, self.dynamics)
        if self.brakes and ball.bank is None and ball.samples:  # format 1 held only the ellipsoid
            return replace(ball, bank=bank_from_ellipsoid(self.dynamics, ball, self.settings.safety.risk))
        return ball

    def fit(
        self, states: np.ndarray, commands: np.ndarray, next_states: np.ndarray, delay: float | None = None
    ) -> Ball:
        """Ball_0 from paired samples."""
        ball = Ball.prior(self.dynamics).with_samples(self.dynamics, states, commands, next_states)
        if (
            self.settings.safety.rule == "paper"
        ):  # its lambda depends on the noise, which the first pass found
            ball = self._prior(ball).with_samples(self.dynamics, states, commands, next_states)
        return ball.as_initial(self.dynamics, delay)

    def simulated_ball(self, seed: int = 0) -> Ball:
        """Ball_0 from `simulator.initial_samples` trials on a D-optimal design, and a drive's test run."""
        count = self.simulator_settings.initial_samples
        if not count:
            return self.ball()
        states, commands = design_points(self.dynamics, count, np.random.default_rng([seed, 5]))
        simulator = self.simulator(seed)
        ball = self.fit(states, commands, simulator.sample(states, commands))
        if not self.brakes:
            return ball
        times, *trial = simulator.trial(count)
        motion = Motion(times, trial[0], times, trial[1])
        return replace(ball, bank=track(self.dynamics, [motion], self.settings.safety.risk).test.bank)

    def condition(self, ball: Ball, kind: type[Condition] | None = None) -> Condition:
        """The scenario's rule on `ball`, or a baseline `kind` in its place."""
        safety = self.settings.safety
        paper = safety.rule == "paper"
        model = LearnedModel(
            self.dynamics, ball, safety.delta, PaperConfidenceSet if paper else ConfidenceSet
        )
        return (kind or (PaperCondition if paper else Condition))(model, self.barriers(), safety)

    def core(self, ball: Ball, kind: type[Condition] | None = None, timeouts: bool = True) -> Core:
        """The filter on `ball`, or on a baseline `kind` of condition. Without `timeouts` it never latches."""
        hardware, safety = self.hardware and timeouts, self.settings.safety
        if self.brakes and kind is None:
            tracker = DriveTracker(LearnedModel(self.dynamics, ball, safety.delta))
            return Core(tracker, Braking(self.plant, self.barriers(), safety), hardware, timeouts)
        condition = self.condition(ball, kind)
        return Core(StateTracker(condition.model), self.certificate(condition), hardware, timeouts)

    def certificate(self, condition: Condition) -> Certificate:
        """For a plant that is no built-in drive: `condition` where that suits the limits, or else braking."""
        if condition.promises and self.room:
            return Balancing(backup_of(self.room), OneStep(condition))
        return OneStep(condition)

    def policy(self, seed: int = 0) -> policies.Policy:
        section = self.settings.policy
        if section is None:
            raise InputError(f"{self.name} has no `policy:` section, so nothing supplies nominal commands")
        kind = resolve(section.type, policies.BUILT_IN, self.directory, "policy.type", policies.Policy)
        find = partial(resolve, directory=self.directory)
        toolkit = policies.Toolkit(find, self.condition, self.ball, lambda: self.room)
        return kind(self.dynamics, section.options, seed, toolkit)

    def simulator(self, seed: int = 0) -> Simulator:
        settings = self.simulator_settings
        return Simulator(
            true_plant(self.plant, settings, self.directory, seed), settings, self.barriers(), seed
        )

    def _prior(self, noise_from: Ball) -> Ball:
        if self.settings.safety.rule != "paper":
            return Ball.prior(self.dynamics)
        noise = ConfidenceSet(self.dynamics, noise_from, self.settings.safety.delta).noise
        return Ball.prior(self.dynamics, paper_regularizer(self.dynamics, noise))

    def _check(self) -> None:
        self.barriers()
        if self.settings.safety.state_timeout < 1.5 * self.plant.dt:
            raise InputError(
                f"safety.state_timeout: must be at least 1.5 times plant.dt ({self.plant.dt:g} s)"
            )
        for where, names in self.settings.expect.named_states().items():
            self.plant.state_vector(names, where)
        topics = self.settings.ros.topics
        if topics.command.strip("/") == topics.nominal_command.strip("/"):
            raise InputError("ros.topics: command and nominal_command must differ, or the filter is bypassed")

    def check_all(self) -> None:
        """Also check `simulator:` and `policy:`, which the filter itself never reads."""
        try:
            if self.settings.simulator is not None:
                self.simulator()
            if self.settings.policy is not None:
                self.policy()
        except InputError as error:
            raise InputError(f"{self.path.name if self.path else self.name}: {error}") from error
