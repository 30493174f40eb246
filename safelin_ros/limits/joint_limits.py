"""The position limits of a group of joints."""

from typing import Annotated

import numpy as np

from safelin_ros.errors import InputError, unknown_name
from safelin_ros.limits.base import LinearBarrier, interval, refuse_degrees
from safelin_ros.plants.joint_group import JointGroup
from safelin_ros.settings import Interval, NonNegative, about

ROUNDING = 0.01  # by which a limit may exceed the URDF's, as 3.15 does pi


class JointLimits(LinearBarrier):
    """Keeps each joint of a `joint_group` within its range. A continuous joint has none unless given."""

    limits: Annotated[
        dict[str, Interval],
        about("`[low, high]` by joint [rad or m], within the URDF's. By default its soft limits, if any."),
    ] = {}
    padding: Annotated[NonNegative, about("Moves every limit inward by this much [rad or m].")] = 0.0

    def prepare(self) -> None:
        plant = self.plant
        if not isinstance(plant, JointGroup):
            raise InputError("joint_limits needs plant.type: joint_group; on other plants use `bounds`")
        self._ranges = limits = {**plant.soft_travel, **self.limits}
        for name, (low, high) in limits.items():
            if name not in plant.joints:
                raise InputError(f"limits: {unknown_name('joint', name, plant.joints)}")
            least, most = plant.travel.get(name, (-np.inf, np.inf))
            if low < least - ROUNDING or high > most + ROUNDING:
                raise InputError(
                    f"limits.{name}: [{low:g}, {high:g}] reaches beyond the URDF's [{least:g}, {most:g}] "
                    f"{plant.units[name]}. Narrow it, and write no degrees or millimetres"
                )
            refuse_degrees(plant, name, *self.limits.get(name, [0.0]))
            if high - low <= 2 * self.padding:
                raise InputError(f"padding: {self.padding:g} leaves '{name}' none of [{low:g}, {high:g}]")
        for name in plant.joints:
            if name not in limits and plant.urdf and plant.urdf.joints[name].swapped:
                raise InputError(
                    f"in {plant.urdf.name}, joint '{name}' has its lower limit above its upper: swap them"
                )
            if name not in limits and name not in plant.angles:
                raise InputError(f"no URDF gives joint '{name}' a range: add limits: {{{name}: [low, high]}}")
        if not limits:
            raise InputError("every joint is continuous: give `limits`, or remove this barrier")
        axes = np.eye(len(plant.states))[:, [plant.index(name) for name in limits]]
        lows, highs = np.array(list(limits.values())).T
        self.set_planes(np.hstack([axes, -axes]), np.concatenate([-lows, highs]) - self.padding)

    def describe(self) -> list[str]:
        ranges, padding = self._ranges.items(), self.padding
        return [interval(self.plant, name, low + padding, high - padding) for name, (low, high) in ranges]
