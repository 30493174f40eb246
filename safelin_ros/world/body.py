"""The robot's outline, seen from above. Points in its frame are complex numbers here."""

import json
import math
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from safelin_ros.arrays import Array
from safelin_ros.kernels import clearances

LONGEST_REACH = 6.0  # [m]
PROBES = 91  # across the robot's width; under a degree apart, seen from its middle
WAYS = np.array([1, -1, 1j, -1j])  # ahead, behind, left and right
POINT = np.zeros((1, 2))


def _as_pairs(value: Any) -> Any:
    """Nav2 writes a polygon as quoted text, and Humble's collision monitor as one flat list."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ValueError("write the corners as [[x, y], ...]") from None
    if isinstance(value, list) and value and all(isinstance(each, int | float) for each in value):
        return [value[index : index + 2] for index in range(0, len(value), 2)]
    return value


def _simple(corners: list[tuple[float, float]]) -> list[tuple[float, float]]:
    corners = [each for each, after in zip(corners, corners[1:] + corners[:1], strict=True) if each != after]
    starts = np.array([complex(*each) for each in corners])
    spans = np.roll(starts, -1) - starts
    if crossings(starts, spans, starts, spans).any():
        raise ValueError("it crosses itself: list the corners in order around it")
    if abs((starts.conj() * spans).imag.sum()) < 1e-9:
        raise ValueError("its corners enclose no area")
    within_reach(np.abs(starts).max())
    return corners


def within_reach(distance: float) -> float:
    if distance > LONGEST_REACH:
        raise ValueError(
            f"it reaches {distance:.3g} m from the origin, which looks like centimetres: write metres"
        )
    return distance


def crossings(starts: Array, spans: Array, other_starts: Array, other_spans: Array) -> Array:
    """Which of some segments pass right through which of some others."""
    offsets, spans = other_starts - starts[:, None], spans[:, None]
    others_ends = (spans.conj() * offsets).imag * (spans.conj() * (offsets + other_spans)).imag
    own_ends = (other_spans.conj() * offsets).imag * (other_spans.conj() * (offsets - spans)).imag
    return (others_ends < -1e-14) & (own_ends < -1e-14)


Corners = Annotated[
    list[tuple[float, float]],
    Field(min_length=3, max_length=100),
    BeforeValidator(_as_pairs),
    AfterValidator(_simple),
]


class Body:
    """All within `radius` of a polygon, or of the origin."""

    def __init__(self, corners: Any = POINT, radius: float = 0.0) -> None:
        self.corners, self.radius = np.array(corners, float), radius
        self.points, self.round = self.corners.view(complex)[:, 0], len(corners) == 1
        self.swing = float(np.abs(self.points).max())  # how far turning moves its outline [m/rad]
        self.reach = self.swing + radius
        along = self.points * WAYS[:, None].conj()
        front, right, left = along.real.max(axis=1), along.imag.min(axis=1), along.imag.max(axis=1)
        across = np.linspace(right - radius, left + radius, PROBES).T
        # A line as wide as the robot, half of its narrower side beyond it, for each of the `WAYS`.
        beyond = front + radius + np.ptp(across, axis=1).min() / 2
        self.probes = (beyond[:, None] + 1j * across) * WAYS[:, None]

    def gaps(self, points: Array) -> Array:
        """To each of `points` [m]; negative inside."""
        if self.round:
            return np.abs(points) - self.radius
        return clearances.gaps(self.corners, points.ravel()).reshape(points.shape)

    def exits(self, origin: complex, headings: Array) -> Array:
        """How far each ray from `origin` goes before it first leaves the body; zero if it never meets it."""
        to_ray = np.exp(-1j * headings)
        if self.round:
            center = -origin * to_ray
            square = self.radius**2 - center.imag**2
            return np.maximum(center.real + np.sqrt(np.maximum(square, 0.0)), 0.0) * (square > 0)
        hits = segment_hits(self.points - origin, np.roll(self.points, -1) - self.points, to_ray)
        first = hits.min(axis=0, where=hits > 0, initial=np.inf)
        return np.where(np.isfinite(first) & (self.gaps(np.array([origin])) < 0), first, 0.0)

    def outline(self, pose: Array) -> Array:
        """At `[x, y, yaw]`, as `(k, 3)`."""
        points = self.radius * np.exp(1j * np.linspace(0, math.tau, 25)[:-1]) if self.round else self.points
        points = complex(*pose[:2]) + points * np.exp(1j * pose[2])
        return np.column_stack([points.real, points.imag, np.zeros(len(points))])


def segment_hits(starts: Array, spans: Array, to_ray: Array) -> Array:
    """Where each ray from the origin meets each segment, `(segments, rays)`; infinite where it does not."""
    starts, spans = starts[:, None] * to_ray, spans[:, None] * to_ray
    with np.errstate(divide="ignore", invalid="ignore"):
        along = -starts.imag / spans.imag
        return np.where(np.abs(along - 0.5) <= 0.5 + 1e-9, starts.real + along * spans.real, np.inf)


def in_frame(points: Array, x: Any, y: Any, yaw: Any) -> Array:
    """`points` `(2, k)`, seen from that pose."""
    return (points[0] - x + 1j * (points[1] - y)) * np.exp(-1j * yaw)
