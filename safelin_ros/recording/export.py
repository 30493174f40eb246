"""A simulated run as the bag that the nodes would have recorded."""

import array
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from safelin_ros.filter.decision import Event, Status
from safelin_ros.limits.shape import Shape
from safelin_ros.messages.command import command_format
from safelin_ros.messages.events import EVENT_SUFFIX, event_values
from safelin_ros.messages.fields import write_time
from safelin_ros.messages.numbers import Tick, Ticks, Truths
from safelin_ros.messages.scene import write_scene
from safelin_ros.messages.state import state_format
from safelin_ros.recording.contents import DIAGNOSTICS, STRING
from safelin_ros.recording.metadata import Channel
from safelin_ros.recording.record import Record
from safelin_ros.recording.types import message_types
from safelin_ros.recording.writer import BagWriter
from safelin_ros.scenario import Scenario

ROWS_PER_FLUSH = 10_000


def export_bag(bag: Path, scenario: Scenario, record: Record) -> None:
    """Times are the simulation's, from zero. `state` holds the true state, as no sensor reading is kept."""
    export = _Export(BagWriter(bag, record.outline), scenario)
    events, scenes = deque(record.events), deque(record.scenes)
    for row, time in enumerate(record.times.tolist()):
        export.tick(_tick(record, row))
        while events and events[0].time <= time:
            export.event(events.popleft())
        while scenes and scenes[0][0] <= time:
            export.scene(*scenes.popleft())
        if row % ROWS_PER_FLUSH == 0:
            export.writer.flush()
    export.writer.close()


def blank(kind: str) -> Any:
    """A message of type `kind`, with every field zero or empty."""
    types = message_types()
    return types.types[kind](**{name: _blank_field(*field) for name, field in types.fielddefs[kind][1]})


def serialised(message: Any) -> bytes:
    for name, value in vars(message).items():
        if isinstance(value, array.array):
            setattr(message, name, np.asarray(value))
    return bytes(message_types().serialize_cdr(message, message.__msgtype__))


def _blank_field(node: Nodetype, detail: Any) -> Any:
    if node == Nodetype.NAME:
        return blank(detail)
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    (inner, element), length = detail
    if inner == Nodetype.NAME or element[0] == "string":
        return []
    return np.zeros(length if node == Nodetype.ARRAY else 0, element[0])


def _tick(record: Record, row: int) -> Tick:
    return Tick(
        record.times.item(row),
        record.states[row],
        {name: values.item(row) for name, values in record.clearances.items()},
        record.nominal[row].tolist(),
        record.commands[row],
        Status(record.statuses[row]),
        bool(record.promised[row]),
        record.seconds.item(row),
        {name: values.item(row) for name, values in record.margins.items()},
        record.widths.item(row),
    )


class _Export:
    def __init__(self, writer: BagWriter, scenario: Scenario) -> None:
        plant, ros, barriers = scenario.plant, scenario.settings.ros, scenario.settings.barriers
        self.writer, self._topics, self._time = writer, ros.topics, 0.0
        self._ticks, self._truths = Ticks(plant, barriers), Truths(plant, barriers)
        self._nominals = command_format(plant, ros.nominal_command_type)
        self._commands = command_format(plant, ros.command_type)
        self._states = state_format(plant)
        text = blank(STRING)
        text.data = scenario.settings.model_dump_json()
        self._write("scenario", text, latched=True)

    def tick(self, tick: Tick) -> None:
        self._time = tick.time
        self._send("truth", self._truths, tick.time, tick.state, tick.clearances)
        self._send(self._topics.state, self._states, tick.state)
        if np.isfinite(tick.nominal).all():
            self._send(self._topics.nominal_command, self._nominals, np.array(tick.nominal))
        self._send(self._topics.command, self._commands, tick.command)
        self._send("safety", self._ticks, tick)

    def event(self, event: Event) -> None:
        status, pair = blank("diagnostic_msgs/msg/DiagnosticStatus"), "diagnostic_msgs/msg/KeyValue"
        status.name, status.message = f"/safety_filter{EVENT_SUFFIX}", event.text
        status.values = [message_types().types[pair](*item) for item in event_values(event).items()]
        message = blank(DIAGNOSTICS)
        message.status = [status]
        self._write("diagnostics", message)

    def scene(self, time: float, shapes: list[Shape]) -> None:
        write_scene(message := blank(Ticks.type), time, shapes)
        self._write("scene", message)

    def _send(self, topic: str, form: Any, *values: Any) -> None:
        message = blank(form.type)
        form.write(message, *values)
        self._write(topic, message)

    def _write(self, topic: str, message: Any, latched: bool = False) -> None:
        if hasattr(message, "header"):
            write_time(message.header.stamp, self._time)
        channel = Channel("/" + topic.lstrip("/"), message.__msgtype__, latched)
        self.writer.write(channel, round(1e9 * self._time), serialised(message))
