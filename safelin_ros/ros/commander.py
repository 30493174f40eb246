"""The way out to the robot, shared by the filter and its watchdog."""

import time
from collections.abc import Callable

import numpy as np
from rclpy.duration import Duration

from safelin_ros.arrays import Array
from safelin_ros.messages.command import CommandArrays, command_format
from safelin_ros.messages.fields import write_time
from safelin_ros.plants.drive import drive_of
from safelin_ros.ros.base import ScenarioNode
from safelin_ros.ros.robot_clock import RobotClock

RECEIPT_TIME = 2.0  # [s] for which a reliable subscriber that has not acknowledged it is sent more
REPEATS = 3  # of the last stop command, as the process will not be there to resend a lost one


class Commander:
    """Publishes commands. In monitor-only mode it has no publisher at all."""

    def __init__(self, node: ScenarioNode) -> None:
        settings = node.scenario.settings
        self.plant, self.clock = node.plant, RobotClock(node)
        self.format = command_format(node.plant, settings.ros.command_type)
        self._drive = drive_of(node.plant)
        self.last: Array | None = None
        self.publisher = None
        if not settings.safety.monitor_only:
            self.publisher, self._message = node.outlet(self.format.type, node.topics.command)
            if self.format.stamped:
                self._message.header.frame_id = settings.ros.base_frame

        self.setup = {
            "the command topic": self.publisher and node.resolve_topic_name(node.topics.command),
            "the command type": self.format.type,
            "the commands": list(node.plant.joints if self.format.type == CommandArrays.type else ()),
            "plant.dt": node.plant.dt,
            "plant.stop_command": self._drive.stop,
            "plant.command_limits": list(self._drive.limits),
            "plant.command_rate_limits": settings.plant.command_rate_limits,
            "ros.watchdog_timeout": settings.ros.watchdog_timeout,
        }  # in all of which a watchdog must agree with its filter

    def send(self, command: Array) -> None:
        if self.publisher is not None:
            self.format.write(self._message, command)
            if self.format.stamped:
                write_time(self._message.header.stamp, self.clock.now())
            self.publisher.publish(self._message)
            self.last = command

    def step_toward_stop(self) -> bool:
        """Send the stop command, or the next step of the ramp to it. Returns whether it has been reached."""
        stop = self.plant.stop_command
        command = stop if self.last is None else np.array(self._drive.toward_stop(self.last.tolist()))
        self.send(command)
        return bool((command == stop).all())

    def wind_down(self, after_each: Callable[[], None] = lambda: None) -> None:
        """Leave the robot stopped, before the process ends."""
        if self.last is None or self.publisher is None:
            return
        reached = 0
        while reached < REPEATS:
            if not reached and np.isfinite(self.plant.command_step).any():
                time.sleep(self.plant.dt)
            reached += self.step_toward_stop()
            after_each()
            time.sleep(0.02 if reached else 0.0)
        deadline = time.monotonic() + RECEIPT_TIME
        while not self.publisher.wait_for_all_acked(Duration(seconds=0.02)) and time.monotonic() < deadline:
            self.step_toward_stop()
