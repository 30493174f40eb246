"""Keeping a node off Fast DDS's shared memory.

A process frozen in the middle of a publish keeps the lock on a shared-memory port. The robot and the
watchdog would then wait a second or more for it, just when the stop command is needed.
"""

import os
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.utilities import get_rmw_implementation_identifier

LARGEST_FILE = 100_000  # [bytes]; a segment of shared memory has half a megabyte
LOG_TIME = 0.05  # [s] for Fast DDS's logging thread
EXPECTED = (b"RTPS_TRANSPORT_SHM", b"RTPS_MSG_OUT", b"SHM Transport")


@contextmanager
def udp_only() -> Iterator[None]:
    """For the process's first node. A user's own choice of transports stands."""
    chosen = "FASTDDS_BUILTIN_TRANSPORTS" in os.environ
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    local = (
        os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
        or os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    )
    if chosen or not local or "fastrtps" not in get_rmw_implementation_identifier():
        yield
        return
    # Held to localhost, ROS adds shared memory whatever it is told. Fast DDS goes on without it if it cannot
    # make its segment, so for this moment no file may be that large.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with _without_expected_errors():
        resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def _without_expected_errors() -> Iterator[None]:
    """All else that is printed meanwhile comes out afterwards."""
    kept = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with tempfile.TemporaryFile() as printed:
        for descriptor in kept:
            os.dup2(printed.fileno(), descriptor)
        try:
            yield
        finally:
            time.sleep(LOG_TIME)
            for descriptor, original in kept.items():
                os.dup2(original, descriptor)
                os.close(original)
            printed.seek(0)
            os.write(2, b"".join(line for line in printed if not any(text in line for text in EXPECTED)))
