"""A ROS 1 bag, or a ROS 2 bag in MCAP or sqlite3, as a log."""

from array import array
from collections.abc import Container, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag1
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.estimation.pairing import is_regular
from safelin_ros.limits.sensed import Sensed
from safelin_ros.messages.command import command_format
from safelin_ros.messages.fields import read_stamp
from safelin_ros.messages.frames import TRANSFORMS, StaticFrames
from safelin_ros.messages.scan import CLOUD_TYPE, RANGE_TYPE, SCAN_TYPE, sources
from safelin_ros.messages.state import state_format
from safelin_ros.plants import Plant
from safelin_ros.recording.logs.log import Log, LoggedScan, steady, usable
from safelin_ros.recording.reader import BagReader, Raw, Wanted, locate_bag
from safelin_ros.recording.types import message_types
from safelin_ros.scenario.ros import RosSettings, Topics

OWN_TOPICS = ("safety", "estimate", "truth", "transition", "ball", "scene")  # of the same types as others
RANGE_SIZE = 37  # bytes at the least, without its frame's name
RACE = 0.05  # of the time between states: a recorder may get the answer this long before the state itself


def read_bag(path: Path, plant: Plant, ros: RosSettings, role: str = "command") -> Log:
    path = path if _is_ros1(path) else locate_bag(path)
    listed, topics = _topics(path), ros.topics
    command_types = {command_format(plant, kind).type for kind in ("Twist", "TwistStamped")}
    state = _choose(listed, "state", topics, {state_format(plant).type})
    command = _choose(listed, role, topics, command_types)
    states, commands = _series(path, plant, state, command, command_types)
    if not len(states) or not np.isfinite(states).all(axis=1).any():
        names = ", ".join(state_format(plant).names)
        if len(states) and np.isfinite(states[:, 2:]).sum(axis=1).max() == len(state_format(plant).names):
            raise InputError(f"the messages on {state} have positions, but their velocities are empty or NaN")
        raise InputError(f"no message on {state} has all of {names}, with velocities: see plant.joints")
    if not len(commands):
        raise InputError(f"no message on {command} has one value for each of {', '.join(plant.commands)}")
    arrivals, stamps = states[:, 0], states[:, 1]
    times = steady(stamps if np.ptp(stamps) > 0 else arrivals)
    stamps = stamps if np.ptp(stamps) > 0 else np.full(len(times), np.nan)
    scans = partial(_scans, path, listed, ros, state, np.array([arrivals, times, stamps]))
    kept, rows = usable(times, np.column_stack([arrivals, states[:, 2:]]))
    return Log(
        path.name,
        f"{state}, {command}",
        kept,
        rows[:, 1:].copy(),
        *usable(_on_state_clock(commands[:, 0], arrivals, times), commands[:, 1:], keep_last=True),
        scans
        if any(kind in (SCAN_TYPE, CLOUD_TYPE, RANGE_TYPE) or "/survey/" in topic for topic, kind in listed)
        else None,
        rows[:, 0],
    )


def _is_ros1(path: Path) -> bool:
    return path.suffix == ".bag" and path.is_file()


def _messages(path: Path, wanted: Wanted) -> Iterator[Raw]:
    if not _is_ros1(path):
        yield from BagReader(path).messages(wanted)
        return
    try:
        with rosbag1.Reader(path) as reader:
            if chosen := [each for each in reader.connections if wanted(each.topic, each.msgtype)]:
                for each, time, raw in reader.messages(chosen):
                    yield each.topic, each.msgtype, time, raw
    except Exception as error:  # each compression has errors of its own
        raise InputError(f"cannot be read ({error}). If it was cut short, run `rosbag reindex`") from error


def _topics(path: Path) -> set[tuple[str, str]]:
    """Each topic with its type. No message is decoded."""
    listed = set()

    def note(topic: str, kind: str) -> bool:
        listed.add((topic, kind))
        return False

    next(_messages(path, note), None)
    return listed


def _choose(listed: set[tuple[str, str]], role: str, topics: Topics, types: set[str], key: str = "") -> str:
    """The scenario's topic, in any one namespace; or else the only topic that could be it."""

    def named(name: str) -> set[str]:
        return {topic for topic in fitting if f"/{topic}".endswith("/" + name.strip("/"))}

    fitting, name = {topic for topic, kind in listed if kind in types}, getattr(topics, role)
    others = fitting.difference(*map(named, (topics.nominal_command, *OWN_TOPICS)))
    found = {topic for topic in fitting if topic.strip("/") == name.strip("/")} or named(name) or others
    if len(found) != 1:
        kinds = " or ".join(sorted(kind.rpartition("/")[2] for kind in types))
        raise InputError(
            f"has no single topic '{name}' for the {role}. Its {kinds} topics: "
            f"{', '.join(sorted(fitting)) or 'none'}. Name one with --set {key or f'ros.topics.{role}'}=TOPIC"
        )
    return found.pop()


def _decoded(path: Path, wanted: Container[tuple[str, str]]) -> Iterator[tuple[str, str, float, Any]]:
    """The topic, the type, the time of arrival [s] and the contents of each wanted message."""
    ros1 = _is_ros1(path)
    store = get_typestore(Stores.ROS1_NOETIC) if ros1 else message_types()
    if ros1:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TRANSFORMS))
    decode = store.deserialize_ros1 if ros1 else store.deserialize_cdr
    for topic, kind, nanoseconds, raw in _messages(path, lambda *each: each in wanted):
        if kind == RANGE_TYPE and not ros1 and len(raw) - int.from_bytes(raw[12:16], "little") < RANGE_SIZE:
            raw = bytes(raw) + bytes(4)  # Humble's has no `variance`
        try:
            message = decode(raw, kind)
        except Exception as error:  # the decoder is generated code, and checks little
            raise InputError(f"a message on {topic} is damaged ({error})") from error
        yield topic, kind, nanoseconds * 1e-9, message


def _series(path: Path, plant: Plant, state: str, command: str, types: set[str]) -> tuple[Array, Array]:
    """Rows of `[arrival, stamp, *state]`, and of `[arrival, *command]`."""
    state_form, command_form = state_format(plant), command_format(plant)
    states, commands = array("d"), array("d")
    for _, kind, arrival, message in _decoded(
        path, {(state, state_form.type), *((command, each) for each in types)}
    ):
        if kind != state_form.type:
            if len(values := command_form.read(message)) == len(plant.commands):
                commands.extend((arrival, *values))
        elif state_form.concerns(message):
            states.extend((arrival, read_stamp(message), *state_form.read(message).tolist()))
    return np.reshape(states, (-1, 2 + len(plant.states))), np.reshape(
        commands, (-1, 1 + len(plant.commands))
    )


def _scans(
    path: Path,
    listed: set[tuple[str, str]],
    ros: RosSettings,
    state: str,
    clocks: Array,
    barriers: list[Sensed],
) -> Iterator[LoggedScan]:
    """`clocks` has three rows: each state's arrival, its time in the log, and its stamp or NaN."""
    frames, (arrivals, times, stamps) = StaticFrames(), clocks
    for *_, message in _decoded(path, {each for each in listed if each[0].endswith("tf_static")}):
        frames.add(message.transforms)
    odometry = next(_decoded(path, {each for each in listed if each[0] == state}))[-1]
    base, chosen = odometry.child_frame_id or ros.base_frame, {}
    for source in sources(barriers, surveyed=not any(kind == CLOUD_TYPE for _, kind in listed)):
        topics = ros.topics.model_copy(update={"scan": source.topic})
        key = "ros.topics.scan" if source.topic == ros.topics.scan else f"barriers.{source.names[0]}.topic"
        topic = _choose(listed, "scan", topics, {source.type}, key)
        if (topic, source.type) in chosen:
            raise InputError(f"has one topic, {topic}, for several sensors: give each barrier its `topic`")
        chosen[topic, source.type] = source
    for topic, kind, arrival, message in _decoded(path, chosen):
        reading, now = chosen[topic, kind].read(message), float(np.interp(arrival, arrivals, times))
        last = max(int(arrivals.searchsorted(arrival, "right")) - 1, 0)
        stamp = times[last] + (reading.stamp or np.nan) - stamps[last]
        reading = reading._replace(stamp=now if np.isnan(stamp) else float(stamp))
        yield LoggedScan(now, reading, frames.mount(base, message.header.frame_id), chosen[topic, kind].names)


def _on_state_clock(sent: Array, arrivals: Array, times: Array) -> Array:
    """When each command was sent, by the states' stamps. Only the recorder's clock has seen both.

    A command that is the answer to a state counts as applied at that state, as the filter counts it.
    """
    period = np.median(np.diff(arrivals)) if len(arrivals) > 1 else 0.0
    before = np.maximum(np.searchsorted(arrivals, sent + RACE * period, side="right") - 1, 0)
    answers = len(sent) > 1 and (np.diff(before) > 0).mean() > 0.9
    prompt = answers and np.median(sent - arrivals[before]) < 0.25 * period
    in_step = answers and is_regular(np.diff(before), 1).mean() > 0.8
    return times[before] if prompt or in_step else np.interp(sent, arrivals, times)
