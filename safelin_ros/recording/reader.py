"""The messages of a bag, whether it was closed or cut short."""

from collections.abc import Callable, Iterator
from pathlib import Path

from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC
from rosbags.rosbag2 import Reader, ReaderError

from safelin_ros.errors import InputError
from safelin_ros.recording.folder import BAG

Wanted = Callable[[str, str], bool]  # of a topic and its type
Raw = tuple[str, str, int, bytes]  # topic, type, time of arrival [ns], serialised message


def locate_bag(path: Path) -> Path:
    """The bag at `path`: a rosbag2 folder, one of its files, or the `--out` folder that holds it."""
    if (path / BAG).is_dir():
        return path / BAG
    if (
        path.is_file()
        and (path.name == "metadata.yaml" or path.suffix == ".zstd")
        and (path.parent / "metadata.yaml").is_file()
    ):
        return path.parent
    if not path.exists():
        raise InputError(f"there is no {path}")
    files = [path] if path.is_file() else list(path.iterdir())
    if not any(file.suffix in (".mcap", ".db3") or file.name == "metadata.yaml" for file in files):
        if packed := [file for file in files if file.suffix == ".zstd"]:
            raise InputError(
                f"{packed[0]} is compressed, and its metadata.yaml is missing: run `zstd -d` on it"
            )
        raise InputError(
            f"{path} is no ROS 2 bag: name a --out folder, a bag's folder, or a .mcap or .db3 file"
        )
    return path


class BagReader:
    """`cut_short` says, once the messages have been read, whether the bag lacked its ending."""

    def __init__(self, bag: Path) -> None:
        self.bag, self.cut_short = bag, False

    def messages(self, wanted: Wanted) -> Iterator[Raw]:
        try:
            yield from self._messages(wanted)
        except Exception as error:  # damage surfaces as whatever the storage or its codec raises
            raise InputError(f"cannot read {self.bag}: {error or type(error).__name__}") from error

    def _messages(self, wanted: Wanted) -> Iterator[Raw]:
        try:
            reader = Reader(self.bag)
            reader.open()
        except (ReaderError, FileNotFoundError) as error:
            files = [self.bag] if self.bag.suffix == ".mcap" else list(self.bag.glob("*.mcap"))
            if not files:
                raise InputError(f"{error} If it was cut short, run `ros2 bag reindex` on it") from error
            self.cut_short = True
            for file in sorted(files, key=lambda file: (len(file.name), file.name)):
                yield from _salvage(file, wanted)
            return
        try:
            if chosen := [each for each in reader.connections if wanted(each.topic, each.msgtype)]:
                for each, time, data in reader.messages(chosen):
                    yield each.topic, each.msgtype, time, data
        finally:
            reader.close()


def _salvage(path: Path, wanted: Wanted) -> Iterator[Raw]:
    """Every whole chunk from the start of a file that breaks off."""
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        if not MCAP0_MAGIC.startswith(file.read(len(MCAP0_MAGIC))):
            raise InputError(f"{path.name} is not an MCAP file")
        file.seek(0)
        try:
            for record in StreamReader(file, record_size_limit=path.stat().st_size).records:
                if isinstance(record, Schema):
                    types[record.id] = record.name
                elif isinstance(record, Channel) and wanted(record.topic, types.get(record.schema_id, "")):
                    channels[record.id] = record.topic, types[record.schema_id]
                elif isinstance(record, Message) and record.channel_id in channels:
                    yield *channels[record.channel_id], record.log_time, record.data
        except Exception:  # the break; what it raises depends on the record and codec that it falls in
            return
