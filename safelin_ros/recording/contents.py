"""Collecting the stack's topics from a bag, compactly."""

import struct
from array import array
from collections import defaultdict
from typing import Any

import numpy as np
from rosbags.serde import SerdeError

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.limits.shape import Shape
from safelin_ros.messages.events import EVENT_SUFFIX, RUN_COMPLETE
from safelin_ros.messages.fields import read_stamp
from safelin_ros.messages.numbers import Numbers
from safelin_ros.messages.scene import MOST_SCENES, read_scene
from safelin_ros.recording.reader import BagReader
from safelin_ros.recording.types import message_types

STRING, DIAGNOSTICS = "std_msgs/msg/String", "diagnostic_msgs/msg/DiagnosticArray"
TYPES = {
    "safety": Numbers.type,
    "truth": Numbers.type,
    "scene": Numbers.type,
    "scenario": STRING,
    "diagnostics": DIAGNOSTICS,
    "events": DIAGNOSTICS,
}


class Table:
    """The messages of one topic of named numbers, a row each."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._values = array("d")

    def add(self, arrival: float, message: Any) -> None:
        self.names = self.names or message.name
        if message.name != self.names or len(message.position) != len(self.names):
            raise InputError("its names change partway, as if the stack was restarted on another scenario")
        self._values.extend((arrival, read_stamp(message)))
        self._values.frombytes(message.position.astype(float).tobytes())

    @property
    def rows(self) -> Array:
        """Arrival [s], stamp [s], then the named values."""
        return np.array(self._values).reshape(-1, 2 + len(self.names))

    def under(self, prefix: str) -> list[str]:
        return [name.removeprefix(f"{prefix}/") for name in self.names if name.startswith(f"{prefix}/")]


class Scenes:
    """Evenly spread over a run of any length, up to its last: each one's arrival, stamp and shapes."""

    def __init__(self) -> None:
        self.kept: list[tuple[float, float, list[Shape]]] = []
        self._count, self._spacing = 0, 1

    def add(self, arrival: float, message: Any) -> None:
        if (self._count - 1) % self._spacing:
            self.kept.pop()
        elif len(self.kept) > MOST_SCENES:
            self.kept, self._spacing = self.kept[::2], 2 * self._spacing
        self._count += 1
        self.kept.append((arrival, read_stamp(message), read_scene(message)))


class Contents:
    """By fully qualified topic. Other topics, such as a camera's, are not decoded."""

    def __init__(self, reader: BagReader) -> None:
        self.tables: dict[str, Table] = defaultdict(Table)
        self.documents: dict[str, str] = {}
        self.events: dict[str, list[tuple[float, Any]]] = defaultdict(list)  # arrivals and DiagnosticArrays
        self.endings: list[bytes] = []  # serialised ones that say that a run is complete
        self.scenes: dict[str, Scenes] = defaultdict(Scenes)
        for topic, kind, time, data in reader.messages(_wanted):
            try:
                self._add(topic, kind, 1e-9 * time, bytes(data))
            except (InputError, SerdeError, struct.error, ValueError) as error:
                raise InputError(f"cannot read {topic} in {reader.bag}: {error}") from error

    def _add(self, topic: str, kind: str, arrival: float, data: bytes) -> None:
        if kind == DIAGNOSTICS and EVENT_SUFFIX.encode() not in data:
            if RUN_COMPLETE.encode() in data:
                self.endings.append(data)
            return
        message: Any = message_types().deserialize_cdr(data, kind)
        if kind == DIAGNOSTICS:
            self.events[topic].append((arrival, message))
        elif kind == STRING:
            self.documents[topic] = message.data
        elif topic.endswith("/scene"):
            self.scenes[topic].add(arrival, message)
        else:
            self.tables[topic].add(arrival, message)


def ends_run(diagnostics: bytes, namespace: str) -> bool:
    """Whether a serialised DiagnosticArray says that the simulator in `namespace` has run its course."""
    if RUN_COMPLETE.encode() not in diagnostics:
        return False
    message: Any = message_types().deserialize_cdr(diagnostics, DIAGNOSTICS)
    return any(
        (each.name, each.message) == (f"{namespace}/plant_simulator", RUN_COMPLETE) for each in message.status
    )


def _wanted(topic: str, kind: str) -> bool:
    return TYPES.get(topic.rpartition("/")[2]) == kind
