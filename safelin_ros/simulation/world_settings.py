"""The `simulator.world` section: obstacles, people, and the sensors that see them."""

import math
from typing import Annotated

from pydantic import Field, model_validator

from safelin_ros.settings import NonNegative, Positive, Settings, about

Share = Annotated[float, Field(ge=0, le=1)]
Opening = Annotated[float, Field(gt=0, le=6.284)]
Pixels = Annotated[int, Field(ge=2, le=1000)]
Rate = Annotated[Positive, about("Readings per second; at most one per `dt`.")]
Nearest = Annotated[NonNegative, about("Anything nearer is too close to measure [m].")]
Farthest = Annotated[Positive, about("Anything farther gives no return [m].")]
MOST_OBSTACLES = 1000  # of each kind


class Person(Settings):
    """Someone who walks a path and then stands. They pay the robot no heed, until they bump into it."""

    path: Annotated[list[tuple[float, float]], Field(min_length=1), about("`[x, y]` waypoints [m].")]
    speed: Annotated[Positive, about("[m/s]")] = 1.0
    start: Annotated[NonNegative, about("When they leave the first waypoint [s].")] = 0.0
    radius: Annotated[Positive, about("[m]")] = 0.2
    intrusion: Annotated[
        NonNegative, about("How far into the robot's outline they get, as a pushed chair's leg does [m].")
    ] = 0.0


class RangingSettings(Settings):
    rate: Rate = 10.0
    range_min: Nearest = 0.12
    range_max: Farthest = 12.0
    noise: Annotated[NonNegative, about("Standard deviation of each range [m].")] = 0.005
    outages: Annotated[
        list[tuple[NonNegative, Positive]], about("`[time, duration]` for each spell without readings [s].")
    ] = []
    freezes: Annotated[
        list[tuple[NonNegative, Positive]],
        about("`[time, duration]` for each spell in which it repeats its last reading under new stamps [s]."),
    ] = []

    @model_validator(mode="after")
    def _has_range(self) -> "RangingSettings":
        if self.range_min >= self.range_max:
            raise ValueError("range_min must be below range_max")
        return self


class LidarSettings(RangingSettings):
    """The true lidar of a `scan` barrier."""

    beams: Annotated[int, Field(ge=4, le=10_000), about("Beams per sweep.")] = 360
    field_of_view: Annotated[Opening, about("Centred on the lidar's own zero [rad].")] = math.tau
    pose: Annotated[
        tuple[float, float, float] | None,
        about("Its true `[x, y, yaw]` on the robot. By default the barrier's `sensor_pose`."),
    ] = None
    inverted: Annotated[bool | None, about("Upside down. By default the barrier's `sensor_inverted`.")] = None
    dropout_rate: Annotated[Share, about("Share of beams that give no return.")] = 0.0
    nan_rate: Annotated[Share, about("Share of beams that are NaN.")] = 0.0
    zeros: Annotated[bool, about("Send 0.0 for no return and for too close, in place of +Inf and -Inf.")] = (
        False
    )
    blanks: Annotated[
        list[tuple[NonNegative, Positive, float, Positive]],
        about("`[time, duration, bearing, width]` for each sector that sends 0.0 for a while [s, rad]."),
    ] = []


class CameraSettings(RangingSettings):
    """The true depth camera of a `points` barrier. It looks along the x axis of the `sensor_pose`."""

    range_min: Nearest = 0.3
    range_max: Farthest = 6.0
    pixels: Annotated[tuple[Pixels, Pixels], about("Across and up.")] = (96, 32)
    field_of_view: Annotated[tuple[Opening, Opening], about("Across and up [rad].")] = (1.5, 1.0)


class SonarSettings(RangingSettings):
    """The true sonar of a `range` barrier."""

    range_min: Nearest = 0.03
    range_max: Farthest = 3.0
    field_of_view: Annotated[Opening, about("[rad]")] = 0.5


class WorldSettings(Settings):
    """Obstacles around a mobile robot, and the sensors that see them."""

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
    stumps: Annotated[
        list[tuple[float, float, Positive, Positive]],
        Field(max_length=MOST_OBSTACLES),
        about("`[x, y, radius, height]` for each low obstacle, which no lidar sees [m]."),
    ] = []
    people: Annotated[list[Person], Field(max_length=MOST_OBSTACLES), about("People who walk about.")] = []
    lidar: Annotated[LidarSettings, about("The true lidar.")] = LidarSettings.model_construct()
    lidars: Annotated[dict[str, LidarSettings], about("In place of `lidar`, for the barriers so named.")] = {}
    camera: Annotated[CameraSettings, about("The true depth camera.")] = CameraSettings.model_construct()
    sonar: Annotated[SonarSettings, about("The true sonar.")] = SonarSettings.model_construct()
