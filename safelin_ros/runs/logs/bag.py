"""A ROS 1 bag, or a ROS 2 bag in MCAP or sqlite3, as a log."""

from array import array
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.learning.pairing import is_regular
from safelin_ros.messages.command import command_format
from safelin_ros.messages.fields import read_stamp
from safelin_ros.messages.state import state_format
from safelin_ros.plants import Plant
from safelin_ros.runs.logs.log import MAX_ROWS, Log, steady, usable
from safelin_ros.scenario.ros import Topics

OWN_TOPICS = ("safety", "estimate", "truth", "transition", "ball")  # they share types with state and command
RACE = 0.05  # of the time between states: a recorder may get the answer this long before the state itself


def read_bag(path: Path, plant: Plant, topics: Topics) -> Log:
    try:
        # Bags from Humble and before do not carry their message definitions.
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            command_types = {command_format(plant, kind).type for kind in ("Twist", "TwistStamped")}
            state = _connections(reader, "state", topics, {state_format(plant).type})
            command = _connections(reader, "command", topics, command_types)
            if sum(connection.msgcount for connection in state + command) > MAX_ROWS:
                raise InputError(f"has more than the limit of {MAX_ROWS} states and commands: split it")
            states, commands = _series(reader, state, command, plant)
    except InputError:
        raise
    except Exception as error:  # each storage and compression has errors of its own
        raise InputError(
            f"cannot be read as a bag ({error}). If the recording was cut short, repair it with "
            "`ros2 bag reindex`, `mcap recover` or `rosbag reindex`"
        ) from error
    if not len(states) or not np.isfinite(states).all(axis=1).any():
        names = ", ".join(state_format(plant).names)
        raise InputError(
            f"no message on {state[0].topic} has all of {names}, with velocities: see plant.joints"
        )
    if not len(commands):
        raise InputError(
            f"no message on {command[0].topic} has one value for each of {', '.join(plant.commands)}"
        )
    arrivals, stamps = states[:, 0], states[:, 1]
    times = steady(stamps if np.ptp(stamps) > 0 else arrivals)
    return Log(
        path.name,
        f"{state[0].topic}, {command[0].topic}",
        *usable(times, states[:, 2:]),
        *usable(_on_state_clock(commands[:, 0], arrivals, times), commands[:, 1:], keep_last=True),
    )


def _connections(reader: AnyReader, role: str, topics: Topics, types: set[str]) -> list[Any]:
    """Those of the scenario's topic, in any one namespace; or else of the only topic that could be it."""

    def named(name: str) -> set[str]:
        return {topic for topic in fitting if f"/{topic}".endswith("/" + name.strip("/"))}

    fitting = {each.topic for each in reader.connections if each.msgtype in types and each.msgcount}
    name = getattr(topics, role)
    others = fitting.difference(*map(named, (topics.nominal_command, *OWN_TOPICS)))
    found = {topic for topic in fitting if topic.strip("/") == name.strip("/")} or named(name) or others
    if len(found) != 1:
        kinds = " or ".join(sorted(kind.rpartition("/")[2] for kind in types))
        raise InputError(
            f"has no single topic '{name}' for the {role}. Its {kinds} topics: "
            f"{', '.join(sorted(fitting)) or 'none'}. Name one with --set ros.topics.{role}=TOPIC"
        )
    return [each for each in reader.connections if each.topic in found and each.msgtype in types]


def _series(reader: AnyReader, state: list[Any], command: list[Any], plant: Plant) -> tuple[Array, Array]:
    """Rows of `[arrival, stamp, *state]`, and of `[arrival, *command]`."""
    state_form, command_form = state_format(plant), command_format(plant)
    states, commands, start, topic = array("d"), array("d"), reader.start_time, state[0].topic
    for connection, nanoseconds, raw in reader.messages(state + command):
        message: Any = reader.deserialize(raw, connection.msgtype)
        arrival = (nanoseconds - start) * 1e-9
        if connection.topic != topic:
            if len(values := command_form.read(message)) == len(plant.commands):
                commands.extend((arrival, *values))
        elif state_form.concerns(message):
            states.extend((arrival, read_stamp(message), *state_form.read(message).tolist()))
    return np.reshape(states, (-1, 2 + len(plant.states))), np.reshape(
        commands, (-1, 1 + len(plant.commands))
    )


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
