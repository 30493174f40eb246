"""A flat world of walls, round obstacles and walking people."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.settings import NonNegative, Positive, Settings, about

Share = Annotated[float, Field(ge=0, le=1)]
MOST_OBSTACLES = 1000  # of each kind
OPEN_GROUND = 1e3  # [m]: the distance to obstacles where there are none


class Person(Settings):
    """Someone who walks a path and then stands. They pay the robot no heed, until they bump into it."""

    path: Annotated[list[tuple[float, float]], Field(min_length=1), about("`[x, y]` waypoints [m].")]
    speed: Annotated[Positive, about("[m/s]")] = 1.0
    start: Annotated[NonNegative, about("When they leave the first waypoint [s].")] = 0.0
    radius: Annotated[Positive, about("[m]")] = 0.2
    intrusion: Annotated[
        NonNegative, about("How far into the robot's circle they get, as a pushed chair's leg does [m].")
    ] = 0.0


class LidarSettings(Settings):
    """The true lidar."""

    beams: Annotated[int, Field(ge=4, le=10_000), about("Beams per sweep.")] = 360
    rate: Annotated[Positive, about("Sweeps per second; at most one per `dt`.")] = 10.0
    range_min: Annotated[NonNegative, about("Anything nearer is too close to measure [m].")] = 0.12
    range_max: Annotated[Positive, about("Anything farther gives no return [m].")] = 12.0
    field_of_view: Annotated[
        float, Field(gt=0, le=6.284), about("Centred on the lidar's own zero [rad].")
    ] = math.tau
    pose: Annotated[
        tuple[float, float, float] | None,
        about("Its true `[x, y, yaw]` on the robot. By default the barrier's `sensor_pose`."),
    ] = None
    inverted: Annotated[bool | None, about("Upside down. By default the barrier's `sensor_inverted`.")] = None
    noise: Annotated[NonNegative, about("Standard deviation of each range [m].")] = 0.005
    dropout_rate: Annotated[Share, about("Share of beams that give no return.")] = 0.0
    nan_rate: Annotated[Share, about("Share of beams that are NaN.")] = 0.0
    zeros: Annotated[bool, about("Send 0.0 for no return and for too close, in place of +Inf and -Inf.")] = (
        False
    )
    outages: Annotated[
        list[tuple[NonNegative, Positive]], about("`[time, duration]` for each spell without scans [s].")
    ] = []
    freezes: Annotated[
        list[tuple[NonNegative, Positive]],
        about("`[time, duration]` for each spell in which it repeats its last ranges under new stamps [s]."),
    ] = []
    blanks: Annotated[
        list[tuple[NonNegative, Positive, float, Positive]],
        about("`[time, duration, bearing, width]` for each sector that sends 0.0 for a while [s, rad]."),
    ] = []


class WorldSettings(Settings):
    """Obstacles around a mobile robot, and the lidar that sees them."""

    walls: Annotated[
        list[tuple[float, float, float, float]],
        Field(max_length=MOST_OBSTACLES),
        about("`[x0, y0, x1, y1]` for each [m]."),
    ] = []
    circles: Annotated[
        list[tuple[float, float, Positive]],
        Field(max_length=MOST_OBSTACLES),
        about("`[x, y, radius]` for each [m]."),
    ] = []
    people: Annotated[list[Person], Field(max_length=MOST_OBSTACLES), about("People who walk about.")] = []
    lidar: Annotated[LidarSettings, about("The true lidar.")] = LidarSettings.model_construct()


class World:
    """The true geometry. Points in the plane are complex numbers here."""

    def __init__(self, settings: WorldSettings) -> None:
        self.settings = settings
        self._starts, ends = _points(settings.walls).reshape(-1, 2).T
        self._spans = ends - self._starts
        self._centers = _points([circle[:2] for circle in settings.circles])
        self._radii = np.array(
            [circle[2] for circle in settings.circles] + [person.radius for person in settings.people]
        )
        self._intrusions = np.array([person.intrusion for person in settings.people])
        self._walks = [_walk(person) for person in settings.people]
        self.reset()

    def reset(self) -> None:
        self._clocks = np.zeros(len(self._walks))  # each person's own, which stops while they are blocked
        self.people = self._people_at(self._clocks)

    def walk(self, dt: float, x: float, y: float, robot_radius: float) -> None:
        """Move the people on by `dt`, but for those who press against the robot at `x, y`."""
        if not self._walks:
            return
        moved, robot = self._people_at(self._clocks + dt), complex(x, y)
        distances = np.abs(self.people - robot)
        touching = distances <= robot_radius + self._radii[len(self._centers) :] - self._intrusions
        free = ~(touching & (np.abs(moved - robot) < distances))
        self._clocks, self.people = self._clocks + dt * free, np.where(free, moved, self.people)

    def distance(self, x: float, y: float, people: bool = True) -> float:
        """From a point to the nearest surface [m]; negative inside a circle."""
        offsets = complex(x, y) - self._starts
        along = (offsets * self._spans.conj()).real / np.maximum(np.abs(self._spans) ** 2, 1e-18)
        to_walls = np.abs(offsets - np.clip(along, 0.0, 1.0) * self._spans)
        centers = np.append(self._centers, self.people) if people else self._centers
        to_circles = np.abs(centers - complex(x, y)) - self._radii[: len(centers)]
        return float(np.concatenate([to_walls, to_circles]).min(initial=OPEN_GROUND))

    def cast(self, x: float, y: float, headings: Array) -> Array:
        """How far each ray from a point goes [m]; infinite if it hits nothing."""
        to_ray = np.exp(-1j * headings)  # turns each ray onto the real axis
        starts, spans = (self._starts - complex(x, y))[:, None] * to_ray, self._spans[:, None] * to_ray
        centers = (np.append(self._centers, self.people) - complex(x, y))[:, None] * to_ray
        with np.errstate(divide="ignore", invalid="ignore"):
            along = -starts.imag / spans.imag
            walls = np.where(np.abs(along - 0.5) <= 0.5 + 1e-9, starts.real + along * spans.real, np.inf)
            half = np.sqrt(self._radii[:, None] ** 2 - centers.imag**2)
        circles = np.where(centers.real + half > 0, np.maximum(centers.real - half, 1e-9), np.inf)
        hits = np.concatenate([walls, circles])
        return hits.min(axis=0, where=hits > 0, initial=np.inf)

    def _people_at(self, clocks: Array) -> Array:
        return np.array(
            [np.interp(clock, *walk) for clock, walk in zip(clocks, self._walks, strict=True)], complex
        )


def _points(rows: list) -> Array:
    return np.array(rows, float).reshape(-1).view(complex)


def _walk(person: Person) -> tuple[Array, Array]:
    """When each waypoint is reached, and the waypoints."""
    path = _points(person.path)
    return person.start + np.cumsum(np.abs(np.diff(path, prepend=path[0]))) / person.speed, path
