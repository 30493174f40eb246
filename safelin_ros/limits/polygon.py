"""A convex area to stay in."""

from typing import Annotated

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.limits.base import LinearBarrier, planar_axes
from safelin_ros.limits.shape import Shape
from safelin_ros.settings import NonNegative, about


class Polygon(LinearBarrier):
    """Keeps the robot inside a convex polygon."""

    vertices: Annotated[
        list[tuple[float, float]],
        Field(min_length=3, max_length=1000),
        about("`[x, y]` corners in order [m]."),
    ]
    robot_radius: Annotated[NonNegative, about("Distance to keep from each edge [m].")] = 0.0

    def prepare(self) -> None:
        corners = np.array(list(dict.fromkeys(self.vertices)))  # people often repeat the first to close it
        edges = np.roll(corners, -1, axis=0) - corners
        inward = np.stack([-edges[:, 1], edges[:, 0]])
        area = -(corners.T * inward).sum() / 2
        if abs(area) < 1e-12:
            raise InputError("the vertices enclose no area")
        inward *= np.sign(area) / np.linalg.norm(inward, axis=0)
        offsets = -(corners.T * inward).sum(axis=0)
        if (corners @ inward + offsets).min() < -1e-9 * np.abs(corners).max():
            raise InputError("the polygon is not convex, or its vertices are out of order")
        normals = np.zeros((len(self.plant.states), len(corners)))
        normals[planar_axes(self.plant)] = inward
        self.set_planes(normals, offsets - self.robot_radius)

    def describe(self) -> list[str]:
        corners = ", ".join(f"({x:g}, {y:g})" for x, y in self.vertices)
        return [f"at least {self.robot_radius:g} m inside the corners {corners} m"]

    def shapes(self, state: Array) -> list[Shape]:
        return [Shape("outline", np.array([(x, y, 0.0) for x, y in self.vertices]))]
