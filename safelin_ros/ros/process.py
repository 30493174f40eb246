"""A node as a process: its signals, its exit code, and its line to `safelin up`."""

import faulthandler
import gc
import json
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import rclpy
from rclpy.signals import SignalHandlerOptions

from safelin_ros.errors import InputError, SafelinError
from safelin_ros.runs.launch_arguments import LAUNCHER_VARIABLE
from safelin_ros.runs.stack_processes import LINE_VARIABLE

TEARDOWN_TIME = 8.0  # [s]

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


def run_node(build: Callable[[], Any]) -> int:
    """Run the `LoopedNode` that `build` makes. Its `close` is called after a signal or an exception too."""
    # rclpy's own handlers shut the context down, after which no stop command could be published.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: _signals.append(number))
    if (line := _line()) is not None:
        threading.Thread(target=_end_with_parent, args=[line], daemon=True).start()
    elif launcher := os.environ.pop(LAUNCHER_VARIABLE, None):
        threading.Thread(target=_end_with_launcher, args=[int(launcher)], daemon=True).start()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = build()
        gc.freeze()  # or each full collection walks all that was imported, for longer than a tick
        try:
            node.run()
        finally:
            node.close()
            # All is saved and stopped by now, so a middleware that hangs must not hold up the end.
            faulthandler.dump_traceback_later(TEARDOWN_TIME, exit=True)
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
    _end_as_orphan()


def _end_with_launcher(launcher: int) -> None:
    """On SIGTERM, `ros2 launch` leaves at once without ending its processes."""
    parent = os.getppid()
    with suppress(ProcessLookupError):
        while os.getppid() == parent:
            os.kill(launcher, 0)  # which only asks whether it is there; a debugger may stand between us
            time.sleep(0.1)
    _end_as_orphan()


def _end_as_orphan() -> None:
    _orphaned.set()
    _signals.append(signal.SIGHUP)
