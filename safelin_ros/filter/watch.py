"""Why the robot may not move: timeouts, sensors that cannot be used, and stops that wait for `resume`."""

import math

from safelin_ros.filter.settings import SafetySettings

STALE = "no new state"


class Watch:
    """Times are on the receiver's steady clock."""

    def __init__(self, timeouts: bool) -> None:
        self._timeouts = timeouts
        self.latches = False  # it holds every fault until `resume`, as an arm must not start by itself
        self.latched: str | None = None  # why the robot waits for `resume`
        self.blocked: str | None = None  # the owner's reason why the robot may not move
        self.stall: str | None = None  # good for one tick
        self.scan_fault: str | None = None
        self.stale_cause: str | None = None  # why the states that do come are not used
        self.state_time = self.scan_time = -math.inf  # of the last good one
        self._good_scan = False

    def scanned(self, now: float, fault: str | None) -> None:
        """Real lidars send an empty scan now and then. One bad scan after a good one only counts as lost."""
        lost, self._good_scan = bool(fault) and self._good_scan and self._timeouts, not fault
        if not lost:
            self.scan_time, self.scan_fault = now, fault

    def fault(self, now: float, settings: SafetySettings, needs_scans: bool) -> str | None:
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
        if not needs_scans:
            return None
        if self.scan_time == -math.inf:
            return "waiting for the first scan"
        if self._timeouts and now - self.scan_time > settings.scan_timeout:
            return f"no scan for {settings.scan_timeout:g} s"
        return self.scan_fault
