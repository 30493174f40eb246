"""Crowded zones that cost a mobile robot to cross, and that change from trip to trip."""

import math
from typing import Annotated

from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.settings import NonNegative, Positive, Settings, about


class Zone(Settings):
    """A round, crowded area."""

    circle: Annotated[tuple[float, float, Positive], about("`[x, y, radius]` [m].")]
    levels: Annotated[
        list[NonNegative], Field(min_length=1), about("Loss per second inside it, for each period in turn.")
    ]


class CongestionSettings(Settings):
    """What a trip costs besides its time. It never changes how the robot moves."""

    period: Annotated[int, Field(ge=1), about("Episodes for which each level lasts. Levels repeat.")] = 10
    zones: Annotated[list[Zone], about("Where the robot is charged.")] = []

    def levels(self, episode: int) -> tuple[float, ...]:
        """Each zone's level in an episode, counted from 0."""
        return tuple(zone.levels[episode // self.period % len(zone.levels)] for zone in self.zones)

    def rate(self, episode: int, state: Array) -> float:
        """Loss per second at a state whose first two entries are x and y."""
        return sum(
            level * (math.dist(state[:2], zone.circle[:2]) < zone.circle[2])
            for zone, level in zip(self.zones, self.levels(episode), strict=True)
        )
