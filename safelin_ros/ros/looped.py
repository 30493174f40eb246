"""A node that runs its own loop, so that a message costs one wait and one take.

rclpy's executor rebuilds a wait set of every entity, and makes a task, for each message. Here it serves only
what is in no hurry: services, parameters and `/clock`.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

from safelin_ros.ros import process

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


class Inbox:
    """A subscription whose messages wait until they are asked for."""

    def __init__(self, subscription: Any) -> None:
        self.subscription, self.handle = subscription, subscription.handle
        self._kind, self._raw = subscription.msg_type, subscription.raw

    def take(self) -> Any:
        """The oldest waiting message, or None."""
        taken = self.handle.take_message(self._kind, self._raw)
        return None if taken is None else taken[0]

    def __iter__(self) -> Iterator[Any]:
        while (message := self.take()) is not None:
            yield message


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
        self._wait_set = self._new_wait_set()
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
        self._wait_set = self._new_wait_set()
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
        wait_set, chore = self._wait_set, min(self._chores, key=lambda each: each.due + each.patience)
        wait_set.clear_entities()
        for inbox, _ in self._listeners:
            wait_set.add_subscription(inbox.handle)
        timeout = max(chore.due + chore.patience - time.monotonic(), 0.0)
        if self._listeners:
            wait_set.wait(int(1e9 * timeout))
        else:
            time.sleep(timeout)
        for index, (inbox, callback) in enumerate(self._listeners):
            if wait_set.is_ready("subscription", index) and (message := inbox.take()) is not None:
                callback(message)
        self._do_chore(time.monotonic())

    def close(self) -> None:
        """Called once when the node ends, for whatever reason, while it can still publish."""

    def _do_chore(self, now: float) -> None:
        if due := [chore for chore in self._chores if chore.due <= now]:
            chore = min(due, key=lambda each: each.due + each.patience)
            chore.due = max(chore.due + chore.period, now + chore.period / 2)
            chore.work()

    def _new_wait_set(self) -> Any:
        context: Any = self.context.handle
        return rclpy_implementation.WaitSet(max(len(self._listeners), 1), 0, 0, 0, 0, 0, context)

    def _serve(self) -> None:
        with suppress(TimeoutException):
            while True:
                task = self._server.wait_for_ready_callbacks(timeout_sec=0.0)[0]
                task()
                if (error := task.exception()) is not None:
                    raise error
