"""What the filter tells the world, after each command has gone."""

import math
import time
from collections import Counter, deque
from statistics import median
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray

from safelin_ros.estimation.readings import as_command
from safelin_ros.filter.core import Core
from safelin_ros.filter.decision import Status
from safelin_ros.messages.events import EVENT_SUFFIX, event_values
from safelin_ros.messages.numbers import Tick, Ticks
from safelin_ros.ros import qos
from safelin_ros.ros.base import ERROR, OK, WARN, Health, ScenarioNode

MARGIN_PERIOD = 0.1  # [s]; margins cost as much as a tick
START_TIME = 5.0  # [s] without a first state, before that is worth a warning
CALM_EVENTS = ("resumed", "unmuted", "recovered")


class Telemetry:
    """The `safety` topic, the events, and the filter's state in words."""

    def __init__(self, node: ScenarioNode, core: Core) -> None:
        self._node, self._core = node, core
        self._ticks = Ticks(node.plant, node.scenario.settings.barriers)
        self._publisher, self._message = node.outlet(Ticks.type, "safety", qos.EVERY)
        self._events = node.outlet(DiagnosticArray, "events", qos.ALL_LATCHED)[0]  # for a late recorder
        self._no_command = [math.nan] * len(node.plant.commands)
        self._margins: dict[str, float] = {}
        self._values: dict[str, float] = {}
        self._width, self._started = math.nan, time.monotonic()
        self._counts: Counter[Status] = Counter()
        self._seconds: deque[float] = deque(maxlen=100)
        self._logged_at: dict[str, float] = {}

    def publish(self, stamp: float, seconds: float = math.nan) -> None:
        """The core's last decision. `seconds` is how long it took, if a state prompted it."""
        core, state, decision = self._core, self._core.state, self._core.decision
        if state is None:
            return
        if not self._counts:
            self.update_margins()
        self._counts[decision.status] += 1
        if seconds == seconds:
            self._seconds.append(seconds)
        self._values = {each.name: float(each.values(state).min()) for each in core.barriers}
        nominal = as_command(core.nominal, len(self._no_command)) or self._no_command
        outcome = decision.command, decision.status, decision.promised
        self._ticks.write(
            self._message,
            Tick(stamp, state, self._values, nominal, *outcome, seconds, self._margins, self._width),
        )
        self._publisher.publish(self._message)

    def update_margins(self) -> None:
        core = self._core
        if core.state is not None:
            self._margins, self._width = core.margins(), core.tracker.model.confidence.width

    def publish_events(self, offset: float) -> None:
        """`offset` takes the core's time to the states' clock."""
        while self._core.events:
            event = self._core.events.popleft()
            if event.kind == "resumed" and self._counts.total() == 1:
                continue  # the first tick resumes nothing
            values = event_values(event._replace(time=event.time + offset))
            health = Health(OK if event.kind in CALM_EVENTS else WARN, event.text, values)
            self._events.publish(self._node.publish_health(EVENT_SUFFIX, health))
            if event.time - self._logged_at.get(event.kind, -math.inf) > 1.0:
                self._logged_at[event.kind] = event.time
                self._node.get_logger().info(f"{event.kind}: {event.text}")

    def health(self, errors: list[str], warnings: list[str]) -> Health:
        core, decision = self._core, self._core.decision
        text = f"{decision.status}: {decision.reason}" if decision.reason else "passing the nominal command"
        if core.settings.monitor_only:
            text = f"monitor only, no command is published; would be {text}"
        if core.muted:
            warnings = [f"barrier '{core.muted}' is muted", *warnings]
        if core.trouble:
            warnings = [core.trouble, *warnings]
        if core.tracker.ignored > 1.0:
            warnings = ["the robot is not following its commands", *warnings]
        troubled = self._counts and decision.status in (Status.STOPPED, Status.INFEASIBLE)
        overdue = not self._counts and time.monotonic() - self._started > START_TIME
        level = ERROR if errors or troubled else WARN if warnings or overdue else OK
        concerns = [*errors, *warnings]  # a stop is an event, and is logged as one
        return Health(level, "; ".join([text, *concerns]), self._figures(), "; ".join(concerns))

    def _figures(self) -> dict[str, Any]:
        core = self._core
        return {
            "ticks": self._counts.total(),
            **{status.value: self._counts[status] for status in Status},
            "promised": core.decision.promised,
            "tick [us]": round(1e6 * median(self._seconds or [0.0])),
            "ball samples": core.tracker.model.ball.samples,
            "ball width": float(f"{self._width:.3g}"),
            "delay [s]": core.tracker.delay,
            **{f"value/{name}": round(value, 4) for name, value in self._values.items()},
        }
