"""Writing a rosbag2 MCAP bag that is whole after every flush."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, cast

from mcap.data_stream import RecordBuilder
from mcap.records import DataEnd, Footer
from mcap.writer import MCAP0_MAGIC, Writer

from safelin_ros.errors import InputError
from safelin_ros.recording.folder import lock
from safelin_ros.recording.metadata import Channel, Notes, Part, describe, describe_topic, write_metadata
from safelin_ros.recording.outline import Outline
from safelin_ros.recording.types import message_types

FLUSHES_PER_FILE = 3600  # a file's index stays in memory until it is closed


class _WholeFile:
    """A stream whose file on disk always ends in an MCAP footer, which the next flush writes over.

    Readers refuse a file with no footer, and a killed process gets no chance to write one.
    """

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb")
        self._pending, self._written = bytearray(), 0
        records = RecordBuilder()
        DataEnd(data_section_crc=0).write(records)
        Footer(summary_start=0, summary_offset_start=0, summary_crc=0).write(records)
        self._ending = bytes(records.end()) + MCAP0_MAGIC

    def write(self, data: bytes) -> None:
        self._pending += data

    def tell(self) -> int:
        return self._written + len(self._pending)

    def flush(self) -> None:
        self._file.seek(self._written)
        self._file.write(self._pending + self._ending)
        self._file.flush()
        os.fsync(self._file.fileno())
        self._written, self._pending = self.tell(), bytearray()

    def close(self) -> None:
        """Call once the real footer is pending."""
        self._ending = b""
        with self._file:
            self.flush()


class BagWriter:
    """Makes the folder `bag`, which must be new. All up to the last `flush` outlives a crash."""

    def __init__(self, bag: Path, outline: Outline) -> None:
        try:
            bag.mkdir(parents=True)
        except OSError as error:
            raise InputError(f"cannot record into {bag}: {error.strerror}") from error
        self.bag, self._lock, self._notes = bag, lock(bag), Notes(outline=outline)
        self._topics: dict[Channel, dict[str, Any]] = {}
        self._parts: list[Part] = []
        self._time = 0
        self._start_file()
        self.flush()

    def write(self, channel: Channel, time: int, data: bytes) -> None:
        """`data` is a serialised message that arrived at `time` [ns]. Readers need times that never fall."""
        time = self._time = max(time, self._time)
        if channel not in self._channels:
            self._register(channel)
        self._writer.add_message(self._channels[channel], time, data, time)
        self._topics[channel]["message_count"] += 1
        part = self._parts[-1]
        if not part.count:
            part.start = time
        part.end, part.count = time, part.count + 1

    def write_all(self, messages: Iterable[tuple[int, Channel, bytes]]) -> None:
        for time, channel, data in messages:
            self.write(channel, time, data)

    def flush(self) -> None:
        if self._flushes >= FLUSHES_PER_FILE:
            self._end_file()
            self._start_file()
        self._flushes += 1
        self._writer.flush()
        self._describe()

    def close(self, problem: str | None = None) -> None:
        """`problem` says why the run proves nothing."""
        self._end_file()
        self._notes = self._notes.model_copy(update={"finished": True, "problem": problem})
        self._describe()
        os.close(self._lock)

    def _start_file(self) -> None:
        self._parts.append(Part(f"{self.bag.name}_{len(self._parts)}.mcap", self._time, self._time))
        self._stream = _WholeFile(self.bag / self._parts[-1].name)
        self._writer = Writer(cast(IO[bytes], self._stream))
        self._writer.start("ros2")
        self._channels: dict[Channel, int] = {}
        self._schemas: dict[str, int] = {}
        self._flushes = 0

    def _end_file(self) -> None:
        self._writer.finish()
        self._stream.close()

    def _register(self, channel: Channel) -> None:
        types = message_types()
        if channel.type not in self._schemas:
            definition = types.generate_msgdef(channel.type, ros_version=2)[0].encode()
            self._schemas[channel.type] = self._writer.register_schema(channel.type, "ros2msg", definition)
        self._channels[channel] = self._writer.register_channel(
            channel.topic, "cdr", self._schemas[channel.type], {"offered_qos_profiles": channel.qos}
        )
        self._topics.setdefault(channel, describe_topic(channel, types.hash_rihs01(channel.type)))

    def _describe(self) -> None:
        write_metadata(self.bag, describe(self._parts, list(self._topics.values()), self._notes))
