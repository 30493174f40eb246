"""A barrier as something to draw."""

from typing import Literal, NamedTuple

import numpy as np

from safelin_ros.arrays import Array

MOST_POINTS = 120


class Shape(NamedTuple):
    """`points` is `(k, 3)` in the robot's fixed frame [m]: centres, or an outline's or a line's corners."""

    kind: Literal["spheres", "discs", "outline", "line"]
    points: Array
    radius: float = 0.0
    role: str = ""  # of one that moves: "body", "seen", "path" or "binding"

    def thinned(self) -> "Shape":
        """Each point costs microseconds to send, which the next tick may have to wait for."""
        if self.kind == "outline" or len(self.points) <= MOST_POINTS:
            return self
        return self._replace(
            points=self.points[np.linspace(0, len(self.points) - 1, MOST_POINTS).astype(int)]
        )
