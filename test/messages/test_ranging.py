from types import SimpleNamespace as Fields

import numpy as np
import pytest

from safelin_ros.limits.shape import Shape
from safelin_ros.messages.numbers import Numbers
from safelin_ros.messages.scan import CLOUD_TYPE, read_cloud
from safelin_ros.messages.scene import MOST_SCENES, write_scene
from safelin_ros.recording.contents import Scenes
from safelin_ros.recording.export import blank

POINTS = np.arange(18.0).reshape(2, 3, 3)


def cloud(layout, padding=0, **changes):
    table, message = np.zeros((2, 3), layout), blank(CLOUD_TYPE)
    for axis, name in enumerate("xyz"):
        if name in table.dtype.names:
            table[name] = POINTS[..., axis]
    message.fields = [
        Fields(name=name, offset=offset, datatype={"f4": 7, "f8": 8}.get(kind.str[1:], 2))
        for name, (kind, offset) in table.dtype.fields.items()
    ]
    message.data = np.pad(table.view(np.uint8), ((0, 0), (0, padding))).ravel()
    sizes = {"height": 2, "width": 3, "point_step": table.itemsize, "row_step": 3 * table.itemsize + padding}
    vars(message).update(sizes | changes)
    return message


@pytest.mark.parametrize(
    "message",
    [
        cloud([(name, "<f4") for name in "xyzi"]),
        cloud([("ring", "u1"), ("z", "<f8"), ("x", "<f8"), ("y", "<f4")], padding=5),
        cloud([(name, ">f4") for name in "xyz"], is_bigendian=True),
        cloud([(name, "<f4") for name in "xyz"], row_step=0),
    ],
)
def test_a_cloud_is_read_in_any_layout(message):
    assert (read_cloud(message).points == POINTS.reshape(-1, 3)).all()


@pytest.mark.parametrize(
    ("names", "changes", "cause"),
    [
        ("xyi", {}, "no x, y and z as floats. Its fields are: x, y, i"),
        ("xyz", {"width": 4}, "does not fit"),
        ("xyz", {"width": 500_001}, "over 1,000,000"),
    ],
)
def test_a_cloud_that_cannot_be_read_says_why(names, changes, cause):
    assert cause in read_cloud(cloud([(name, "<f4") for name in names], **changes)).fault


def test_the_scenes_of_a_long_run_are_thinned_evenly_and_keep_the_last():
    scenes, message = Scenes(), blank(Numbers.type)
    for index in range(2000):
        write_scene(
            message,
            index,
            [Shape("spheres", np.zeros((0, 3))), Shape("line", np.eye(3) * index, 0.1, "path")],
        )
        scenes.add(index, message)
    times = [each[1] for each in scenes.kept]
    assert MOST_SCENES / 2 <= len(times) <= MOST_SCENES + 1 and times[0] == 0 and np.diff(times).max() <= 8
    kind, points, radius, role = scenes.kept[-1][2][1]
    assert (kind, points[1].tolist(), radius, role) == ("line", [0, 1999, 0], 0.1, "path")
