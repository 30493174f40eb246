"""When the simulator steps: in real time, or in lockstep with the filter."""

from __future__ import annotations

import math
import time
from typing import TYPE_CHECKING, Any

from rosgraph_msgs.msg import Clock

from safelin_ros.messages.fields import read_stamp, write_time
from safelin_ros.messages.numbers import STEP, STEP_DONE
from safelin_ros.ros import qos

if TYPE_CHECKING:
    from safelin_ros.ros.nodes.plant_simulator import SimulatorNode

LOCKSTEP_START = 1.0  # [s]; a stamp of zero means that there is none
LONGEST_BACKLOG = 0.1  # [s] behind the wall clock that is made up for
LONGEST_SLIP = 0.3  # [s]; after a longer stall, stamps that carried on would seem to arrive late
SHORTEST_STEP = 0.75  # of dt, while catching up: a burst of steps would go without commands


class RealTime:
    """A step each `dt`, under the newest command. It makes up for a hold-up, and slips after a stall."""

    def __init__(self, node: SimulatorNode) -> None:
        self.node = node
        self._commands = node.inbox(node.commands.type, node.command_topic, qos.NEWEST)
        self._stepping = node.every(node.plant.dt, self._on_time)
        self._due = self._on_schedule = math.inf

    def published(self, state: bool, scans: int) -> None:
        self._due = self._stepping.due

    def reset(self) -> None:
        self._stepping.due = self._on_schedule = time.monotonic() + self.node.plant.dt
        self.node.advance(reset=True)

    def _on_time(self) -> None:
        node = self.node
        for message in self._commands:
            node.on_command(message)
        if not node.waiting_for:
            now, dt = time.monotonic(), node.plant.dt
            node.late += now > self._due + dt / 2
            if (stall := now - self._on_schedule - dt) > LONGEST_SLIP:
                node.skip(stall)
            self._on_schedule = max(self._on_schedule + dt, now - LONGEST_BACKLOG)
            self._stepping.due = max(self._on_schedule, now + SHORTEST_STEP * dt)
            node.advance()
        elif missing := node.missing_peers():
            node.waiting_for = ", ".join(missing)
        elif node.command is None and "safety_filter" not in node.options["peers"]:
            node.waiting_for = "the first command"
            node.publish_state(node.simulator.state)
        else:
            self._on_schedule = self._stepping.due
            node.start(time.time())


class Lockstep:
    """Publishes `/clock`, and steps once the filter says that it has its ball and has sent its command."""

    def __init__(self, node: SimulatorNode) -> None:
        self.node = node
        self._clock_out, self._clock = node.outlet(Clock, "/clock")
        self._step_out, self._step = node.outlet(STEP.type, "step")
        self._resetting = False
        self._needs_command: bool | None = None  # None until the filter has answered
        node.listen(node.commands.type, node.command_topic, qos.RELIABLE, self._on_command)
        node.listen(STEP_DONE.type, "step_done", qos.RELIABLE, self._on_done)
        node.every(0.05, self._start_when_ready)

    def published(self, state: bool, scans: int) -> None:
        write_time(self._clock.clock, self.node.stamp)
        self._clock_out.publish(self._clock)
        STEP.fill(self._step, self.node.stamp, [state, scans, self._resetting])
        self._step_out.publish(self._step)
        self._resetting = False

    def reset(self) -> None:
        """At the next step, since the filter may be in the middle of this one."""
        self._resetting = True

    def _start_when_ready(self) -> None:
        node = self.node
        if node.waiting_for:
            missing = node.missing_peers() or ([] if node.subscribers("step") else ["safety_filter"])
            node.waiting_for = ", ".join(missing)
            if not missing:
                node.start(LOCKSTEP_START)

    def _on_command(self, message: Any) -> None:
        self.node.on_command(message)
        self._advance_if_answered()

    def _on_done(self, message: Any) -> None:
        if read_stamp(message) == read_stamp(self._step):
            self._needs_command = bool(STEP_DONE.values(message)[0])
            self._advance_if_answered()

    def _advance_if_answered(self) -> None:
        if self._needs_command is False or (self._needs_command and self.node.command is not None):
            self._needs_command = None
            self.node.advance(self._resetting)
