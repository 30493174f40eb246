"""Starting a stack's nodes as processes, hearing from them, and ending them."""

import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

LINE_VARIABLE = "SAFELIN_PARENT_FD"
GRACE = 15.0  # [s] that a node gets to end, before it is killed
# The simulator goes first, or the plant would fall under the filter's last command and count as a violation.
ENDING_ORDER = (
    ("plant_simulator", "safety_filter", "policy", "watchdog"),
    ("dynamics_estimator", "cloud_reader", "recorder"),
)


class Processes:
    """Each node holds one end of a socket. It sends its news there, and ends when our end closes.

    So the nodes end even if this process is killed.
    """

    def __init__(self) -> None:
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self.news: dict[str, dict[str, Any]] = {}  # the latest from each node
        self._commands: dict[str, tuple[Sequence[str], Mapping[str, str]]] = {}
        self._unread: dict[str, bytes] = {}
        self._lines = selectors.DefaultSelector()

    def start(self, name: str, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self._commands[name] = arguments, environment
        ours, theirs = socket.socketpair()
        with theirs:
            self.running[name] = subprocess.Popen(
                [sys.executable, "-m", f"safelin_ros.ros.nodes.{name}", *arguments],
                env={**environment, LINE_VARIABLE: str(theirs.fileno())},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # our standard output is for the result
                start_new_session=True,  # Ctrl-C reaches only us, so that the nodes end in order
            )
        self.news[name], self._unread[name] = {}, b""
        self._lines.register(ours, selectors.EVENT_READ, name)

    def restart(self, name: str) -> None:
        self.start(name, *self._commands[name])

    def listen(self, seconds: float) -> None:
        """Take in news, waiting up to `seconds` for some."""
        for key, _ in self._lines.select(seconds):
            if data := os.read(key.fd, 1 << 20):
                *lines, self._unread[key.data] = (self._unread[key.data] + data).split(b"\n")
                for line in lines:
                    with suppress(ValueError):  # a node cuts a line short sooner than wait for us
                        self.news[key.data] |= json.loads(line)
            else:
                self._close(key)

    def ended(self) -> dict[str, int]:
        """The exit code of each node that has ended."""
        codes = {name: process.poll() for name, process in self.running.items()}
        return {name: code for name, code in codes.items() if code is not None}

    def obituary(self, name: str) -> str:
        self.listen(0.0)
        code, error = self.running[name].returncode, self.news[name].get("error")
        how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"ended with exit code {code}"
        return f"{name} {how}" + (f": {error}" if error else "")

    def end(self) -> list[str]:
        """End every node. Returns the names of those that had to be killed."""
        killed = [name for names in ENDING_ORDER for name in self._end(names)]
        self.listen(0.0)
        for key in list(self._lines.get_map().values()):
            self._close(key)
        return killed

    def _end(self, names: Iterable[str]) -> list[str]:
        processes = {name: self.running[name] for name in names if name in self.running}
        for process in processes.values():
            process.terminate()
            process.send_signal(signal.SIGCONT)
        deadline, killed = time.monotonic() + GRACE, []
        for name, process in processes.items():
            try:
                process.wait(max(deadline - time.monotonic(), 0.0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                killed.append(name)
        return killed

    def _close(self, key: selectors.SelectorKey) -> None:
        self._lines.unregister(key.fileobj)
        assert isinstance(key.fileobj, socket.socket)
        key.fileobj.close()
