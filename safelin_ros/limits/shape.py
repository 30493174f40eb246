"""A barrier as something to draw."""

from typing import Literal, NamedTuple

from safelin_ros.arrays import Array


class Shape(NamedTuple):
    """`points` is `(k, 3)` in the robot's fixed frame [m]: centres, or the corners of a closed outline."""

    kind: Literal["spheres", "discs", "outline"]
    points: Array
    radius: float = 0.0
