"""What every plant's estimate shares: its clock, its command log, and the samples for the ellipsoid."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.estimation.belief import Belief, Noise
from safelin_ros.estimation.command_log import CommandLog
from safelin_ros.estimation.pairing import STAMP_JITTER, one_step
from safelin_ros.estimation.residuals import ResidualTracker
from safelin_ros.estimation.screening import is_glitch, is_wild
from safelin_ros.estimation.speed_check import SpeedCheck
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.dynamics import STARTING_NOISE
from safelin_ros.learning.estimator import Lesson
from safelin_ros.learning.model import LearnedModel

LONGEST_DELAY = 489  # steps


class Tracker:
    """Turns readings into a `Belief`, and steps into lessons for the estimator.

    It tracks the noise and notices change by itself, so the filter stays safe while the estimator is slow or
    dead. Call `read` or `skip` with each reading, and `learn` once its command has gone.
    """

    follows_drives = False

    def __init__(self, model: LearnedModel) -> None:
        self.model, self.dynamics, self.plant = model, model.dynamics, model.dynamics.plant
        if model.stated_delay > LONGEST_DELAY:
            seconds = model.stated_delay * self.plant.dt
            raise InputError(f"a command delay of {seconds:g} s is over {LONGEST_DELAY} steps")
        self.notify: Callable[[str, str], None] = lambda kind, text: None
        self.log = CommandLog(self.plant)
        self.time = 0.0  # of the newest reading; it only runs forward
        self.period = 1.0  # [steps]
        self.ignored = 0.0  # for how long the robot has not followed its commands [s]
        self.reading = self.state = np.zeros(len(self.plant.states))
        ball, noise = model.ball, model.confidence.noise
        least_change = np.tile(STARTING_NOISE * self.dynamics.authority, 2)
        # The estimate's residuals, and beside them the readings'.
        first = np.append(noise, np.maximum(noise, self._floor(ball)[len(noise) :]))
        self.residuals = ResidualTracker(first, self._floor(ball), least_change, ball.current.count)
        self._noise = Noise(noise, noise, np.zeros_like(noise))
        self._glitches = 0
        self._speeds = SpeedCheck(self.plant, self.follows_drives)

    @property
    def belief(self) -> Belief:
        raise NotImplementedError

    @property
    def ball(self) -> Ball:
        """All that it knows, for an estimator that has restarted."""
        return self.model.ball

    @property
    def delay(self) -> float:
        """The likeliest [s]."""
        raise NotImplementedError

    @property
    def trouble(self) -> str | None:
        """A fault of the sensor that it works around."""
        if not (names := self._speeds.names):
            return None
        return f"the reading of {names} contradicts the change of position: going by the position"

    @property
    def reading_noise(self) -> Array:
        """What the model leaves unexplained from one reading to the next, `(n,)`."""
        return self.residuals.noise[len(self.reading) :]

    def read(self, reading: Array, gap: float) -> None:
        """Take the reading that came `gap` steps after the last."""
        raise NotImplementedError

    def slipped(self, travel: Array, seconds: float) -> None:
        """In the last `seconds` a base outran its odometry by that much: ahead, sideways and around."""

    def skip(self, reading: Array, seconds: float) -> None:
        """Take a reading that does not follow from the last, `seconds` after it."""
        raise NotImplementedError

    def learn(self, teach: bool) -> list[Lesson]:
        """Digest the step that ended at the last reading. Without `teach`, the estimator is told nothing."""
        raise NotImplementedError

    def forecast(self, commands: Array, confidence: float) -> tuple[Array, Array]:
        """The state after each of `commands`, and a half width that holds along the whole path."""
        raise NotImplementedError

    def reset(self) -> None:
        """The robot was put back at rest. What was learned stays."""
        self.log.clear()
        self.residuals.restart()
        self._glitches, self.ignored = 0, 0.0

    def trust(self) -> None:
        """The user vouches for the readings: drop what is held against them."""
        self._speeds.restart()

    def configure(self, delta: float, decay_rate: float) -> None:
        """`delta` is the chance that the ball misses the truth. Errors add up over `1 / decay_rate`."""
        self.model.delta, self.residuals.eta = delta, -math.expm1(-decay_rate * self.plant.dt)
        self.model.accept(self.model.ball)

    def accept(self, ball: Ball) -> bool:
        """Go by `ball` from now on, unless it is older than the one in use."""
        if not self.model.accept(ball):
            return False
        self.residuals.floor = self._floor(ball)
        return True

    def _floor(self, ball: Ball) -> Array:
        return np.append(ball.noise_floor, ball.raw_noise)

    def _judge(
        self, states: Array, command: Array, ends: Array, gap: float
    ) -> tuple[Array, Array, Array] | None:
        """Of `states` `(k, n)` that became `ends`: where they were a step later, the predicted change, and
        the normalised residual. None if that is not physics."""
        model, plant = self.model, self.plant
        commands = np.tile(command, (len(states), 1))
        if abs(gap - 1) > STAMP_JITTER:
            step = partial(self.dynamics.step, model.weights)
            ends = one_step(plant, states, ends, np.full(len(states), gap), step, commands)
        predicted, novelty = model.evaluate(model.points(states, commands))
        missed = plant.difference(ends, states) - predicted
        if is_wild(self.dynamics, missed, novelty * model.ball.current.regularizer).any():
            return None
        return ends, predicted, missed / np.sqrt(1 + novelty)

    def _is_spoilt(self, error: Array) -> bool:
        """A spike spoils the step into it and the step out of it. What lasts longer is real."""
        glitch = self._glitches == 1 or is_glitch(self.dynamics, error, self.reading_noise)
        self._glitches = self._glitches + 1 if glitch else 0
        return 0 < self._glitches <= 2

    def _start_again(self, kind: str, text: str) -> None:
        """What was learned no longer fits, or was learned from the wrong commands."""
        self._forget()
        self.notify(kind, text)

    def _forget(self) -> None:
        self.model.adopt(None)
        self.accept(self.model.ball.after_change(self.model.ball.epoch + 1))
