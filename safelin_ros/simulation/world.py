"""A flat world of walls and round obstacles."""

from typing import Annotated

from safelin_ros.settings import Positive, Settings, about


class WorldSettings(Settings):
    """Obstacles around a mobile robot."""

    walls: Annotated[list[tuple[float, float, float, float]], about("`[x0, y0, x1, y1]` for each [m].")] = []
    circles: Annotated[list[tuple[float, float, Positive]], about("`[x, y, radius]` for each [m].")] = []
