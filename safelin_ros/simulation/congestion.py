"""Crowded zones that cost a mobile robot to cross, and that change from trip to trip."""

from typing import Annotated

import numpy as np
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

    def rate(self, episode: int, states: Array) -> Array:
        """Loss per second `(...)` at states `(..., n)` whose first two entries are x and y."""
        rate = np.zeros(states.shape[:-1])
        for zone in self.zones:
            x, y, radius = zone.circle
            inside = np.hypot(states[..., 0] - x, states[..., 1] - y) < radius
            rate += inside * zone.levels[episode // self.period % len(zone.levels)]
        return rate
