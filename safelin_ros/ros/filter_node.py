"""The core on ROS topics. A state's command goes out first; learning and telemetry follow it."""

import math
import os
import time
from typing import Any

from std_msgs.msg import String

from safelin_ros.filter.decision import Decision
from safelin_ros.filter.in_process import InProcessEstimator
from safelin_ros.filter.settings import LIVE
from safelin_ros.messages.command import command_format
from safelin_ros.messages.fields import read_stamp
from safelin_ros.messages.scan import Source, sources
from safelin_ros.messages.state import state_format
from safelin_ros.ros import qos, wiring
from safelin_ros.ros.ball_link import BallLink
from safelin_ros.ros.base import Health, ScenarioNode
from safelin_ros.ros.commander import Commander
from safelin_ros.ros.controls import Controls
from safelin_ros.ros.isolation import Isolation
from safelin_ros.ros.markers import Markers
from safelin_ros.ros.mounts import Mounts
from safelin_ros.ros.telemetry import MARGIN_PERIOD, Telemetry

WIRING_PERIOD = 0.5  # [s]
HANDOVER = 2e-4  # [s]
WORTH_TELLING = 0.5  # [s] between the clocks; less may be only the sensor's latency
OLD_COMMAND = "the nominal command's stamp is older than safety.command_timeout, so it is not obeyed"
FUTURE_COMMAND = "the nominal command's stamp is in the future, so it is not obeyed: synchronise the clocks"


class FilterNode(ScenarioNode):
    """What the filter does with each message. A pace, real time or lockstep, says when."""

    SECTIONS = ("plant", "barriers", "safety", "learning", "ros")
    COMMANDS = True
    LIVE = tuple(f"safety.{name}" for name in LIVE)

    def __init__(self) -> None:
        super().__init__("safety_filter")
        scenario, settings = self.scenario, self.scenario.settings
        self.isolation = Isolation(self)
        if not settings.safety.monitor_only:
            wiring.refuse_equal_topics(self)
            if scenario.hardware:
                scenario.check_for_hardware()
            self.isolation.settle()
        self.core = scenario.core(self.initial_ball())
        self.states = state_format(self.plant)
        self.nominals = command_format(self.plant, settings.ros.nominal_command_type)
        self.commander = Commander(self)
        self.link = BallLink(self, self.core.tracker)
        # What the robot was sent is only supposed here, so nothing learned from it may reach a model file.
        self._learning = InProcessEstimator(self.core, scenario.ball_steps) if self.core.monitors else None
        self._ticks = 0
        self.telemetry = Telemetry(self, self.core)
        self.markers = Markers(self, self.core)
        self.offset = time.time() - time.monotonic()  # from the core's clock to the states'
        self.pace: Any = None
        self._handover, self._idle_since = min(HANDOVER, self.plant.dt / 10), -math.inf
        self._unstamped, self._told = False, set[str]()
        self._keeps_time = self.nominals.stamped or self.commander.format.stamped
        self._refusal = ""  # of the last nominal command
        scenario.check_topics()
        self.sources = sources(self.core.sensed, surveyed="cloud_reader" in self.options["peers"])
        self._mounts = Mounts(self) if self.sources else None
        self._wiring_faults: list[str] = []
        self.every(WIRING_PERIOD, self._check_wiring, self.patience)
        self.every(MARGIN_PERIOD, self.telemetry.update_margins, self.patience)
        self._scenario_out, document = self.outlet(String, "scenario", qos.LATCHED)
        document.data = settings.model_dump_json()
        self._scenario_out.publish(document)

    def paced(self, pace: Any) -> "FilterNode":
        self.pace = pace
        Controls(self, self.core, pace.now, pace.act)
        return self

    def health(self) -> Health:
        return self.telemetry.health(
            [*self._wiring_faults, *filter(None, [self.pace.error])],
            [*filter(None, [self._refusal, self.link.warning, self.pace.warning])],
        )

    def close(self) -> None:
        self.core.stop()  # or the watchdog would coast on from where we are
        self.commander.wind_down(self.pace.sent)

    def on_nominal(self, now: float, message: Any) -> None:
        stamp = read_stamp(message) if self.nominals.stamped and not self.lockstep else 0.0
        age, self._refusal = self.commander.clock.age(stamp) if stamp else 0.0, ""
        if abs(age) > self.core.settings.command_timeout and not self.core.monitors:
            self._refusal = OLD_COMMAND if age > 0 else FUTURE_COMMAND
            self._tell_once(now, "refused", self._refusal, f"{self._refusal} ({abs(age):.1f} s)")
        self.core.on_nominal(now, None if self._refusal else self.nominals.read(message))

    def on_state(self, now: float, message: Any) -> Decision | None:
        started = time.perf_counter()
        if not self.states.concerns(message):
            return None
        stamp = read_stamp(message)
        self._unstamped, stamp = not stamp, stamp or time.time()
        clock = self.commander.clock
        if self._keeps_time and not self._unstamped:
            self._follow_clock(now, stamp)
        arrival = clock.own() if clock.simulated and not self.lockstep else None
        decision = self.core.on_state(now, stamp, self.states.read(message), arrival)
        if decision is None:
            return None
        seconds = time.perf_counter() - started
        if not self._send(decision):
            return None
        # A receiver on this machine is often woken on our core, where it would wait for all that follows.
        if started - self._idle_since > self._handover:
            time.sleep(self._handover)
        else:  # this state was kept waiting, so there is no time to sleep
            os.sched_yield()
        self.offset = self.core.offset if self.core.state is not None else self.offset
        self._learn(stamp)
        if self._mounts:
            self._mounts.base = message.child_frame_id or self._mounts.base
        if self.plant.mobile:
            self.markers.frame = self.markers.frame or message.header.frame_id
        self._report(stamp, seconds)
        self._idle_since = time.perf_counter()
        return decision

    def on_scan(self, now: float, source: Source, message: Any) -> None:
        reading = source.read(message)
        if self._unstamped or not reading.stamp:
            reading = reading._replace(stamp=now + self.offset)
        self.core.on_scan(now, reading, self._mounts.of(message) if self._mounts else None, source.names)

    def on_timer(self, now: float) -> Decision | None:
        decision = self.core.on_timer(now)
        if decision is not None and self._send(decision):
            self._report(now + self.offset, math.nan)
        return decision

    def _follow_clock(self, now: float, stamp: float) -> None:
        clock = self.commander.clock
        clock.follow(stamp)
        if abs(clock.skew) > WORTH_TELLING and self.commander.format.stamped:
            way = "ahead of" if clock.skew > 0 else "behind"
            text = f"the robot's clock is {abs(clock.skew):.1f} s {way} ours: stamping commands by it"
            self._tell_once(now, "clock", "clock", text)

    def _tell_once(self, now: float, kind: str, key: str, text: str) -> None:
        if key not in self._told:
            self._told.add(key)
            self.core.note(now, kind, text)

    def _learn(self, stamp: float) -> None:
        if self._learning is None:
            for lesson in self.core.learn():
                self.pace.learned(stamp, lesson)
        else:
            self._learning.learn(self._ticks)
            self._ticks += 1

    def _send(self, decision: Decision) -> bool:
        if self.pace.held_up():  # while it was worked out, so it is stale, and the watchdog has taken over
            return False
        self.commander.send(decision.command)
        self.pace.sent()
        return True

    def _report(self, stamp: float, seconds: float) -> None:
        self.telemetry.publish(stamp, seconds)
        if self.core.events:
            self.telemetry.publish_events(self.offset)

    def _check_wiring(self) -> None:
        inputs = [
            ("state", self.topics.state, self.states.type),
            ("nominal_command", self.topics.nominal_command, self.nominals.type),
        ]
        inputs += [("scan", each.topic, each.type) for each in self.sources]
        self.isolation.holds()
        commands = self.commander.publisher is not None
        self._wiring_faults = wiring.faults(self, inputs, self.commander.format.type if commands else None)
        for text in wiring.bypasses(self) if commands else ():
            self._wiring_faults.append(text)
            self._tell_once(self.pace.now(), "bypassed", text, text)
