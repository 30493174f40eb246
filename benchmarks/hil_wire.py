"""Two network namespaces joined by a wire that delays, loses and cuts. Needs root and iproute2.

The wire copies Ethernet frames between two TAP devices, so it works on kernels that lack `netem`.
"""

import ctypes
import fcntl
import os
import random
import select
import struct
import subprocess
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

TUNSETIFF, IFF_TAP, IFF_NO_PI, CLONE_NEWNET = 0x400454CA, 0x0002, 0x1000, 0x40000000


class Wire:
    """`delay` [s] and `loss` apply to each direction, and may be changed at any time."""

    def __init__(self, ends, seed):
        self.delay = self.loss = 0.0
        self.open = True
        self._other, self._random = dict(zip(ends, ends[::-1], strict=True)), random.Random(seed)

    def carry(self):
        on_the_way = deque()
        while self.open:
            wait = max(on_the_way[0][0] - time.monotonic(), 0.0) if on_the_way else 0.1
            for end in select.select(list(self._other), [], [], wait)[0]:
                frame = os.read(end, 65536)
                if self._random.random() >= self.loss:
                    on_the_way.append((time.monotonic() + self.delay, self._other[end], frame))
            while on_the_way and on_the_way[0][0] <= time.monotonic():
                with suppress(BlockingIOError):
                    os.write(*on_the_way.popleft()[1:])


@contextmanager
def joined_namespaces(seed=0):
    """The names of two new namespaces that reach only each other, and the wire between them."""
    names, ends = [f"safelin-{os.getpid()}-{side}" for side in "ab"], []
    with ExitStack() as undo:
        for number, name in enumerate(names, 1):
            _ip("netns", "add", name)
            undo.callback(_ip, "netns", "delete", name)
            with ThreadPoolExecutor(1) as thread:  # a thread of its own, as it stays in the namespace
                ends.append(thread.submit(_open_tap, name).result())
            undo.callback(os.close, ends[-1])
            _ip("-n", name, "address", "add", f"192.0.2.{number}/24", "dev", "wire")
            for device in ("lo", "wire"):
                _ip("-n", name, "link", "set", device, "up")
        wire = Wire(ends, seed)
        carrier = threading.Thread(target=wire.carry)
        carrier.start()
        undo.callback(carrier.join)
        undo.callback(setattr, wire, "open", False)
        yield names, wire


def _open_tap(namespace):
    with open(f"/run/netns/{namespace}") as handle:
        if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace}")
    tap = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", b"wire", IFF_TAP | IFF_NO_PI))
    return tap


def _ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)
