"""Stops the robot when the filter's heartbeat ends, because it was killed or hangs."""

import json
import math
import sys
import time
from contextlib import suppress

import numpy as np
from std_msgs.msg import Float64MultiArray, String

from safelin_ros.errors import InputError
from safelin_ros.estimation.belief import Belief
from safelin_ros.estimation.command_log import CommandLog
from safelin_ros.filter.coast import COAST_TIME, Coast
from safelin_ros.messages.ball import Balls
from safelin_ros.messages.heartbeat import read_beat
from safelin_ros.ros import qos
from safelin_ros.ros.base import ERROR, OK, Health, ScenarioNode
from safelin_ros.ros.commander import Commander
from safelin_ros.ros.process import run_node

LOOK_PERIOD, ANSWER_PERIOD = 0.02, 0.1  # [s]


class Watchdog(ScenarioNode):
    """The heartbeat carries the filter's last command, so that a rate-limited stop starts from there.

    For a plant that takes a force it also carries the belief, from which the watchdog coasts for a while.
    """

    COMMANDS = True

    def __init__(self) -> None:
        super().__init__("watchdog")
        if self.scenario.hardware and not self.scenario.settings.safety.monitor_only:
            self.scenario.check_for_hardware()
        self._timeout = self.scenario.settings.ros.watchdog_timeout
        self._commander = Commander(self)
        self._beats = self.inbox(Float64MultiArray, "heartbeat", qos.NEWEST)
        self._heard = math.inf  # until the filter has commanded something, there is nothing to stop
        self._answer_out, self._answer = self.outlet(String, "watching", qos.NEWEST)
        self._met = False  # it has heard the filter, if only before its first command
        self.every(ANSWER_PERIOD, self._say_so)
        self._tripped = False
        self._belief: Belief | None = None
        self._coast: Coast | None = None
        if not self.plant.velocity_commanded:
            condition = self.scenario.condition(self.initial_ball())
            self._model, self._certificate = condition.model, self.scenario.certificate(condition)
            self._balls, self._log = self.inbox(Balls.type, "ball", qos.LATCHED), CommandLog(self.plant)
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
        if (message := self._beats.take()) is not None:
            if (beat := read_beat(self.plant, message.data)) is not None:
                self._heard, self._coast = time.monotonic(), None
                self._commander.last, self._commander.clock.skew, self._belief = beat
            self._met = True
        return time.monotonic() - self._heard > self._timeout

    def _say_so(self) -> None:
        answer = {"heard": self._met, "armed": self._heard < math.inf, "setup": self._commander.setup}
        self._answer.data = json.dumps(answer)
        self._answer_out.publish(self._answer)

    def _look(self) -> None:
        was_tripped, self._tripped = self._tripped, self._silent()
        last, ramps = self._commander.last, np.isfinite(self.plant.command_step).any()
        if self._tripped and not was_tripped and ramps and last is not None:
            self._commander.send(last)  # the filter may have got one step further than its heartbeat says
        elif self._tripped and not self._coast_on():
            self._commander.step_toward_stop()
        if self._tripped != was_tripped:
            self._looking.period = self.plant.dt if self._tripped else LOOK_PERIOD
            self._looking.due = time.monotonic() + self._looking.period
            self.diagnose()

    def _coast_on(self) -> bool:
        """Send the next command of the coast, if there is one."""
        belief, silence = self._belief, time.monotonic() - self._heard
        if belief is None or silence - belief.time > self._timeout + COAST_TIME:
            return False
        try:
            self._coast = self._coast or self._start_coast(belief)
            command = self._coast.command(silence - belief.time, self._log)
        except Exception as error:  # a fault in the user's own classes may be what ended the filter
            self.get_logger().error(f"cannot go by the model: {error}")
            self._belief = None
            return False
        self._log.add(silence, list(command))
        self._commander.send(np.array(command))
        return True

    def _start_coast(self, belief: Belief) -> Coast:
        if (message := self._balls.take()) is not None:
            with suppress(InputError):
                self._model.set_ball(Balls(self.scenario.dynamics).read(message))
        assert self._commander.last is not None
        self._log.clear()
        self._log.add(-1e9, self._commander.last.tolist())
        return Coast(self._certificate, self._model, belief)


def main() -> int:
    return run_node(Watchdog)


if __name__ == "__main__":
    sys.exit(main())
