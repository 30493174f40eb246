"""The true plant on the topics of a robot, in real time or in lockstep."""

import math
import sys
import time
from typing import Any

import numpy as np
from sensor_msgs.msg import PointField
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from safelin_ros.arrays import Array
from safelin_ros.estimation.readings import as_command
from safelin_ros.messages.command import command_format
from safelin_ros.messages.events import RUN_COMPLETE
from safelin_ros.messages.fields import write_time
from safelin_ros.messages.numbers import Truths
from safelin_ros.messages.scan import CLOUD_TYPE, sources, token
from safelin_ros.messages.state import state_format
from safelin_ros.ros import qos
from safelin_ros.ros.base import OK, WARN, Health, ScenarioNode
from safelin_ros.ros.process import run_node, tell_parent
from safelin_ros.ros.simulator_pace import Lockstep, RealTime

SETTLING_TIME = 0.2  # [s] for a peer that we have discovered to discover us
RESET_GAP = 5  # steps by which the stamps jump at a reset, so that nobody learns from that move


class SimulatorNode(ScenarioNode):
    """The plant stays at its initial state until its peers are there or, with none, until a command comes."""

    OPTIONS = {
        **ScenarioNode.OPTIONS,
        "duration": (0.0, "End after this much simulated time [s]; 0 for never."),
    }
    SECTIONS = ("plant", "simulator", "ros")

    def __init__(self) -> None:
        super().__init__("plant_simulator")
        settings, ros = self.scenario.settings, self.scenario.settings.ros
        self.simulator = self.scenario.simulator(self.options["seed"])
        self._states, self._truths = state_format(self.plant), Truths(self.plant, settings.barriers)
        self._state_out, self._state = self.outlet(self._states.type, self.topics.state)
        # Kept for a recorder that discovers us late: a crossing must never go unseen.
        self._truth_out, self._truth = self.outlet(Truths.type, "truth", qos.for_lockstep(qos.EVERY))
        if self.plant.mobile:
            self._state.header.frame_id, self._state.child_frame_id = (
                ros.fixed_frame or "odom",
                ros.base_frame,
            )
        self._sensors = [
            (each, *self.outlet(each.type, each.topic)) for each in sources(self.simulator.barriers)
        ]
        for source, _, message in self._sensors:
            message.header.frame_id = f"simulated_{token(source.names[0])}"
            if source.type == CLOUD_TYPE:
                message.fields = [PointField() for _ in "xyz"]
        # A filter that only monitors is not in the way: the robot hears its controller directly.
        bypassed = settings.safety.monitor_only
        self.commands = command_format(self.plant, ros.nominal_command_type if bypassed else ros.command_type)
        self.command_topic = self.topics.nominal_command if bypassed else self.topics.command
        self.command: Array | None = None
        self._origin = time.time()  # the stamp of the episode's first step
        self._steps = self._commanded_step = self.late = 0
        self._last_step = round(self.options["duration"] / self.plant.dt) or math.inf
        self.waiting_for = "its peers"
        self._last_missing = ["its peers"], time.monotonic()
        self._episode = 0
        if self.simulator.settings.congestion is not None:
            self._loss_out, self._loss = self.outlet(Float64, "loss", qos.EVERY)
        self.create_service(Trigger, "~/reset", self._on_reset)
        if self.lockstep:
            self._pace: RealTime | Lockstep = Lockstep(self)
        else:
            self._pace = RealTime(self)

    @property
    def stamp(self) -> float:
        return self._origin + self.simulator.time

    def health(self) -> Health:
        values = {"time": round(self._steps * self.plant.dt, 3), "late steps": self.late}
        if self.waiting_for:
            return Health(OK, f"waiting for {self.waiting_for}", {"waiting": True})
        silence = (self._steps - self._commanded_step) * self.plant.dt
        if silence > self.scenario.settings.safety.state_timeout:
            action = self.simulator.settings.missing_command
            return Health(WARN, f"no commands are arriving (missing_command: {action})", values)
        return Health(OK, "simulating in lockstep" if self.lockstep else "simulating in real time", values)

    def close(self) -> None:
        """Tell the controller's side that this is the end and no cut link; several times, as links lose."""
        for _ in range(5 * self.finished):
            self.publish_health("", Health(OK, RUN_COMPLETE))
            time.sleep(0.02)

    def missing_peers(self) -> list[str]:
        there = {name for topic in ("transition", "heartbeat") for name in self.subscribers(topic)}
        there = there - {"recorder"} | self.subscribers(self.topics.state) | self.subscribers("truth")
        missing = sorted({*self.options["peers"]} - there - {"plant_simulator"})
        if missing == ["recorder"] and not self.count_publishers(self.command_topic):
            missing = ["a controller"]  # which the recorder waits for
        if missing:
            self._last_missing = missing, time.monotonic()
        names, since = self._last_missing
        return names if time.monotonic() - since < SETTLING_TIME else []

    def start(self, origin: float) -> None:
        self.waiting_for, self._origin = "", origin
        self._publish()
        self.diagnose()

    def skip(self, seconds: float) -> None:
        """Move the stamps on, but not the plant."""
        self._origin += seconds

    def on_command(self, message: Any) -> None:
        if (command := as_command(self.commands.read(message), len(self.plant.commands))) is not None:
            self.command, self._commanded_step = np.array(command), self._steps

    def advance(self, reset: bool = False) -> None:
        congestion = self.simulator.settings.congestion
        if congestion is not None and (rate := float(congestion.rate(self._episode, self.simulator.state))):
            self._loss.data = rate * self.plant.dt
            self._loss_out.publish(self._loss)
        self.simulator.step(self.command)
        self.command, self._steps = None, self._steps + 1
        if reset:
            self._origin, self._episode = self.stamp + RESET_GAP * self.plant.dt, self._episode + 1
            self.simulator.reset()
        if self._steps < self._last_step:
            self._publish()
        else:
            self.finished = True
            tell_parent(finished=True)

    def _publish(self) -> None:
        state = self.simulator.measure()
        if state is not None:
            self.publish_state(state)
        readings = self.simulator.readings()
        for (source, publisher, message), reading in zip(self._sensors, readings, strict=True):
            if reading is not None:
                source.write(message, reading._replace(stamp=self._origin + reading.stamp))
                publisher.publish(message)
        self._truths.write(self._truth, self.stamp, self.simulator.state, self.simulator.clearances())
        self._truth_out.publish(self._truth)
        self._pace.published(
            state is not None, sum((each is not None) << bit for bit, each in enumerate(readings))
        )

    def publish_state(self, state: Array) -> None:
        write_time(self._state.header.stamp, self._origin + self.simulator.stamp)
        self._states.write(self._state, state)
        self._state_out.publish(self._state)

    def _on_reset(self, _: Any, response: Any) -> Any:
        if not self.waiting_for:
            self._pace.reset()
        response.success, response.message = True, "the plant is back at its initial state"
        return response


def main() -> int:
    return run_node(SimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
