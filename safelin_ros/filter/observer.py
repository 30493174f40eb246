"""Watching what each command did: the filter's own share of the learning."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.estimation.delay import DelayDetector
from safelin_ros.estimation.screening import is_glitch, is_ignored
from safelin_ros.filter.filter import LONGEST_DELAY, SafetyFilter, as_command, as_state
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.dynamics import STARTING_NOISE
from safelin_ros.learning.pairing import STAMP_JITTER, CommandHistory, Transition, is_regular, one_step
from safelin_ros.learning.residuals import ResidualTracker

DELAYS_TRIED = 10  # steps beyond the stated one
IGNORED_STEPS = 10  # in a row, before it is reported
FOLLOWING_STEPS = 5  # in a row, to end a spell of ignored commands; noise fakes single ones
WILDEST = 100.0  # times a state's range, or a feature's usual size: beyond this a sample is not physics


class Observer:
    """Pairs and screens samples, tracks the noise, and notices change and delay.

    It widens the filter's margins by itself, so the filter stays safe while the estimator is slow or dead.
    """

    def __init__(self, safety_filter: SafetyFilter) -> None:
        self.filter, self.condition = safety_filter, safety_filter.condition
        self.model, self.plant = self.condition.model, safety_filter.plant
        self.dynamics, ball = self.model.dynamics, self.model.ball
        self.notify: Callable[[str, str], None] = lambda kind, text: None
        self._drawn: Array | None = None
        self.ignored = 0  # steps in a row on which the robot did not follow its command
        delay = self.plant.settings.command_delay if ball.delay is None else ball.delay
        self.condition.delay = round(delay / self.plant.dt)
        candidates = self.condition.delay + DELAYS_TRIED + 1
        if candidates > LONGEST_DELAY:
            raise InputError(
                f"a command delay of {delay:g} s is over {LONGEST_DELAY - DELAYS_TRIED - 1} steps"
            )
        self._history = CommandHistory(self.plant.stop_command, candidates)
        # The step as it was commanded, and as it would have gone under the stop command.
        self._points = self.model.points(np.zeros((2, len(self.plant.states))), self.plant.stop_command)
        self._wildest = WILDEST * (self.dynamics.authority + self.plant.dt * self.plant.state_scale)
        least_change, eta = (
            STARTING_NOISE * self.dynamics.authority,
            self.condition.eta_over(self.plant.dt),
        )
        self.tracker = ResidualTracker(
            self.model.confidence.noise, ball.noise_floor, least_change, eta, ball.current.count
        )
        calm = np.maximum(self.model.confidence.noise, least_change)[self.dynamics.driven]
        self._delays = DelayDetector(candidates, self.model.response.learned_gain(self.model.weights), calm)
        self.reset()

    def reset(self) -> None:
        """The next sample does not follow from the last."""
        self._last_state: list[float] = []
        self._at_start = True
        self._last_idle: tuple[Array | float, Array | float] = 0.0, 0.0
        self._glitches = self._following = self.ignored = 0
        self.tracker.restart()
        self.apply()

    def apply(self) -> None:
        """Bring the margins up to date with the tracker and the settings."""
        self.tracker.eta = self.condition.eta_over(self.plant.dt)
        self.condition.set_noise(self.tracker.noise, self.tracker.persistent_noise)

    def accept(self, ball: Ball) -> bool:
        """Filter with `ball` from now on, unless it is older than the one in use."""
        if ball.age < self.model.ball.age:
            return False
        self.model.set_ball(ball)
        if self._drawn is not None and self.model.confidence.contains(self._drawn):
            self.model.set_ball(ball, self._drawn)
        else:
            self._drawn = None  # the data have ruled it out, so the centre takes over
        self.tracker.floor = ball.noise_floor
        self.condition.follow_ball()
        return True

    def adopt(self, weights: Array | None) -> None:
        """Under `rule: paper`, filter with the planner's `W` for as long as it stays in the ball (Eq. 17)."""
        if self.condition.settings.rule == "paper":
            self._drawn = weights if getattr(weights, "shape", None) == self.model.weights.shape else None
            self.accept(self.model.ball)

    def observe(
        self, state: Any, command: Any, next_state: Any, gap: float = 1.0, usual_gap: float = 1.0
    ) -> Transition | None:
        """Take the `command` sent at `state`, and the state `gap` steps later. Returns any lesson."""
        n, m = len(self.plant.states), len(self.plant.commands)
        state, command, next_state = as_state(state, n), as_command(command, m), as_state(next_state, n)
        if state is None or command is None or next_state is None or not 0 < gap < LONGEST_DELAY:
            self._last_state = []
            return None
        acting = self._pair(state, command, next_state, max(1, round(gap)))
        if len(acting) <= self.condition.delay or not is_regular(gap, usual_gap):
            return None
        if abs(gap - 1) > STAMP_JITTER:
            step = partial(self.dynamics.step, self.model.weights)
            next_state = one_step(self.plant, state, next_state, gap, step, acting[self.condition.delay])
        return self._screen(state, acting, next_state)

    def _pair(self, state: Array, command: Any, next_state: Array, steps: int) -> Array:
        """The command that acted, under each candidate delay."""
        if self._at_start and not self.condition.delay:  # the first command is often the clearest jump
            self._history.push(self.plant.stop_command, len(self._history.commands))
            self._delays.start(self._history.commands)
        elif state.tolist() != self._last_state:
            self._history.known = 0
            self._delays.interrupt()
        self._at_start = False
        self._last_state = next_state.tolist()
        self._history.push(
            np.minimum(np.maximum(command, self.plant.command_low), self.plant.command_high), steps
        )
        return self._history.acting(steps)

    def _screen(self, state: Array, acting: Array, next_state: Array) -> Transition | None:
        change, command = self.plant.difference(next_state, state), acting[self.condition.delay]
        n = len(state)
        self._points[:, :n], self._points[0, n:-1] = state, command
        nominal, features = self.model.raw(self._points)
        predicted, novelty = self.model.evaluate_raw(nominal[0], features[0])
        wild = novelty.max() * self.model.ball.current.regularizer > WILDEST**2
        if wild or not (np.abs(change - predicted) < self._wildest).all():
            self._delays.interrupt()
            return None
        delay = self._delays.update(
            self._jump(change - nominal[1], features[1]), acting, self.condition.delay
        )
        if delay != self.condition.delay:
            self.condition.delay = delay
            self._start_again(
                "delay", f"commands act {1000 * delay * self.plant.dt:g} ms late: allowing for that"
            )
            return None
        error = (change - predicted) / np.sqrt(1 + novelty)
        if is_ignored(self.dynamics, state, command, change, predicted, self.model.confidence.noise):
            self._count_ignored(next_state, error)
            return None
        self._following += 1
        if self.ignored >= 3 and self._following < FOLLOWING_STEPS:
            return None
        self.ignored = 0
        if self._skips(error):
            return None
        if self.tracker.update(error):
            self._start_again("change", "the plant has changed: learning it anew, with wider margins")
        self.condition.follow_noise(self.tracker.noise, self.tracker.persistent_noise)
        return Transition(state.copy(), command.copy(), next_state.copy(), self.model.ball.epoch)

    def _jump(self, residual: Array, features: Array) -> Array:
        """How much more the commands did than on the last step, given both as under the stop command.

        The newest model judges both steps: a wrong lag, or a move from one ball to the next, would pass for
        a delay.
        """
        (last_residual, last_features), self._last_idle = self._last_idle, (residual, features)
        learned = self.dynamics.correction(self.model.weights, features - last_features)
        return (residual - last_residual - learned)[self.dynamics.driven]

    def _skips(self, error: Array) -> bool:
        """A spike spoils the step into it and the step out of it. What lasts longer is real."""
        glitch = self._glitches == 1 or is_glitch(self.dynamics, error, self.tracker.noise)
        self._glitches = self._glitches + 1 if glitch else 0
        return 0 < self._glitches <= 2

    def _count_ignored(self, state: Array, error: Array) -> None:
        self.ignored, self._following = self.ignored + 1, 0
        # With one joint stuck the others still move, and the filter must not count on it to cancel them.
        moving = (np.abs(state) > 0.05 * self.plant.state_scale)[self.dynamics.driven].any()
        if moving and self.ignored > 2 and not self.plant.mobile:  # two in a row may be a spike
            self.tracker.update(error)
            self.apply()
        if self.ignored >= IGNORED_STEPS:
            self.filter.promised = False
        if self.ignored == IGNORED_STEPS:
            self.notify("ignored", "the robot is not following its commands: learning is paused")

    def _start_again(self, kind: str, text: str) -> None:
        """What was learned no longer fits, or was learned from the wrong commands."""
        self._drawn = None
        self.accept(self.model.ball.after_change(self.model.ball.epoch + 1))
        self.filter.promised = False
        self.notify(kind, text)
