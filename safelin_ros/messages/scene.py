"""The `scene` topic: what the filter saw and planned, from above, in a `JointState`.

Each shape has a `name`, `kind/role`, its count of points in `velocity` and its radius in `effort`.
`position` holds every point's x and y.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from safelin_ros.limits.shape import Shape
from safelin_ros.messages.fields import doubles, write_time

PERIOD = 0.5  # [s]
MOST_SCENES = 400  # that a record keeps


def write_scene(message: Any, stamp: float, shapes: Sequence[Shape]) -> None:
    write_time(message.header.stamp, stamp)
    message.name = [f"{each.kind}/{each.role}" for each in shapes]
    message.position = doubles(np.vstack([np.zeros((0, 2)), *(each.points[:, :2] for each in shapes)]))
    message.velocity = doubles([len(each.points) for each in shapes])
    message.effort = doubles([each.radius for each in shapes])


def read_scene(message: Any) -> list[Shape]:
    points = np.pad(np.reshape(message.position, (-1, 2)), ((0, 0), (0, 1)))
    parts = np.split(points, np.cumsum(message.velocity).astype(int))[:-1]
    named = zip((name.partition("/") for name in message.name), parts, message.effort, strict=True)
    return [Shape(kind, part, float(radius), role) for (kind, _, role), part, radius in named]
