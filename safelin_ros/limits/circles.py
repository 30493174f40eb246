"""Round obstacles in the plane."""

from typing import Annotated

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.limits.base import Barrier, planar_axes
from safelin_ros.limits.shape import Shape
from safelin_ros.settings import NonNegative, about

_TINY = 1e-12  # keeps the direction finite at a circle's very centre
_TINY_SQUARED = np.array(_TINY**2)
_BOTH = np.ones((1, 2))


class Discs(Barrier):
    """`h = |p - center| - radius` for each disc. A subclass says where they are."""

    convex = True

    def set_discs(self, centers: Array, radii: Array) -> None:
        """`centers` is `(2, count)`."""
        self.axes = planar_axes(self.plant)
        self.centers, self.radii = np.ascontiguousarray(centers), radii
        self._turns = not self.plant.has_linear_rate

    def value(self, state: Array) -> Array:
        return self.offsets(state)[1][..., 0, :] - self.radii

    def rim(self, index: int, toward: Array) -> Array:
        """The point of one obstacle that faces `toward`, as `[x, y, 0]`."""
        return np.append(self.centers[:, index], 0.0)

    def offsets(self, state: Array) -> tuple[Array, Array]:
        """From each centre to the robot, `(..., 2, count)`, and how far that is, `(..., 1, count)`."""
        offset = state[..., self.axes, None].repeat(len(self.radii), -1) - self.centers  # beats broadcasting
        return offset, _length(offset)

    def tangent(self, state: Array, lookahead: float) -> tuple[Array, Array]:
        """Any plane that touches a disc keeps the robot off it.

        A robot that cannot move sideways takes the plane that faces the nearest point of its path ahead,
        so that a door frame which it will clear does not slow it.
        """
        if not self._turns:
            offset, distance = self.offsets(state)
            return distance[..., 0, :] - self.radii, offset / distance
        offset = state[..., self.axes, None] - self.centers
        path = lookahead * self.plant.rate(state)[..., self.axes, None]
        along = -(offset * path).sum(axis=-2) / ((path * path).sum(axis=-2) + _TINY)
        nearest = offset + np.minimum(np.maximum(along, 0.0), 1.0)[..., None, :] * path
        normal = nearest / _length(nearest)
        return (normal * offset).sum(axis=-2) - self.radii, normal


def _length(offset: Array) -> Array:
    square = offset * offset
    return np.sqrt((_BOTH.dot(square) if square.ndim == 2 else square.sum(-2, keepdims=True)) + _TINY_SQUARED)


class Circles(Discs):
    """Keeps the robot out of circles."""

    circles: Annotated[
        list[tuple[float, float, NonNegative]],
        Field(min_length=1, max_length=100_000),
        about("`[x, y, radius]` for each [m]."),
    ]
    robot_radius: Annotated[NonNegative, about("Added to each radius [m].")] = 0.0

    def prepare(self) -> None:
        table = np.array(self.circles).T
        self.set_discs(table[:2], table[2] + self.robot_radius)

    def rim(self, index: int, toward: Array) -> Array:
        way = toward[:2] - self.centers[:, index]
        return np.append(
            self.centers[:, index] + self.circles[index][2] * way / (np.hypot(*way) + _TINY), 0.0
        )

    def describe(self) -> list[str]:
        centers = zip(*self.centers.tolist(), self.radii.tolist(), strict=True)
        return [f"at least {radius:g} m from ({x:g}, {y:g}) m" for x, y, radius in centers]

    def shapes(self, state: Array) -> list[Shape]:
        by_radius: dict[float, list[tuple[float, float, float]]] = {}
        for x, y, radius in self.circles:
            by_radius.setdefault(radius, []).append((x, y, 0.0))
        return [Shape("discs", np.array(centers), radius) for radius, centers in by_radius.items()]
