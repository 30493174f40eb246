"""Taking messages without an executor. This is the only use of rclpy's private interface.

The executor rebuilds a wait set of every entity, and makes a task, for each message. docs/performance.md
has what that costs.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation


class Inbox:
    """A subscription whose messages wait until they are asked for."""

    def __init__(self, subscription: Any) -> None:
        self._subscription, self._handle = subscription, subscription.handle
        self._kind, self._raw = subscription.msg_type, subscription.raw

    def take(self) -> Any:
        """The oldest waiting message, or None."""
        taken = self._handle.take_message(self._kind, self._raw)
        return None if taken is None else taken[0]

    def __iter__(self) -> Iterator[Any]:
        while (message := self.take()) is not None:
            yield message

    def with_arrivals(self) -> Iterator[tuple[int, Any]]:
        """Each waiting message, after when it arrived [ns]; zero where the middleware does not say."""
        while (taken := self._handle.take_message(self._kind, self._raw)) is not None:
            yield taken[1]["received_timestamp"], taken[0]


class WaitSet:
    def __init__(self, context: Any, inboxes: Sequence[Inbox]) -> None:
        self._handles = [inbox._handle for inbox in inboxes]
        self._set = rclpy_implementation.WaitSet(len(inboxes), 0, 0, 0, 0, 0, context.handle)

    def wait(self, seconds: float) -> list[int]:
        """The indices of the inboxes that hold a message, as soon as one does."""
        self._set.clear_entities()
        for handle in self._handles:
            self._set.add_subscription(handle)
        self._set.wait(int(1e9 * seconds))
        return [index for index in range(len(self._handles)) if self._set.is_ready("subscription", index)]
