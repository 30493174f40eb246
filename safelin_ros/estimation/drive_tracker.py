"""The estimate for the built-in drives."""

import math
from dataclasses import replace

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Belief
from safelin_ros.estimation.candidates import Candidates, Drives, Figures, Plan
from safelin_ros.estimation.drive_test import ACTIVE, DriveTest
from safelin_ros.estimation.forecast import deviations
from safelin_ros.estimation.pairing import is_regular
from safelin_ros.estimation.screening import IGNORED_TEXT
from safelin_ros.estimation.steering import Steering
from safelin_ros.estimation.tracker import Tracker
from safelin_ros.estimation.unanswered import Unanswered
from safelin_ros.kernels import drives, paths
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.bank import Bank
from safelin_ros.learning.estimator import Lesson, Transition
from safelin_ros.learning.model import LearnedModel

LONGEST_SCORED = 1.0  # [s] between two readings
JUMP, JUMP_SPEED = 0.1, 3.0  # [m or rad], and shares of the limit: travel beyond both is a jump of the pose
SURE_SPEED = 0.2  # share of the limit by which a speed reading must surprise, to be believed
EVIDENCE_PERIOD = 0.5  # [s]
HELD_TIME = 0.3  # [s] before that is reported
WARY_TIME = 2.0  # [s] after a drive overran every candidate


class DriveTracker(Tracker):
    """Positions are taken as read. Speeds, and all that is to come, are the candidate drives'."""

    follows_drives = True

    def __init__(self, model: LearnedModel) -> None:
        super().__init__(model)
        bank = model.ball.bank or Bank.blank(self.plant)
        self._candidates = Candidates(self.plant, bank)
        self.test = DriveTest(self._candidates.family, bank, 2 * model.delta)
        self._unanswered = Unanswered(self.plant, self.test.family)
        self._driven, self._scale = self.dynamics.driven, self.plant.command_scale
        self._axes = np.arange(len(self._scale))
        self._step: tuple[Array, Array, float] | None = None  # awaits `learn`: the last reading, travel, gap
        self._commanded = np.full(len(self._scale), -math.inf)  # when each axis was last told to move
        self._guessed = np.zeros(len(self._scale), bool)  # the speeds that rest on one reading alone
        self._owed = np.zeros(len(self._scale))  # the last step's surprise, which a late stamp will undo
        self._dead = np.zeros(len(self._scale), bool)
        self.pairs = True  # it makes transitions for the ellipsoid too
        self._told = self._wary_until = 0.0
        self._slip = np.zeros(len(self._scale))  # yet to be added to the odometry's travel
        self._slip_time = 0.0  # [s] left for that
        self._steering = Steering(self.plant.most_curvature)
        self.test.watched[-1] = not self.plant.most_curvature  # a car's yaw rate hangs on its speed
        self._choose()
        self._compile()

    @property
    def belief(self) -> Belief:
        candidates, test = self._candidates, self.test
        wary, (wander, slip) = self.time < self._wary_until, test.spread
        moving = candidates.grid, candidates.ramped, candidates.motion, *self._chosen
        left = Drives(test.family, self._scale, *moving, wander, slip, test.stalls, self.delays, wary)
        ghost, silent = self._unanswered.ghost(self.state), self._unanswered.silent
        trusted = not wary and self.ignored < HELD_TIME and not silent.any()
        delays = (round(self.delay / self.plant.dt),)
        known = self.time, self.state, self._noise, delays, self.period, trusted
        return Belief(*known, None, left, ghost, silent if silent.any() else None, self._steering.ends)

    @property
    def trouble(self) -> str | None:
        if not self._dead.any():
            return super().trouble
        names = ", ".join(np.array(self.plant.commands)[self._dead])
        return (
            f"the readings do not answer the commands to {names}: the robot is held, or the sensor is frozen"
        )

    @property
    def ball(self) -> Ball:
        return replace(self.model.ball, bank=self.test.bank)

    @property
    def delay(self) -> float:
        return self._delay

    @property
    def longest_delay(self) -> float:
        """Of any candidate [s]."""
        return float(self._candidates.delays.max())

    def likeliest(self) -> list[Figures]:
        """One for each axis."""
        return self._candidates.figures(self._best)

    def read(self, reading: Array, gap: float) -> None:
        seconds = gap * self.plant.dt
        travel = self.plant.travel_between(self.reading, reading)[self._driven]
        if seconds > LONGEST_SCORED or (np.abs(travel) > JUMP + JUMP_SPEED * seconds * self._scale).any():
            return self.skip(reading, seconds)
        if self.plant.most_curvature:
            self._steering.update(
                travel.item(0), travel.item(1), seconds, self.log.sent, self.time - self.delays[1]
            )
        if self._slip_time > 0:
            slip = self._slip * min(seconds / self._slip_time, 1.0)
            travel, self._slip, self._slip_time = travel + slip, self._slip - slip, self._slip_time - seconds
        self._step, self._guessed[:] = (self.reading, travel / self._scale, gap), False
        self._move(self._speeds.mend(self.reading, reading, seconds), seconds)

    def slipped(self, travel: Array, seconds: float) -> None:
        """It is spread over as long a time to come, so that candidates are scored on the body's motion."""
        self._slip = self._slip + np.append(travel[: len(self._slip) - 1], travel[-1])
        self._slip_time = seconds

    def skip(self, reading: Array, seconds: float) -> None:
        self._step = None
        self._move(reading, seconds)
        speeds, read = self._candidates.speeds, np.clip(reading[self._driven] / self._scale, -10.0, 10.0)
        least = np.minimum(np.where(self.test.kept, speeds, np.inf).min(axis=1), 0.0)
        most = np.maximum(np.where(self.test.kept, speeds, -np.inf).max(axis=1), 0.0)
        surprising = (read < least - SURE_SPEED) | (read > most + SURE_SPEED)
        if (surprising | self._guessed).any():
            self._start_at(surprising | self._guessed, read)
            if self._guessed.any():  # what they have moved since was only a guess too
                self._unanswered.clear()
            self._estimate()
        self._guessed = surprising | (np.abs(read) > 1 + SURE_SPEED)  # a second wild one confirms nothing

    def learn(self, teach: bool) -> list[Lesson]:
        if self._step is None:
            return []
        (before, travel, gap), self._step = self._step, None
        seconds = gap * self.plant.dt
        self._score(travel, seconds)
        lessons: list[Lesson] = []
        if not teach:
            self.test.discard()
        elif self.pairs and (transition := self._transition(before, gap)):
            lessons.append(transition)
        if self.time - self._told >= EVIDENCE_PERIOD:
            self._told = self.time
            lessons += filter(None, [self.test.evidence()])
        return lessons

    def forecast(self, commands: Array, confidence: float) -> tuple[Array, Array]:
        left, dt, count = self.belief.drives, self.plant.dt, len(commands)
        assert left is not None
        parts = max(1, math.ceil(dt / left.family.step - 0.3))
        times = dt / parts * np.arange(parts * count + 1)
        sent = self.log.sent.followed_by(self.time + times[:-1:parts], commands)
        tables = drives.transitions(left.grid.responses, np.diff(times))
        plan = Plan(2 * times[-1], 0.0, 0.0)
        bounds = left.reach(sent, self.time, times, tables, np.zeros((1, len(self._scale))), plan)
        quantile = deviations(confidence, len(self._scale))
        bounds = left.widened(bounds, sent.largest_since(self.time - left.delays[1]), 0.0)
        # Counts and uneven stamps put a reading off at once, and finer than the test can resolve.
        unresolved = left.family.resolution * left.family.smoothing + self._owed
        wander = (quantile * np.hypot(left.wander, left.slip) + unresolved) * self._scale
        slack = wander / left.family.smoothing  # of a speed
        if self.plant.mobile:
            bounds[:2, ..., -1] += np.array([-wander[-1], wander[-1]])[:, None, None]
            mixes, aside = paths.mixes(*[2] * (len(wander) - 1), 9), math.hypot(*wander[:-1])
            states = paths.fan(self.state[:3], bounds, mixes, math.inf, math.inf, 0.0, False)[0][0]
            low, high, spare = states.min(axis=0), states.max(axis=0), [aside, aside, 0.0, *slack]
        else:
            start = np.append(self.state[: len(wander)], 0 * wander)
            low, high = start + np.concatenate([bounds[:2, 0], bounds[2:, 0]], axis=-1)
            spare = [*wander, *slack]
        return (low + high)[parts::parts] / 2, (high - low)[parts::parts] / 2 + spare

    def reset(self) -> None:
        super().reset()
        self._start_at(np.ones(len(self._scale), bool), np.zeros(len(self._scale)), settling=0.0)
        self._commanded[:], self._wary_until = -math.inf, 0.0
        self._slip, self._slip_time = 0 * self._slip, 0.0
        self._steering.clear()
        self._unanswered.clear()

    def trust(self) -> None:
        super().trust()
        self._dead[:] = False
        self._unanswered.clear()

    def configure(self, delta: float, decay_rate: float) -> None:
        super().configure(delta, decay_rate)
        self.test.risk = 2 * delta

    def accept(self, ball: Ball) -> bool:
        """Its own copy of the long memory is as new as the estimator's, unless the filter has restarted."""
        if ball.bank is not None and ball.bank.updates > self.test.bank.updates:
            self.test.use(ball.bank)
            self._candidates.regrid(ball.bank)
            self._choose()
        return super().accept(ball)

    def _move(self, reading: Array, seconds: float) -> None:
        if seconds > 0:
            self._moved = self._candidates.advance(self.log.sent, self.time, seconds)
            travel = self.plant.travel_between(self.reading, reading)[self._driven] / self._scale
            self._unanswered.update(self._moved, self.test.kept, travel, reading, seconds)
            self._dead = self._unanswered.dead | (self._dead & self.test.stalls)  # a twitch is no recovery
        elif (reading != self.reading).any():
            self._unanswered.clear()
        self.time += seconds
        self.reading = reading
        self._estimate()

    def _estimate(self) -> None:
        speeds = np.where(self.test.stalls, self.test.speed, self._candidates.speeds[self._axes, self._best])
        self.state = self.reading.copy()
        self.state[self._driven] = speeds * self._scale

    def _start_at(self, axes: Array, speeds: Array, **settling: float) -> None:
        self._candidates.start_at(axes, speeds)
        self.test.restart(axes, speeds, **settling)

    def _score(self, travel: Array, seconds: float) -> None:
        test, names = self.test, np.array(self.plant.commands)
        self._commanded[self.log.sent.at(np.array(self.time - 1e-6)) != 0] = self.time
        self._owed = np.abs(travel - self._moved[self._axes, self._best])
        changed = test.update(self._moved, travel, seconds, self._commanded >= self.time - self.delays[1])
        if changed.any():
            self._start_again(
                "change", f"the drive has changed ({', '.join(names[changed])}): learning it anew"
            )
        if test.overruns.any():
            self._overran(travel / seconds, names)
        # A base that drives on while it ignores a slight turn has only a deadband.
        held = test.held.any() and not (self.plant.mobile and np.abs(test.speed).max() > ACTIVE)
        was_held, self.ignored = self.ignored >= HELD_TIME, self.ignored + seconds if held else 0.0
        if self.ignored >= HELD_TIME and not was_held:
            self.notify("ignored", IGNORED_TEXT)
        self._choose()

    def _overran(self, speeds: Array, names: Array) -> None:
        """The robot was pushed, or brakes more slowly than any candidate."""
        test, axes = self.test, self.test.overruns
        if self.time >= self._wary_until:
            self.notify(
                "change", f"no known drive explains the motion ({', '.join(names[axes])}): slowing down"
            )
            if test.stretch(axes & (self._commanded > self.time - WARY_TIME)).any():
                self._candidates.regrid(test.bank)
        self._wary_until = self.time + WARY_TIME
        self._start_at(
            axes, np.where(np.abs(speeds) > np.abs(test.speed), (speeds + test.speed) / 2, test.speed)
        )

    def _choose(self) -> None:
        kept, delays = self.test.kept, self._candidates.delays
        self._chosen, self._best = drives.outline(kept, self.test.family.neighbours), self.test.best
        possible = delays[kept]
        self.delays = float(possible.min()), float(possible.max())  # that are still possible [s]
        self._delay = sorted(delays[self._axes, self._best].tolist())[(len(kept) - 1) // 2]

    def _transition(self, before: Array, gap: float) -> Transition | None:
        """For the ellipsoid, on which the planner and `predict` rest."""
        if not is_regular(gap, self.period) or self.test.held.any() or self._unanswered.silent.any():
            return None
        fitted = self.model.ball.delay  # the one under which the ellipsoid was fitted
        delay = self._delay if fitted is None or self.model.ball.initial is None else fitted
        command = self.log.sent.at(np.array(self.time - delay - (gap - 0.5) * self.plant.dt))
        judged = self._judge(before[None], command, self.reading[None], gap)
        if judged is None or self._is_spoilt(judged[2][0]):
            return None
        self.residuals.update(np.tile(judged[2][0], 2))
        return Transition(before, command.copy(), judged[0][0], self.model.ball.epoch)

    def _compile(self) -> None:
        """Run each kernel once, so that none is compiled or loaded while a command is due."""
        moved = self._candidates.advance(self.log.sent, 0.0, self.plant.dt)
        self._moved, scratch = moved, np.zeros((3, *moved.shape))
        drives.score(moved, self.test.kept, self.test.speed, 0.5, 1.0, 0.5, *scratch)
