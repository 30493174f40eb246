"""A plant's command as `Float64MultiArray`, `Twist` or `TwistStamped`."""

from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.messages.fields import doubles
from safelin_ros.plants import Plant

TURNING_COMMANDS = ("angular", "steering")


class CommandArrays:
    """The commands in the plant's order, as ros2_control takes them."""

    type = "std_msgs/msg/Float64MultiArray"
    stamped = False

    def read(self, message: Any) -> list[float]:
        """As it came: it may have the wrong size, or hold NaN."""
        return list(message.data)

    def write(self, message: Any, command: Array) -> None:
        message.data = doubles(command)


class Twists:
    """The command that turns the robot is `angular.z`. The others fill `linear.x`, `y` and `z`."""

    def __init__(self, plant: Plant, kind: str = "Twist") -> None:
        self.type, self.stamped = f"geometry_msgs/msg/{kind}", kind == "TwistStamped"
        free = {"linear": ["z", "y", "x"], "angular": ["z"]}
        self._fields, turning = [], _turning(plant)
        for name in plant.commands:
            part = "angular" if name in turning else "linear"
            if not free[part]:
                raise InputError(
                    f"Twist has no field left for the command '{name}': name the one that turns "
                    "the robot `angular`, or set mobile = False"
                )
            self._fields.append((part, free[part].pop()))

    def read(self, message: Any) -> list[float]:
        """From either kind of twist."""
        twist = getattr(message, "twist", message)
        return [getattr(getattr(twist, part), axis) for part, axis in self._fields]

    def write(self, message: Any, command: Array) -> None:
        twist = getattr(message, "twist", message)
        for (part, axis), value in zip(self._fields, command.tolist(), strict=True):
            setattr(getattr(twist, part), axis, float(value))


def _turning(plant: Plant) -> list[str]:
    """Those so named. Or else, on a plant that can turn, those that by themselves move it nowhere."""
    named = [name for name in plant.commands if name in TURNING_COMMANDS]
    yaws = np.isin(plant.states, ("yaw", "yaw_rate"))
    if named or not yaws.any():
        return named
    commands = np.vstack([np.diag(plant.full_command), 0 * plant.full_command])
    states = plant.step(plant.step(np.zeros((len(commands), len(yaws))), commands), commands)
    changed = np.abs(states[:-1] - states[-1]) > 1e-12
    moves, turns = changed[:, ~yaws].any(axis=1), changed[:, yaws].any(axis=1)
    if moves.all() and turns.any():
        raise InputError("no command only turns this robot: name the one for angular.z `angular`")
    return [name for name, moved in zip(plant.commands, moves, strict=True) if not moved]


def command_format(plant: Plant, twist_kind: str = "Twist") -> CommandArrays | Twists:
    """How this plant's commands travel. `twist_kind` matters only for a mobile plant."""
    return Twists(plant, twist_kind) if plant.mobile else CommandArrays()
