"""A flat world of walls, round obstacles and walking people."""

import math
from collections.abc import Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.simulation.world_settings import Person, WorldSettings
from safelin_ros.world.body import Body, crossings, segment_hits

OPEN_GROUND = 1e3  # [m]: the distance to obstacles where there are none
DOT = Body()


class World:
    """The true geometry. Points in the plane are complex numbers here, and a `pose` is `[x, y, yaw]`."""

    def __init__(self, settings: WorldSettings) -> None:
        self.settings = settings
        self._starts, ends = _points(settings.walls).reshape(-1, 2).T
        self._spans = ends - self._starts
        fixed = [*settings.stumps, *settings.circles]
        self._centers = _points([each[:2] for each in fixed])
        self._radii = np.array([each[2] for each in fixed] + [person.radius for person in settings.people])
        self._heights = np.array([each[3] for each in settings.stumps])[:, None]
        self._intrusions = np.array([person.intrusion for person in settings.people])
        self._walks = [_walk(person) for person in settings.people]
        self.reset()

    def reset(self) -> None:
        self._clocks = np.zeros(len(self._walks))  # each person's own, which stops while they are blocked
        self.people = self._people_at(self._clocks)

    def walk(self, dt: float, pose: Sequence[float], body: Body) -> None:
        """Move the people on by `dt`, but for those who press against the robot."""
        if not self._walks:
            return
        moved = self._people_at(self._clocks + dt)
        gaps, after = (body.gaps(_seen_from(pose, each)) for each in (self.people, moved))
        free = (gaps > self._radii[len(self._centers) :] - self._intrusions) | (after >= gaps)
        self._clocks, self.people = self._clocks + dt * free, np.where(free, moved, self.people)

    def gap(self, pose: Sequence[float], body: Body = DOT, people: bool = True) -> float:
        """From a body to the nearest surface [m]; negative once they overlap."""
        centers = np.append(self._centers, self.people) if people else self._centers
        to_circles = body.gaps(_seen_from(pose, centers)) - self._radii[: len(centers)]
        starts, spans = _seen_from(pose, self._starts), self._spans * np.exp(-1j * pose[2])
        offsets = body.points[:, None] - starts
        along = (offsets * spans.conj()).real / np.maximum(np.abs(spans) ** 2, 1e-18)
        to_walls = np.abs(offsets - np.clip(along, 0.0, 1.0) * spans).min(axis=0) - body.radius
        if not body.round:
            to_walls = np.minimum(to_walls, body.gaps(np.array([starts, starts + spans])).min(axis=0))
            cut = crossings(starts, spans, body.points, np.roll(body.points, -1) - body.points).any(axis=1)
            to_walls[cut] = -np.abs(to_walls[cut])
        return float(np.concatenate([to_walls, to_circles]).min(initial=OPEN_GROUND))

    def cast(
        self, x: float, y: float, headings: Array, z: float = math.inf, slopes: Array | float = 0.0
    ) -> Array:
        """How far over the ground each ray from a point `z` high goes [m]; infinite if it hits nothing."""
        to_ray, low = np.exp(-1j * headings), slice(len(self._heights))  # turns each ray onto the real axis
        centers = (np.append(self._centers, self.people) - complex(x, y))[:, None] * to_ray
        with np.errstate(divide="ignore", invalid="ignore"):
            half, fall = np.sqrt(self._radii[:, None] ** 2 - centers.imag**2), np.maximum(-slopes, 0.0) + 0.0
            entries = np.maximum(centers.real - half, 1e-9)
            over = z + slopes * entries[low] > self._heights
            entries[low] = np.where(over, np.abs(z - self._heights) / fall, entries[low])
            floor = np.broadcast_to(z / fall, (1, len(headings)))
        circles = np.where(centers.real + half > entries, entries, np.inf)
        hits = np.concatenate(
            [segment_hits(self._starts - complex(x, y), self._spans, to_ray), circles, floor]
        )
        return hits.min(axis=0, where=hits > 0, initial=np.inf)

    def _people_at(self, clocks: Array) -> Array:
        return np.array(
            [np.interp(clock, *walk) for clock, walk in zip(clocks, self._walks, strict=True)], complex
        )


def _seen_from(pose: Sequence[float], points: Array) -> Array:
    return (points - complex(pose[0], pose[1])) * np.exp(-1j * pose[2])


def _points(rows: list) -> Array:
    return np.array(rows, float).reshape(-1).view(complex)


def _walk(person: Person) -> tuple[Array, Array]:
    """When each waypoint is reached, and the waypoints."""
    path = _points(person.path)
    return person.start + np.cumsum(np.abs(np.diff(path, prepend=path[0]))) / person.speed, path
