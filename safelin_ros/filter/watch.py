"""Why the robot may not move: timeouts, sensors that cannot be used, and stops that wait for `resume`."""

import math
from collections.abc import Sequence

from safelin_ros.filter.settings import SafetySettings
from safelin_ros.limits.sensed import Sensed

STALE = "no new state"


class Watch:
    """Times are on the receiver's steady clock."""

    def __init__(self, timeouts: bool) -> None:
        self._timeouts = timeouts
        self.latches = False  # it holds every fault until `resume`, as an arm must not start by itself
        self.latched: str | None = None  # why the robot waits for `resume`
        self.blocked: str | None = None  # the owner's reason why the robot may not move
        self.stall: str | None = None  # good for one tick
        self.stale_cause: str | None = None  # why the states that do come are not used
        self.state_time = -math.inf  # of the last good one
        self.sensors: dict[str, tuple[float, str | None]] = {}  # by barrier: when it last read, and any fault
        self._good: dict[str, bool] = {}

    def sensed(self, now: float, name: str, fault: str | None) -> None:
        """Real lidars send an empty scan now and then. A bad reading after a good one counts as lost."""
        lost, self._good[name] = fault and self._good.get(name) and self._timeouts, not fault
        if not lost:
            self.sensors[name] = now, fault

    def fault(self, now: float, settings: SafetySettings, sensors: Sequence[Sensed]) -> str | None:
        if self.latched:
            return f"{self.latched}; waiting for resume"
        if reason := self.stall or self.blocked:
            return reason
        if self.state_time == -math.inf:
            return "waiting for the first state"
        if now - self.state_time > settings.state_timeout:
            return f"{STALE} for {settings.state_timeout:g} s" + f": {self.stale_cause}" * bool(
                self.stale_cause
            )
        for barrier in sensors:
            if fault := self._sensor_fault(now, barrier, barrier.timeout or settings.scan_timeout):
                return f"{fault} (barrier '{barrier.name}')" if barrier.others else fault
        return None

    def _sensor_fault(self, now: float, barrier: Sensed, timeout: float) -> str | None:
        if barrier.name not in self.sensors:
            return f"waiting for the first {barrier.noun}"
        time, fault = self.sensors[barrier.name]
        return f"no {barrier.noun} for {timeout:g} s" if self._timeouts and now - time > timeout else fault
