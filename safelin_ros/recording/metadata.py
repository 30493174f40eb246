"""A bag's `metadata.yaml`, with our own notes in its `custom_data`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from safelin_ros.errors import InputError
from safelin_ros.recording.outline import Outline
from safelin_ros.settings import Settings, validate
from safelin_ros.storage import atomic_write

FILE, ROOT, NOTES_KEY = "metadata.yaml", "rosbag2_bagfile_information", "safelin"
FORMAT = 1
# Version 9 writes QoS as a list, which Humble cannot read.
ROSBAG2_VERSION = 8

_NEVER = {"sec": 9223372036, "nsec": 854775807}
_LATCHED = {"history": 1, "depth": 1, "reliability": 1, "durability": 1, "liveliness": 1} | {
    "deadline": dict(_NEVER),
    "lifespan": dict(_NEVER),
    "liveliness_lease_duration": dict(_NEVER),
    "avoid_ros_namespace_conventions": False,
}


class Notes(Settings):
    """What the messages do not tell."""

    format: int = FORMAT
    outline: Outline
    finished: bool = False  # the writer closed the bag itself
    problem: str | None = None  # why the run proves nothing


class Channel(NamedTuple):
    topic: str  # fully qualified
    type: str
    latched: bool = False

    @property
    def qos(self) -> str:
        """As rosbag2 writes it, so that playback latches what was latched."""
        return yaml.safe_dump([_LATCHED]) if self.latched else ""


@dataclass
class Part:
    """One file of a bag. Times are in nanoseconds."""

    name: str
    start: int = 0
    end: int = 0
    count: int = 0


def describe(parts: Sequence[Part], topics: Sequence[Mapping[str, Any]], notes: Notes) -> dict[str, Any]:
    """The contents of the file. Each of `topics` comes from `describe_topic`."""
    whole = Part("", parts[0].start, max(part.end for part in parts), sum(part.count for part in parts))
    return {
        "version": ROSBAG2_VERSION,
        "storage_identifier": "mcap",
        **_extent(whole),
        "topics_with_message_count": list(topics),
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [part.name for part in parts],
        "files": [{"path": part.name, **_extent(part)} for part in parts],
        "custom_data": {NOTES_KEY: notes.model_dump_json()},
        "ros_distro": "",
    }


def describe_topic(channel: Channel, type_hash: str) -> dict[str, Any]:
    topic = {"name": channel.topic, "type": channel.type, "serialization_format": "cdr"}
    more = {"offered_qos_profiles": channel.qos, "type_description_hash": type_hash}
    return {"topic_metadata": topic | more, "message_count": 0}


def write_metadata(bag: Path, information: Mapping[str, Any]) -> None:
    with atomic_write(bag / FILE) as file:
        yaml.safe_dump({ROOT: information}, file, encoding="utf-8", sort_keys=False)


def read_notes(bag: Path) -> Notes | None:
    """None for a bag that something else recorded."""
    if not (bag / FILE).is_file():
        return None
    try:
        text = (_information(bag).get("custom_data") or {}).get(NOTES_KEY)
        if text is None:
            return None
        notes = json.loads(text)
        newer = notes["format"] > FORMAT
    except (OSError, yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{bag / FILE} is damaged ({error}): name the .mcap file instead") from error
    if newer:
        raise InputError(f"{bag} has format {notes['format']}, newer than {FORMAT}: upgrade safelin_ros")
    return validate(Notes, notes, f"{bag / FILE}: custom_data")


def note_problem(bag: Path, problem: str) -> None:
    """Keep `problem` with the bag, so that a later report comes to the same verdict."""
    if (notes := read_notes(bag)) is not None:
        information = _information(bag)
        information["custom_data"][NOTES_KEY] = notes.model_copy(
            update={"problem": problem}
        ).model_dump_json()
        write_metadata(bag, information)


def _information(bag: Path) -> Any:
    return yaml.safe_load((bag / FILE).read_bytes())[ROOT]


def _extent(part: Part) -> dict[str, Any]:
    return {
        "starting_time": {"nanoseconds_since_epoch": part.start},
        "duration": {"nanoseconds": part.end - part.start},
        "message_count": part.count,
    }
