"""A node that runs its own loop, so that a message costs one wait and one take.

rclpy's executor serves only what is in no hurry: services, parameters and `/clock`.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node
from rclpy.qos import QoSProfile

from safelin_ros.ros import process
from safelin_ros.ros.waiting import Inbox, WaitSet

SERVICE_PERIOD = 0.05  # [s]


def message_class(name: str) -> Any:
    """The class for a name such as `sensor_msgs/msg/JointState`."""
    package, _, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


class _NotForExecutor(CallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False

    def beginning_execution(self, entity: Any) -> bool:
        return False

    def ending_execution(self, entity: Any) -> None:
        pass


@dataclass
class Chore:
    """Work that recurs on the steady clock. Its owner may move `due`."""

    period: float
    work: Callable[[], None]
    patience: float  # how long past `due` it may wait, in order to run just after a message
    due: float


class LoopedNode(Node):
    """Use `listen`, `inbox` and `every` in place of `create_subscription` and `create_timer`."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.finished = False  # set it to end `run`
        self._own_group = _NotForExecutor()
        self._listeners: list[tuple[Inbox, Callable[[Any], None]]] = []
        self._chores: list[Chore] = []
        self._wait_set: WaitSet | None = None
        self._server = SingleThreadedExecutor()
        self._server.add_node(self)
        self.serving = self.every(SERVICE_PERIOD, self._serve, SERVICE_PERIOD)

    def inbox(self, kind: Any, topic: str, quality: QoSProfile, raw: bool = False) -> Inbox:
        """A subscription that wakes nothing. `kind` is a message class or its name."""
        kind = message_class(kind) if isinstance(kind, str) else kind
        return Inbox(
            self.create_subscription(
                kind, topic, lambda _: None, quality, callback_group=self._own_group, raw=raw
            )
        )

    def listen(
        self, kind: Any, topic: str, quality: QoSProfile, callback: Callable[[Any], None], raw: bool = False
    ) -> Inbox:
        """Call `callback` as each message arrives. Earlier listeners are served first."""
        inbox = self.inbox(kind, topic, quality, raw)
        self._listeners.append((inbox, callback))
        self._wait_set = WaitSet(self.context, [each for each, _ in self._listeners])
        return inbox

    def every(self, period: float, work: Callable[[], None], patience: float = 0.0) -> Chore:
        """Call `work` each `period` seconds. A late call is not made up for."""
        self._chores.append(Chore(period, work, patience, time.monotonic() + period))
        return self._chores[-1]

    def run(self) -> None:
        while not (self.finished or process.ending()):
            self.turn()

    def run_until(self, condition: Callable[[], Any]) -> None:
        """For waiting during start-up. Raises `Ended` if the process is told to end first."""
        while not condition():
            if process.ending():
                raise process.Ended
            self.turn()

    def turn(self) -> None:
        """Wait for a message or a chore, and handle it. One chore at most, so messages never wait long."""
        chore = min(self._chores, key=lambda each: each.due + each.patience)
        timeout = max(chore.due + chore.patience - time.monotonic(), 0.0)
        if self._wait_set is None:
            time.sleep(timeout)
        for index in self._wait_set.wait(timeout) if self._wait_set else ():
            inbox, callback = self._listeners[index]
            if (message := inbox.take()) is not None:
                callback(message)
        self._do_chore(time.monotonic())

    def close(self) -> None:
        """Called once when the node ends, for whatever reason, while it can still publish."""

    def _do_chore(self, now: float) -> None:
        if due := [chore for chore in self._chores if chore.due <= now]:
            chore = min(due, key=lambda each: each.due + each.patience)
            chore.due = max(chore.due + chore.period, now + chore.period / 2)
            chore.work()

    def _serve(self) -> None:
        with suppress(TimeoutException):
            while True:
                task = self._server.wait_for_ready_callbacks(timeout_sec=0.0)[0]
                task()
                if (error := task.exception()) is not None:
                    raise error
