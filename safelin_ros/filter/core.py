"""Timeouts and stop logic around the filter. The node and the simulation both run this."""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError, unknown_name
from safelin_ros.estimation.cadence import Cadence
from safelin_ros.filter.decision import Decision, Status
from safelin_ros.filter.filter import LONGEST_DELAY, as_state
from safelin_ros.filter.observer import Observer
from safelin_ros.filter.settings import SafetySettings
from safelin_ros.learning.pairing import Transition
from safelin_ros.world.sweep import Mount, Sweep

LONGEST_HOLD = 50  # steps


class Event(NamedTuple):
    time: float
    kind: str  # stopped, resumed, infeasible, change, delay, ignored, muted or unmuted
    text: str


class Supervisor:
    """Takes what arrives, and says what to send.

    `now` is the receiver's steady clock and drives the timeouts. `stamp` is the sender's clock and only
    orders and spaces the states, so the two need not agree. After sending a decision, call `learn`.
    """

    def __init__(self, observer: Observer, hardware: bool = False) -> None:
        self.observer, self.filter, self.condition = observer, observer.filter, observer.condition
        self.plant = self.filter.plant
        self.barriers = list(self.condition.barriers)
        self.sensed = [barrier for barrier in self.barriers if barrier.sensed]
        self.events: deque[Event] = deque(maxlen=1000)  # the owner takes them from the left
        self.latched: str | None = None  # why the robot waits for `resume`
        self.blocked: str | None = None  # the owner's reason why the robot may not move
        self.muted: str | None = None
        self.state: Array | None = None
        self.offset = 0.0  # the last good state's stamp, less the time at which it came
        self.nominal: Any = None
        self.decision = Decision(self.plant.stop_command, Status.STOPPED, "waiting for the first state")
        self._hardware, self._latches_faults = hardware, hardware and not self.plant.mobile
        self._cadence = Cadence(self.plant.dt)
        self._now = self._mute_ends = 0.0
        self._nominal_time = self._state_time = self._scan_time = self._sent_time = -math.inf
        self._scan_fault: str | None = None
        self._stall: str | None = None
        self._last_tick: tuple[Array, Array] | None = None
        self._sample: tuple[Array, Array, Array, float] | None = None
        observer.notify = self._note

    @property
    def settings(self) -> SafetySettings:
        return self.condition.settings

    def configure(self, settings: SafetySettings) -> None:
        """Change the settings named in `LIVE` while running."""
        if settings.state_timeout < 1.5 * self.plant.dt:
            raise InputError(f"safety.state_timeout: must be at least {1.5 * self.plant.dt:g} s, 1.5 steps")
        self.condition.settings, model = settings, self.condition.model
        model.delta = settings.delta
        self.observer.accept(model.ball)
        self.observer.apply()
        self.filter.promised = False

    def on_nominal(self, now: float, command: Any) -> None:
        self.nominal, self._nominal_time = command, now

    def on_scan(self, now: float, sweep: Sweep, mount: Mount | None = None) -> None:
        self._scan_fault = next(filter(None, [barrier.sense(sweep, mount) for barrier in self.sensed]), None)
        self._scan_time = now

    def on_state(self, now: float, stamp: float, state: Any) -> Decision | None:
        """The command for this state, or None if it is repeated, out of order or thinned out."""
        self._now = now
        array = as_state(state, len(self.plant.states))
        if array is None or not math.isfinite(stamp):
            return self._stop(now, "the state holds NaN, or a joint is missing from it")
        if not self._in_order(now, stamp) or self._frozen(array):
            return None
        self.state, self._state_time, self.offset = array, now, stamp - now
        for barrier in self.sensed:
            barrier.follow(stamp, array)
        gap = self._cadence.tick(stamp)
        if gap is None:
            return None
        self._expire_mute(now)
        fault = self._fault(now)
        if fault:
            return self._stop(now, fault)
        if self._last_tick is not None and gap < math.inf:
            self._sample = (*self._last_tick, array, gap)
            if gap >= 1.5:
                self.filter.held(round(gap) - 1)
        if now - self._nominal_time > self.settings.command_timeout:
            self.nominal = None
        decision = self.filter.step(array, self.nominal)
        self._last_tick = array, decision.command
        return self._record(now, decision)

    def on_timer(self, now: float) -> Decision | None:
        """Call about once per `dt`. Returns the stop command while the robot must be stopped."""
        self._now = now
        self._expire_mute(now)
        fault = self._fault(now)
        if fault is None and self.decision.status is Status.STOPPED:
            fault = self.decision.reason  # only a tick on a good state ends a stop
            return None if self._too_soon(now) else self._record(now, self.filter.stop(fault))
        return self._stop(now, fault) if fault else None

    def learn(self) -> Transition | None:
        """Digest the step that ended at the last tick. Returns it if the estimator should have it."""
        sample, self._sample = self._sample, None
        usual_gap = self._cadence.usual_gap
        hold = min(max(1, math.ceil(usual_gap - 0.25)), LONGEST_HOLD)
        if hold != self.condition.hold:
            self.condition.hold = hold
            self.condition.follow_ball()
            self.observer.apply()
        if sample is None or self.settings.monitor_only:
            return None
        return self.observer.observe(*sample, usual_gap)

    def stop(self, reason: str = "the stop service was called") -> None:
        """Stop the robot until `resume`."""
        self.latched = reason

    def resume(self, now: float) -> str | None:
        """Lift a latched stop. Returns why the robot still cannot move, if it cannot."""
        latched, self.latched = self.latched, None
        fault = self._fault(now)
        if fault and self._latches_faults:  # or it would start by itself, at a moment that nobody chose
            self.latched = latched
        return fault

    def stalled(self, now: float, stopped_for: float) -> None:
        """The process was held up, and the watchdog has been stopping the robot for `stopped_for` seconds."""
        self._now, self._stall, self.nominal = now, "the filter was held up", None
        for _ in range(min(math.ceil(stopped_for / self.plant.dt), LONGEST_DELAY)):
            self.filter.stop(self._stall)

    def reset(self) -> None:
        """A new episode: the plant was put back at its start. What was learned stays."""
        sent = self.filter.sent
        self.filter.reset()
        if self._hardware:  # its drive still has the last command, and the rate limits run from there
            self.filter.sent = sent
        self.observer.reset()
        self._cadence.restart()
        self._last_tick = self._sample = self.nominal = self.state = None

    def mute(self, now: float, name: str) -> None:
        """Ignore one barrier for `mute_duration`, with the speed capped at `mute_speed`."""
        names = [barrier.name for barrier in self.barriers]
        if name not in names:
            raise unknown_name("barrier", name, names)
        if not self.plant.velocity_commanded:
            raise InputError(
                "only a velocity-commanded plant can be held to a speed cap, so none can be muted"
            )
        self._now, self.muted, self._mute_ends = now, name, now + self.settings.mute_duration
        scale = self.plant.command_scale
        self.filter.cap(self.settings.mute_speed * scale / (scale[0] if self.plant.mobile else scale))
        self.condition.use_barriers([barrier for barrier in self.barriers if barrier.name != name])
        self._note("muted", f"barrier '{name}' is muted for {self.settings.mute_duration:g} s")

    def unmute(self) -> None:
        if self.muted is not None:
            self._note("unmuted", f"barrier '{self.muted}' is in force again")
            self.muted = None
            self.filter.cap(None)
            self.condition.use_barriers(self.barriers)

    def _expire_mute(self, now: float) -> None:
        if self.muted is not None and now >= self._mute_ends:
            self.unmute()

    def _in_order(self, now: float, stamp: float) -> bool:
        behind, timeout = self._cadence.last_stamp - stamp, self.settings.state_timeout
        if behind > timeout:  # the sender's clock jumped back
            self._cadence.restart()
            return True
        return behind < 0

    def _frozen(self, state: Array) -> bool:
        """A sensor that repeats one moving state under new stamps tells nothing, and so goes stale."""
        if self.state is None or state.tolist() != self.state.tolist():
            return False
        moving = np.abs(self.plant.rate(state)) > 0.1 * np.abs(self.plant.rate(self.plant.state_scale)).max()
        return bool(moving.any())

    def _fault(self, now: float) -> str | None:
        if self.latched:
            return f"{self.latched}; waiting for resume"
        if reason := self._stall or self.blocked:
            return reason
        if self._state_time == -math.inf:
            return "waiting for the first state"
        if now - self._state_time > self.settings.state_timeout:
            return f"no new state for {self.settings.state_timeout:g} s"
        if all(barrier.name == self.muted for barrier in self.sensed):
            return None
        if self._scan_time == -math.inf:
            return "waiting for the first scan"
        if now - self._scan_time > self.settings.scan_timeout:
            return f"no scan for {self.settings.scan_timeout:g} s"
        return self._scan_fault

    def _stop(self, now: float, reason: str) -> Decision | None:
        if self._latches_faults and self._last_tick is not None and not self.latched:
            self.latched = reason
        self._last_tick = self._stall = None
        if self.decision.status is Status.STOPPED and self._too_soon(now):
            return None
        return self._record(now, self.filter.stop(reason))

    def _too_soon(self, now: float) -> bool:
        """States and the timer both ask for stop commands; the ramp must still take one step per `dt`."""
        return now - self._sent_time < 0.9 * self.plant.dt

    def _record(self, now: float, decision: Decision) -> Decision:
        last, self.decision, self._sent_time = self.decision, decision, now
        if last.status is Status.STOPPED and decision.status is not Status.STOPPED:
            self._note("resumed", "filtering")
        if decision.status in (Status.STOPPED, Status.INFEASIBLE) and decision.reason != last.reason:
            self._note(decision.status.value, decision.reason)
        return decision

    def _note(self, kind: str, text: str) -> None:
        self.events.append(Event(self._now, kind, text))
