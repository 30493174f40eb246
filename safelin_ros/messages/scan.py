"""`LaserScan`, `PointCloud2` and `Range`, and the topic on which each barrier gets its readings."""

import array
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from safelin_ros.limits import Barrier
from safelin_ros.limits.sensed import Sensed, feeds
from safelin_ros.messages.fields import doubles, read_stamp, write_time
from safelin_ros.messages.numbers import Numbers
from safelin_ros.world.scan_view import SECTORS
from safelin_ros.world.sweep import MOST_POINTS, TOO_MANY_POINTS, Cloud, Echo, Reading, Survey, Sweep

SCAN_TYPE, CLOUD_TYPE, RANGE_TYPE = (
    f"sensor_msgs/msg/{each}" for each in ("LaserScan", "PointCloud2", "Range")
)
FLOATS = {7: "f4", 8: "f8"}  # by a `PointField`'s datatype
_LIMITS = ("angle_min", "angle_increment", "range_min", "range_max")
_ECHO = ("range", "field_of_view", "min_range", "max_range")


def read_scan(message: Any) -> Sweep:
    limits = [float(getattr(message, name)) for name in _LIMITS]
    return Sweep._make(
        [read_stamp(message), np.array(message.ranges, float), *limits, message.header.frame_id]
    )


def write_scan(message: Any, sweep: Sweep) -> None:
    _write_numbers(message, sweep, _LIMITS)
    message.angle_max = float(sweep.angle_min + (len(sweep.ranges) - 1) * sweep.angle_increment)
    message.ranges = array.array("f", sweep.ranges.astype(np.float32).tobytes())


def read_range(message: Any) -> Echo:
    return Echo._make(
        [read_stamp(message), *(float(getattr(message, name)) for name in _ECHO), message.header.frame_id]
    )


def write_range(message: Any, echo: Echo) -> None:
    _write_numbers(message, echo, _ECHO)


def read_cloud(message: Any) -> Cloud | Survey:
    """Or a survey that says what is wrong with it."""
    stamp, shape = read_stamp(message), (message.height, message.width)
    fields = {each.name: each for each in message.fields if each.datatype in FLOATS}
    if shape[0] * shape[1] > MOST_POINTS:
        return Survey.failed(stamp, TOO_MANY_POINTS)
    points, order = np.empty((*shape, 3), np.float32), ">" if message.is_bigendian else "<"
    if points.size and not {"x", "y", "z"} <= fields.keys():
        names = ", ".join(each.name for each in message.fields)[:80] or "none"
        return Survey.failed(stamp, f"the cloud has no x, y and z as floats. Its fields are: {names}")
    strides = max(message.row_step, message.width * message.point_step), message.point_step
    for axis, field in enumerate(fields[name] for name in "xyz" if points.size):
        kind = np.dtype(order + FLOATS[field.datatype])
        if (
            len(message.data) < (shape[0] - 1) * strides[0] + shape[1] * strides[1]
            or field.offset + kind.itemsize > strides[1]
        ):
            return Survey.failed(stamp, "the cloud's data does not fit its width, height and point_step")
        points[..., axis] = np.ndarray(shape, kind, message.data, field.offset, strides)
    return Cloud(stamp, points.reshape(-1, 3), message.header.frame_id)


def write_cloud(message: Any, cloud: Cloud) -> None:
    """The message must have three `fields` to fill."""
    write_time(message.header.stamp, cloud.stamp)
    for axis, field in enumerate(message.fields):
        field.name, field.offset, field.datatype, field.count = "xyz"[axis], 4 * axis, 7, 1
    message.height, message.width, message.point_step, message.row_step = (
        1,
        len(cloud.points),
        12,
        12 * len(cloud.points),
    )
    message.data = array.array("B", cloud.points.astype("<f4").tobytes())


def read_survey(message: Any) -> Survey:
    stamp, table = read_stamp(message), np.array(message.position, float)
    if message.name or (len(table), len(message.velocity)) != (7 * SECTORS, 4):
        return Survey.failed(stamp, "".join(message.name) or "the cloud's survey is damaged")
    x, y, z, valid = message.velocity.tolist()
    return Survey(stamp, table.reshape(7, SECTORS), (x, y, z), round(valid))


def write_survey(message: Any, survey: Survey) -> None:
    write_time(message.header.stamp, survey.stamp)
    message.name, message.position = [survey.fault] * bool(survey.fault), doubles(survey.table)
    message.velocity = doubles([*survey.origin, survey.valid])


FORMATS: dict[str, tuple[str, Callable[[Any], Reading], Callable[[Any, Any], None]]] = {
    "scan": (SCAN_TYPE, read_scan, write_scan),
    "cloud": (CLOUD_TYPE, read_cloud, write_cloud),
    "range": (RANGE_TYPE, read_range, write_range),
    "survey": (Numbers.type, read_survey, write_survey),
}


class Source(NamedTuple):
    """A topic of readings, and the barriers that take them."""

    topic: str
    names: list[str]
    type: str
    read: Callable[[Any], Reading]
    write: Callable[[Any, Any], None]

    @classmethod
    def surveys(cls, barrier: Sensed) -> "Source":
        return cls(f"survey/{token(barrier.name)}", [barrier.name], *FORMATS["survey"])


def sources(barriers: Iterable[Barrier], surveyed: bool = False) -> list[Source]:
    """One for each sensor. If clouds are `surveyed` elsewhere, each of their barriers has its own."""
    found: list[Source] = []
    for feed in feeds(barriers):
        if surveyed and feed[0].noun == "cloud":
            found += map(Source.surveys, feed)
        else:
            found.append(Source(str(feed[0].topic), [each.name for each in feed], *FORMATS[feed[0].noun]))
    return found


def token(name: str) -> str:
    """A barrier's name, as part of a topic's or a service's."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", name)
    return name if name[:1].isalpha() else f"barrier_{name.lstrip('_')}"


def _write_numbers(message: Any, reading: Reading, names: Iterable[str]) -> None:
    write_time(message.header.stamp, reading.stamp)
    for name in names:
        setattr(message, name, float(getattr(reading, name)))
