"""The tick: readings and time in, a decision out. The node, `sim`, `replay` and `SafetyLayer` run this."""

import math
from collections import deque
from collections.abc import Container
from functools import partial
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError, unknown_name
from safelin_ros.estimation.belief import Belief
from safelin_ros.estimation.cadence import Cadence, Pace
from safelin_ros.estimation.freeze import Freeze
from safelin_ros.estimation.lateness import Lateness
from safelin_ros.estimation.readings import as_command, as_state, state_fault
from safelin_ros.estimation.tracker import LONGEST_DELAY, Tracker
from safelin_ros.filter.certificate import Certificate, Situation
from safelin_ros.filter.coast import COAST_TIME, Coast
from safelin_ros.filter.decision import Decision, Event, Status, explain
from safelin_ros.filter.probe import probing
from safelin_ros.filter.settings import SafetySettings
from safelin_ros.filter.watch import STALE, Watch
from safelin_ros.learning.estimator import Lesson
from safelin_ros.limits.scan import Scan
from safelin_ros.limits.sensed import along_path, sensed_among
from safelin_ros.limits.shape import Shape
from safelin_ros.plants.drive import Box, Command, clip, drive_of
from safelin_ros.world.sweep import Mount, Reading

EVERY_SENSOR = "every sensor"  # in place of a barrier's name, to mute all that are sensed
FIRST_TIMER = 1.9  # steps from a tick to the next call of `on_timer`: just before two have passed
LEAST_LATE = 0.5  # [s]; a smaller step in the states' latency is learned as a delay
LEAST_LEAP = 2.0  # [s]; stamps that gain less on our clock may be a backlog that has cleared
TIMER_SLACK = 0.55  # steps by which the timer may be late, or early


class Core:
    """readings -> checks -> estimate -> Situation -> certificate -> Decision

    `now` is the receiver's steady clock and drives the timeouts. `stamp` is the sender's clock and only
    orders and spaces the states, so the two need not agree. After sending a decision, call `learn`.
    """

    def __init__(
        self, tracker: Tracker, certificate: Certificate, hardware: bool = False, timeouts: bool = True
    ) -> None:
        self.tracker, self.certificate, self.plant = tracker, certificate, tracker.plant
        self.barriers = list(certificate.barriers)
        self.sensed = self._in_force = sensed_among(self.barriers)
        # The first lidar shows any slip.
        self._odometer = next((each for each in self.sensed if isinstance(each, Scan)), None)
        self.watch = Watch(timeouts)
        self.events: deque[Event] = deque(maxlen=1000)  # the owner takes them from the left
        self.muted: str | None = None
        self.state: Array | None = None  # the last good reading
        self.offset = 0.0  # its stamp, less the time at which it came
        self.nominal: Any = None
        self.decision = Decision(self.plant.stop_command, Status.STOPPED, "waiting for the first state")
        self._hardware, self._timeouts, self._drive = hardware, timeouts, drive_of(self.plant)
        self._cadence, self._pace, self._lateness = Cadence(self.plant.dt), Pace(), Lateness()
        self._freeze = Freeze(tracker.model, tracker.follows_drives)
        self._coast: Coast | None = None
        self.trouble: str | None = None  # a fault of a sensor, while it lasts
        self._now = self._mute_ends = self._tick_time = 0.0
        self._nominal_time = self._sent_time = -math.inf
        self._running = self._teaches = self._broken = False
        tracker.notify = self._note
        self.configure(self.settings)
        self._rehearse()

    @property
    def settings(self) -> SafetySettings:
        return self.certificate.settings

    def configure(self, settings: SafetySettings) -> None:
        """Change the settings named in `LIVE` while running."""
        if settings.state_timeout < 1.5 * self.plant.dt:
            raise InputError(f"safety.state_timeout: must be at least {1.5 * self.plant.dt:g} s, 1.5 steps")
        self.certificate.settings, self._broken = settings, True
        self.monitors = self._timeouts and settings.monitor_only  # its decisions then go nowhere
        self.watch.latches = self._hardware and not (self.plant.mobile or self.monitors)
        self.tracker.configure(settings.delta, min(settings.decay_rate, self._drive.fastest_decay()))

    def on_nominal(self, now: float, command: Any) -> None:
        self.nominal, self._nominal_time = command, now
        if self.monitors:  # the robot hears its controller directly
            self.sent(now, command)

    def on_scan(
        self, now: float, reading: Reading, mount: Mount | None = None, names: Container[str] | None = None
    ) -> None:
        """A range sensor's reading, for the barriers so named; by default for all that are sensed."""
        for barrier in self.sensed:
            if names is None or barrier.name in names:
                self.watch.sensed(now, barrier.name, fault := barrier.sense(reading, mount))
                if barrier is self._odometer and not fault and (slip := barrier.slip):
                    self.tracker.slipped(*slip)

    def on_state(self, now: float, stamp: float, state: Any, arrival: float | None = None) -> Decision | None:
        """The command for this state, or None if it is late, repeated, out of order or thinned out.

        `arrival` is on a clock that pauses when the sender's does; by default `now`.
        """
        self._now = now
        array = as_state(state, len(self.plant.states))
        if array is None or not math.isfinite(stamp):
            return self._stop(now, state_fault(self.plant, state))
        least = max(self.settings.state_timeout, LEAST_LATE)
        self._lateness.update(now if arrival is None else arrival, stamp, least)
        if late := self._lateness.seconds:
            self.watch.stale_cause = (
                f"they arrive {late:.1f} s late. If the robot's clock only paused, call resume"
            )
            return None
        return self.decide(now) if self.read(now, stamp, array) else None

    def on_timer(self, now: float) -> Decision | None:
        """Call about once per `dt`. Returns a command while the robot must brake, or be stopped."""
        self._now = now
        self._expire_mute(now)
        fault = self._fault(now)
        if self._coasts(now, fault):
            return None if self._too_soon(now) else self._coast_on(now, fault)
        if fault:
            return self._stop(now, fault)
        if self._too_soon(now):
            return None
        if self.decision.status is Status.STOPPED:  # only a tick on a good state ends a stop
            return self._send(now, self._brake(), Status.STOPPED, self.decision.reason)
        return self._brake_if_overdue(now)

    def read(self, now: float, stamp: float, state: Array, follows: bool = True) -> bool:
        """Take a valid state into the estimate. Returns whether a tick is due on it.

        One that `follows` came from the robot after the last; any other is simply believed.
        """
        self._now = now
        if not follows:
            self._cadence.restart()
        elif not self._in_order(now, stamp):
            return False
        elif self._freeze.holds(now, state, self.tracker.log.last):
            self.watch.stale_cause = "the sensor repeats one reading, although the robot should move"
            return False
        self.state, self.watch.state_time, self.offset = state, now, stamp - now
        coasted, self.watch.stale_cause, self._coast = self._coast is not None, None, None
        for barrier in self.sensed:
            barrier.follow(stamp, state)
        gap = self._cadence.tick(stamp)
        if gap is None:
            return False
        if gap < math.inf:
            seconds = max(1, round(gap)) * self.plant.dt
            if coasted and self.tracker.log.rewind(self.tracker.time + seconds):
                self.tracker.skip(state, seconds)  # a simulator paused, and may have taken any command
            else:
                self.tracker.read(state, gap)
            if now - self._tick_time < self.settings.state_timeout:
                self._pace.update(gap * self.plant.dt, now - self._tick_time)
        else:
            self.tracker.skip(state, max(now - self._tick_time, 0.0))
        self._tick_time, self._teaches = now, self._running or self.monitors or not self._timeouts
        return True

    def decide(self, now: float) -> Decision:
        """The safe command nearest to the nominal one, at the newest state."""
        self._now = now
        if self.muted is not None:
            self._expire_mute(now)
        fault = self._fault(now)
        if self._coasts(now, fault):
            return self._coast_on(now, fault)
        if fault:
            return self._stop(now, fault) or self.decision
        self._note_trouble()
        if self._timeouts and now - self._nominal_time > self.settings.command_timeout:
            self.nominal = None
        belief, drive = self.tracker.belief, self._drive
        nominal = as_command(self.nominal, len(drive.stop))
        ends = self._ends(belief)
        target = drive.stop if nominal is None else clip(nominal, *ends)
        probes = False
        if belief.silent is not None and not all(each.live for each in self.certificate.barriers):
            target, probes = probing(self.plant, target, belief.silent, belief.time), True
        situation, target, limiter = self._situation(belief, ends, target)
        choice = self.certificate.choose(situation, target)
        self._running = True
        if now > self.watch.state_time:  # the newest reading was frozen
            choice = choice._replace(certified=False)
        status, reason, name = explain(choice, nominal, clip(target, *situation.box), limiter, probes)
        command = nominal if nominal and status is Status.PASSED else choice.command
        return self._send(now, command, status, reason, name, choice.certified and belief.trusted)

    def sent(self, now: float, command: Any) -> None:
        """Note what the robot was sent, where that is not the filter's own decision."""
        if (values := as_command(command, len(self._drive.stop))) is not None:
            self._log(now, clip(values, *self._drive.limits))

    def learn(self) -> list[Lesson]:
        """Digest the step that ended at the last tick. Returns what the estimator should have."""
        self.tracker.period = self._cadence.usual_gap
        lessons = self.tracker.learn(self._teaches)
        if self._timeouts:  # there is time to spare until the next state
            self.certificate.follow(self.tracker.belief)
        return lessons

    def margins(self) -> dict[str, float]:
        """The distance kept from each barrier at the last tick. It costs about as much as a tick."""
        return self.certificate.margins(self._in_hindsight(), self.decision.command)

    def shapes(self) -> list[tuple[str, Shape]]:
        """What to draw of the last tick, each with its barrier's name. Those of the braking have none."""
        if self.state is None:
            return []
        drawn = [(each.name, shape) for each in self.barriers for shape in each.shapes(self.state)]
        drawn += [("", each) for each in self.certificate.shapes(self._in_hindsight(), self.decision.command)]
        return [(name, shape.thinned()) for name, shape in drawn]

    def last_belief(self, now: float) -> Belief | None:
        """For a watchdog to go on from, timed from `now`. Not under rate limits, which both would break."""
        if (
            self._drive.rate_limited
            or self.plant.velocity_commanded
            or not self._running
            or self.watch.latched
        ):
            return None
        return self.tracker.belief._replace(time=self._tick_time - now)

    def note(self, now: float, kind: str, text: str) -> None:
        """An event that the core's owner has noticed."""
        self.events.append(Event(now, kind, text))

    def stop(self, reason: str = "the stop service was called") -> None:
        """Stop the robot until `resume`."""
        self.watch.latched = reason

    def refuse(self, now: float, reason: str) -> Decision:
        """The stop command, or the next step of the ramp toward it, for this tick alone."""
        return self._send(now, self._brake(), Status.STOPPED, reason)

    def resume(self, now: float) -> str | None:
        """Lift a latched stop. Returns why the robot still cannot move, if it cannot."""
        latched, self.watch.latched = self.watch.latched, None
        self._trust()
        fault = self._fault(now)
        if fault and self.watch.latches:  # or it would start by itself, at a moment that nobody chose
            self.watch.latched = latched
        return fault

    def stalled(self, now: float, stopped_for: float) -> None:
        """The process was held up, and the watchdog has been stopping the robot for `stopped_for` seconds."""
        self._now, self.nominal = now, None
        if self.last_belief(now) is not None and stopped_for < COAST_TIME:  # the watchdog has kept it up
            self._broken = True
            return self._note("held up", "the filter was held up")
        self.watch.stall = "the filter was held up"
        for step in range(min(math.ceil(stopped_for / self.plant.dt), LONGEST_DELAY)):
            self._log(now - stopped_for + step * self.plant.dt, self._brake())

    def reset(self) -> None:
        """A new episode: the plant was put back at its start. What was learned stays."""
        if not self._hardware:  # or else its drive still has the last command, and the rate limits run on
            self.tracker.reset()
        self.certificate.forget()
        self._cadence.restart()
        self._trust()
        for barrier in self.sensed:
            barrier.forget()
        self.watch.sensors.clear()
        self.nominal = self.state = None
        self._running, self._broken = False, True

    def mute(self, now: float, name: str) -> None:
        """Ignore one barrier for `mute_duration`, with the speed capped at `mute_speed`."""
        names = [barrier.name for barrier in self.barriers]
        if name not in names and not (name == EVERY_SENSOR and self.sensed):
            raise unknown_name("barrier", name, names)
        if not self.plant.velocity_commanded:
            raise InputError(
                "only a velocity-commanded plant can be held to a speed cap, so none can be muted"
            )
        self._now, self._mute_ends = now, now + self.settings.mute_duration
        self._use_all_but(name)
        self._note("muted", f"barrier '{name}' is muted for {self.settings.mute_duration:g} s")

    def unmute(self) -> None:
        if self.muted is not None:
            self._note("unmuted", f"barrier '{self.muted}' is in force again")
            self._use_all_but(None)

    def _in_hindsight(self) -> Situation:
        return Situation(self.tracker.belief, self.tracker.log.sent, self._drive.limits, self._brake(), False)

    def _use_all_but(self, name: str | None) -> None:
        kept = [
            each for each in self.barriers if name != each.name and not (name == EVERY_SENSOR and each.sensed)
        ]
        self.muted, self._in_force = name, sensed_among(kept)
        self.certificate.use_barriers(kept)

    def _expire_mute(self, now: float) -> None:
        if now >= self._mute_ends:
            self.unmute()

    def _in_order(self, now: float, stamp: float) -> bool:
        behind, timeout = self._cadence.last_stamp - stamp, self.settings.state_timeout
        ahead = stamp - now - self.offset
        if behind > timeout or ahead > timeout + LEAST_LEAP:  # the sender's clock jumped
            self._cadence.restart()
            return True
        return behind < 0

    def _trust(self) -> None:
        self._lateness.restart()
        self._freeze.restart()
        self.tracker.trust()
        for barrier in self.sensed:
            barrier.trust()

    def _note_trouble(self) -> None:
        trouble = next(filter(None, [self.tracker.trouble, *(each.trouble for each in self._in_force)]), None)
        if trouble != self.trouble:
            self.trouble = trouble
            self._note("fault" if trouble else "recovered", trouble or "the readings can be believed again")

    def _coasts(self, now: float, fault: str | None) -> bool:
        """Whether a plant that takes a force lacks only its state, and has not for long."""
        blind = now - self._tick_time
        if self.plant.velocity_commanded or not self._running or blind <= self.plant.dt:
            return False
        if fault:
            return fault.startswith(STALE) and blind < self.settings.state_timeout + COAST_TIME
        return self._overdue(now)

    def _overdue(self, now: float) -> bool:
        patience = self.certificate.patience(self.tracker.belief)
        return self._since_tick(now) > patience - TIMER_SLACK * self.plant.dt

    def _since_tick(self, now: float) -> float:
        """On the robot's clock [s]."""
        return self._pace.ratio * max(now - self._tick_time, 0.0)

    def _coast_on(self, now: float, fault: str | None) -> Decision:
        self._coast = self._coast or Coast(self.certificate, self.tracker.model, self.tracker.belief)
        command = self._coast.command(self._since_tick(now), self.tracker.log)
        status = Status.STOPPED if fault else Status.CORRECTED
        return self._send(now, command, status, fault or "going by the model, as the state is overdue")

    def _fault(self, now: float) -> str | None:
        return self.watch.fault(now, self.settings, self._in_force)

    def _ends(self, belief: Belief) -> Box:
        """The command limits, or the speed cap within them."""
        share, scale = self.certificate.speed_cap(belief), self.plant.command_scale
        if self.muted is None:
            return self._drive.limits if share is None else self._drive.capped(share * scale)
        muted = self.settings.mute_speed / (scale[0] if self.plant.mobile else scale)
        return self._drive.capped(np.minimum(muted, share or 1.0) * scale)

    def _situation(self, belief: Belief, ends: Box, target: Command) -> tuple[Situation, Command, str | None]:
        """With it, what the sensors leave of `target`, and any barrier that took from it."""
        brake, limiter = self._brake(), None
        box = self._drive.after(self.tracker.log.last, ends)
        for barrier in self._in_force:
            limits = barrier.command_limits(belief.state, partial(self.certificate.stopping, belief, barrier))
            box = clip(limits[0], *box), clip(limits[1], *box)
            if clip(target, *limits) != target:
                target, limiter = along_path(target, *limits), barrier.name
        if self._drive.parks(target := self._drive.possible(target)):
            box = brake, brake
        promised = self.decision.promised and belief.trusted and not self._broken
        return Situation(belief, self.tracker.log.sent, box, brake, promised), target, limiter

    def _brake(self) -> list[float]:
        return self._drive.toward_stop(self.tracker.log.last)

    def _brake_if_overdue(self, now: float) -> Decision | None:
        """A command was certified to stand only so long. Braking follows the path that was certified."""
        if not self._running or not self._overdue(now) or self.tracker.log.last == self._drive.stop:
            return None
        reason = "braking, as the state is overdue"
        return self._send(now, self._brake(), Status.CORRECTED, reason, None, self.decision.promised)

    def _stop(self, now: float, reason: str) -> Decision | None:
        if self.watch.latches and self._running and not self.watch.latched:
            self.watch.latched = reason
        self._running, self.watch.stall = False, None
        if self.decision.status is Status.STOPPED and self._too_soon(now):
            return None
        return self.refuse(now, reason)

    def _too_soon(self, now: float) -> bool:
        """States and the timer both ask for commands; a ramp must still take one step per `dt`."""
        return now - self._sent_time < 0.9 * self.plant.dt

    def _send(
        self,
        now: float,
        command: Command,
        status: Status,
        reason: str,
        barrier: str | None = None,
        certified: bool = False,
    ) -> Decision:
        """Every decision is made here, and so is the promise."""
        promised = certified and self.muted is None
        last, self.decision = self.decision, Decision(np.array(command), status, reason, barrier, promised)
        self._sent_time, self._broken = now, False
        if not self.monitors:
            self._log(now, command)
        if last.status is Status.STOPPED and status is not Status.STOPPED:
            self._note("resumed", "filtering")
        if status in (Status.STOPPED, Status.INFEASIBLE) and reason != last.reason:
            self._note(status.value, reason)
        return self.decision

    def _log(self, now: float, command: Command) -> None:
        self.tracker.log.add(self.tracker.time + self._since_tick(now), list(command))

    def _rehearse(self) -> None:
        """A tick that goes nowhere, so that no kernel is compiled or loaded while a command is due."""
        for barrier in self.sensed:
            barrier.rehearse()
        if self.tracker.belief.drives is not None:
            self.margins()

    def _note(self, kind: str, text: str) -> None:
        self.note(self._now, kind, text)
