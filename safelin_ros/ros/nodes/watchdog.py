"""Publishes the stop command when the filter's heartbeat ends, because it was killed or hangs."""

import math
import sys
import time

import numpy as np
from std_msgs.msg import Float64MultiArray

from safelin_ros.estimation.readings import as_command
from safelin_ros.ros import qos
from safelin_ros.ros.base import ERROR, OK, Health, ScenarioNode
from safelin_ros.ros.commander import Commander
from safelin_ros.ros.process import avoid_shared_memory, run_node

LOOK_PERIOD = 0.02  # [s]


class Watchdog(ScenarioNode):
    """The heartbeat carries the filter's last command, so that a rate-limited stop starts from there."""

    def __init__(self) -> None:
        super().__init__("watchdog")
        if self.scenario.hardware and not self.scenario.settings.safety.monitor_only:
            self.scenario.check_for_hardware()
        self._timeout = self.scenario.settings.ros.watchdog_timeout
        self._commander = Commander(self)
        self._beats = self.inbox(Float64MultiArray, "heartbeat", qos.NEWEST)
        self._heard = math.inf  # until the filter has commanded something, there is nothing to stop
        self._tripped = False
        self._looking = self.every(LOOK_PERIOD, self._look)

    def health(self) -> Health:
        if self._tripped:
            return Health(ERROR, "the filter is silent: publishing the stop command")
        return Health(OK, "watching the filter" if self._heard < math.inf else "waiting for the filter")

    def close(self) -> None:
        """The filter may have died just now, so leave quietly only if it is still heard a timeout later."""
        proof_of_life = time.monotonic() + self._timeout
        while not self._silent() and self._heard < proof_of_life:
            time.sleep(LOOK_PERIOD)
        if self._silent():
            self._commander.wind_down()

    def _silent(self) -> bool:
        beat = self._beats.take()
        if beat is not None and (command := as_command(beat.data, len(self.plant.commands))) is not None:
            self._heard = time.monotonic()
            self._commander.last = np.clip(command, self.plant.command_low, self.plant.command_high)
        return time.monotonic() - self._heard > self._timeout

    def _look(self) -> None:
        was_tripped, self._tripped = self._tripped, self._silent()
        last, ramps = self._commander.last, np.isfinite(self.plant.command_step).any()
        if self._tripped and not was_tripped and ramps and last is not None:
            self._commander.send(last)  # the filter may have got one step further than its heartbeat says
        elif self._tripped:
            self._commander.step_toward_stop()
        if self._tripped != was_tripped:
            self._looking.period = self.plant.dt if self._tripped else LOOK_PERIOD
            self._looking.due = time.monotonic() + self._looking.period
            self.diagnose()


def main() -> int:
    avoid_shared_memory()
    return run_node(Watchdog)


if __name__ == "__main__":
    sys.exit(main())
