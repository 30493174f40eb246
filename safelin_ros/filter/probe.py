"""Asking a silent axis whether it has been let go, without moving one whose sensor is frozen."""

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant
from safelin_ros.plants.drive import Command

SPEED = 0.15  # share of the limit; above most deadbands
JOINT_PULSE, JOINT_PERIOD = 0.25, 1.0  # [s], each way
BASE_PULSE, BASE_PERIOD = 0.5, 2.0


def probing(plant: Plant, target: Command, silent: Array, time: float) -> Command:
    """`target`, with a short pulse for each `silent` axis. A joint then goes back; a base never reverses."""
    if plant.mobile:
        way = float(time % BASE_PERIOD < BASE_PULSE)
        silent = silent | silent.any()  # so that it keeps its arc
    else:
        way = {0: 1.0, 1: -1.0}.get(int(time % JOINT_PERIOD / JOINT_PULSE), 0.0)
    most = max(
        abs(value) / scale
        for value, scale, quiet in zip(target, plant.command_scale, silent, strict=True)
        if quiet
    )
    share = way * SPEED / max(float(most), SPEED)
    return [share * value if quiet else value for value, quiet in zip(target, silent.tolist(), strict=True)]
