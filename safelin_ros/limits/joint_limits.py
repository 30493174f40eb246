"""The position limits of a group of joints."""

from typing import Annotated

import numpy as np

from safelin_ros.errors import InputError, unknown_name
from safelin_ros.limits.base import LinearBarrier
from safelin_ros.plants.joint_group import JointGroup
from safelin_ros.settings import Interval, NonNegative, about


class JointLimits(LinearBarrier):
    """Keeps each joint of a `joint_group` within its range. A continuous joint has none unless given."""

    limits: Annotated[
        dict[str, Interval], about("`[low, high]` by joint [rad or m], in place of the URDF's.")
    ] = {}
    padding: Annotated[NonNegative, about("Moves every limit inward by this much [rad or m].")] = 0.0

    def prepare(self) -> None:
        plant = self.plant
        if not isinstance(plant, JointGroup):
            raise InputError("joint_limits needs plant.type: joint_group; on other plants use `bounds`")
        limits = {**plant.travel, **self.limits}
        for name, (low, high) in limits.items():
            if name not in plant.joints:
                raise InputError(f"limits: {unknown_name('joint', name, plant.joints)}")
            if high - low <= 2 * self.padding:
                raise InputError(f"padding: {self.padding:g} leaves '{name}' none of [{low:g}, {high:g}]")
        for name in plant.joints:
            if name not in limits and name not in plant.angles:
                raise InputError(f"no URDF gives joint '{name}' a range: add limits: {{{name}: [low, high]}}")
        if not limits:
            raise InputError("every joint is continuous: give `limits`, or remove this barrier")
        axes = np.eye(len(plant.states))[:, [plant.index(name) for name in limits]]
        lows, highs = np.array(list(limits.values())).T
        self.set_planes(np.hstack([axes, -axes]), np.concatenate([-lows, highs]) - self.padding)
