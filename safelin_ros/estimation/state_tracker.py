"""The estimate for plants that take a force, and for custom ones."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Belief, Noise
from safelin_ros.estimation.delay import DelayTest
from safelin_ros.estimation.forecast import forecast_model
from safelin_ros.estimation.hypotheses import Hypotheses, Verdicts
from safelin_ros.estimation.pairing import LONGEST_GAP, is_regular, whole_steps
from safelin_ros.estimation.screening import IGNORED_STEPS, IGNORED_TEXT, is_ignored, is_wild
from safelin_ros.estimation.tracker import Tracker
from safelin_ros.learning.estimator import Lesson, Transition
from safelin_ros.learning.model import LearnedModel

FOLLOWING_STEPS = 5  # in a row, to end a spell of ignored commands; noise fakes single ones
ALIKE = 0.25  # share of its limit within which it does not matter which of two commands acted
MOVING = 0.05  # of the usual range of a speed


class StateTracker(Tracker):
    """The state and the delay come from `Hypotheses`. The ellipsoid learns from that state, because least
    squares on noisy readings is biased. Its clock counts whole steps."""

    def __init__(self, model: LearnedModel) -> None:
        super().__init__(model)
        ball, n = model.ball, len(self.plant.states)
        self._test = DelayTest(model.stated_delay, ball.delay is not None)
        noisiness = None if ball.reading_noise is None else ball.reading_noise / ball.noise_floor
        self._hypotheses = Hypotheses(self.dynamics, self._test.count, noisiness)
        self._hypotheses.restart()  # compiles its kernel, before any command is due
        self._lateness = self.plant.dt * (0.5 - np.arange(self._test.count))
        self._delays: tuple[int, ...] = (model.stated_delay,)  # until steps are seen, nothing is in doubt
        self._before = self.state, self.reading
        self._gap: float | None = None  # of the step that awaits `learn`
        self._digested: tuple[Array, Verdicts | None] | None = None
        self._drift: Array | None = None
        self._restarts = True  # the filters must not carry their estimates into the next step
        self._smooths, self._upset, self._following, self._ignored_steps = False, False, 0, 0
        self._noise = Noise(self.residuals.noise[:n], self.residuals.persistent_noise[:n], np.zeros(n))

    @property
    def belief(self) -> Belief:
        trusted = not self._upset and self._ignored_steps < IGNORED_STEPS
        if self._drift is None:
            self._drift = self.model.drift(self.state, np.array(self.log.last), self._noise.step)
        return Belief(self.time, self.state, self._noise, self._delays, self.period, trusted, self._drift)

    @property
    def delay(self) -> float:
        return self._test.delay * self.plant.dt

    def read(self, reading: Array, gap: float) -> None:
        if not gap < LONGEST_GAP:
            return self.skip(reading, round(gap) * self.plant.dt)
        reading = self._speeds.mend(self.reading, reading, gap * self.plant.dt)
        self._before, self._gap, self._digested = (self.state, self.reading), gap, None
        self.state = self.reading = reading
        self.time += max(1, round(gap)) * self.plant.dt
        if self._smooths:  # otherwise the estimate is the reading, and the command need not wait
            self._digest(gap)

    def skip(self, reading: Array, seconds: float) -> None:
        self.state = self.reading = reading
        self.time += seconds
        self._gap, self._drift, self._upset = None, None, False
        self._digested = None
        self._restarts = True

    def learn(self, teach: bool) -> list[Lesson]:
        gap, self._gap, self._upset = self._gap, None, False
        if gap is None:
            return []
        acting, verdicts = self._digested or self._digest(gap)
        transition = self._examine(acting, verdicts, gap, teach) if verdicts else None
        delay, n = self._test.delay, len(self.state)
        smoothed, self._smooths = self._smooths, self._hypotheses.smooths(delay)
        if self._smooths and not smoothed and self.model.ball.is_young:
            transition = None
            self._forget()  # it was learned from readings that have turned out to be noisy
        if verdicts and not self._glitches:
            self._delays = self._test.possible
        doubt = self._hypotheses.doubt(delay) if self._smooths else np.zeros(n)
        self._noise = Noise(self.residuals.noise[:n], self.residuals.persistent_noise[:n], doubt)
        self._drift = self.model.drift(self.state, acting[delay], self._noise.step) if verdicts else None
        return [transition] if transition else []

    def forecast(self, commands: Array, confidence: float) -> tuple[Array, Array]:
        return forecast_model(
            self.model, self.belief, self.log.sent, self.reading_noise, commands, confidence
        )

    def reset(self) -> None:
        super().reset()
        self._following = self._ignored_steps = 0

    def _digest(self, gap: float) -> tuple[Array, Verdicts | None]:
        """Run the filters over the last step. Returns the command that acted under each delay, too."""
        plant, before, steps = self.plant, self._before[1], max(1, round(gap))
        starts = self.time - plant.dt * np.arange(1, steps + 1)
        acting, verdicts = self.log.sent.at(starts[:, None] + self._lateness).sum(axis=0) / steps, None
        end = self.reading if gap == steps else whole_steps(plant, before, self.reading, np.array(gap))[1]
        if self._restarts:
            self._hypotheses.restart()
        self._restarts = self._ignored_steps >= IGNORED_STEPS
        if is_wild(self.dynamics, plant.difference(end, before), np.abs(before) / plant.state_scale / 1e3):
            self._restarts = True
        elif self._restarts:
            verdicts = Verdicts(np.zeros((1, len(acting))), np.zeros(0))
        else:
            verdicts = self._hypotheses.take(before[None], acting[None], end[None], np.array([float(steps)]))
            if self._smooths:
                self.state = self.reading + verdicts.offsets[0, self._test.delay]
        self._digested = acting, verdicts
        return self._digested

    def _examine(self, acting: Array, verdicts: Verdicts, gap: float, teach: bool) -> Transition | None:
        states, command = np.array(self._before), acting[self._test.delay]
        judged = self._judge(states, command, np.array([self.state, self.reading]), gap)
        if judged is None or not teach:
            return None
        ends, predicted, errors = judged
        change, noise = self.plant.difference(ends[1], states[1]), self.model.confidence.noise
        noise = np.maximum(noise, self.reading_noise) if self._smooths else noise
        ignored = bool(is_ignored(self.dynamics, states[1], command, change, predicted[1], noise))
        if self._test.update(verdicts.costs[0], may_change=not ignored):
            self._upset = True
            ball, delay = self.model.ball, self._test.delay
            foreseen = min(self._delays) <= delay <= max(self._delays) and ball.initial is not None
            if not foreseen and (ball.is_young or abs(delay - self._delays[0]) > 1 or len(self._delays) == 1):
                self._forget()  # otherwise the steps on which it mattered were left out as ambiguous
            self.notify("delay", f"commands act {1000 * self.delay:g} ms late: allowing for that")
            return None
        if ignored:
            self._count_ignored(errors.ravel())
            return None
        self._following += 1
        if self._ignored_steps >= 3 and self._following < FOLLOWING_STEPS:
            return None
        self._ignored_steps, self.ignored = 0, 0.0
        if not is_regular(gap, self.period) or self._is_spoilt(errors[1]) or self._is_ambiguous(acting):
            return None
        if self.residuals.update(errors.ravel()):
            self._upset = True
            self._start_again("change", "the plant has changed: learning it anew, with wider margins")
        return Transition(states[0], command, ends[0], self.model.ball.epoch)

    def _is_ambiguous(self, acting: Array) -> bool:
        """Whether it matters which of the delays that are still possible is the true one."""
        if len(delays := self._test.possible) == 1:
            return False
        spread = np.ptp(acting[min(delays) : max(delays) + 1], axis=0)
        return bool((spread > ALIKE * self.plant.command_scale).any())

    def _count_ignored(self, errors: Array) -> None:
        self._ignored_steps, self._following = self._ignored_steps + 1, 0
        self.ignored = self._ignored_steps * self.plant.dt
        # With one joint stuck the others still move, and the filter must not count on it to cancel them.
        moving = (np.abs(self.reading) > MOVING * self.plant.state_scale)[self.dynamics.driven].any()
        if moving and self._ignored_steps > 2 and not self.plant.mobile:  # two in a row may be a spike
            self.residuals.update(errors)
        if self._ignored_steps == IGNORED_STEPS:
            self._test.settle()
            self._hypotheses.forget_plant()
            self.notify("ignored", IGNORED_TEXT)
