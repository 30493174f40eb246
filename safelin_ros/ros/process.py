"""A node as a process: its signals, its exit code, and its line to `safelin up`."""

import gc
import json
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import rclpy
from rclpy.signals import SignalHandlerOptions

from safelin_ros.errors import InputError, SafelinError
from safelin_ros.runs.stack_processes import LINE_VARIABLE

_signals: list[int] = []
_orphaned = threading.Event()


class Ended(SafelinError):
    """The process was told to end while its node was still starting."""


def ending() -> bool:
    return bool(_signals)


def orphaned() -> bool:
    """Whether the launcher went without ending us, and so without judging the run."""
    return _orphaned.is_set()


def tell_parent(**news: Any) -> None:
    """Send `news` to `safelin up`, if that started us. It never blocks."""
    if (line := _line()) is not None:
        with suppress(OSError):
            line.send(json.dumps(news).encode() + b"\n", socket.MSG_DONTWAIT)


def avoid_shared_memory() -> None:
    """Use UDP. Fast DDS ignores this where discovery is held to localhost.

    A process frozen in the middle of a publish keeps the lock on a shared-memory port. The robot and the
    watchdog would then wait a second or more for it, just when the stop command is needed.
    """
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")


def run_node(build: Callable[[], Any]) -> int:
    """Run the `LoopedNode` that `build` makes. Its `close` is called after a signal or an exception too."""
    # rclpy's own handlers shut the context down, after which no stop command could be published.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: _signals.append(number))
    if (line := _line()) is not None:
        threading.Thread(target=_end_with_parent, args=[line], daemon=True).start()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = build()
        gc.freeze()  # or each full collection walks all that was imported, for longer than a tick
        try:
            node.run()
        finally:
            node.close()
            node.destroy_node()
    except Ended:
        pass
    except InputError as error:
        tell_parent(error=str(error))
        if line is None:
            print(f"safelin: {error}", file=sys.stderr)
        return 2
    except Exception as error:
        tell_parent(error=f"{type(error).__name__}: {error}")
        raise
    finally:
        rclpy.try_shutdown()
    return 0


@cache
def _line() -> socket.socket | None:
    descriptor = os.environ.pop(LINE_VARIABLE, None)
    return None if descriptor is None else socket.socket(fileno=int(descriptor))


def _end_with_parent(line: socket.socket) -> None:
    """The parent never writes, so this returns only when the parent is gone, however it went."""
    with suppress(OSError):
        line.recv(1)
    _orphaned.set()
    _signals.append(signal.SIGHUP)
