"""A plant's command as `Float64MultiArray`, `Twist` or `TwistStamped`."""

from typing import Any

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
    """A command named `angular` or `steering` is `angular.z`. The others fill `linear.x`, `y` and `z`."""

    def __init__(self, plant: Plant, kind: str = "Twist") -> None:
        self.type, self.stamped = f"geometry_msgs/msg/{kind}", kind == "TwistStamped"
        free = {"linear": ["z", "y", "x"], "angular": ["z"]}
        self._fields = []
        for name in plant.commands:
            part = "angular" if name in TURNING_COMMANDS else "linear"
            if not free[part]:
                raise InputError(f"Twist has no field left for the command '{name}': set mobile = False")
            self._fields.append((part, free[part].pop()))

    def read(self, message: Any) -> list[float]:
        """From either kind of twist."""
        twist = getattr(message, "twist", message)
        return [getattr(getattr(twist, part), axis) for part, axis in self._fields]

    def write(self, message: Any, command: Array) -> None:
        twist = getattr(message, "twist", message)
        for (part, axis), value in zip(self._fields, command.tolist(), strict=True):
            setattr(getattr(twist, part), axis, float(value))


def command_format(plant: Plant, twist_kind: str = "Twist") -> CommandArrays | Twists:
    """How this plant's commands travel. `twist_kind` matters only for a mobile plant."""
    return Twists(plant, twist_kind) if plant.mobile else CommandArrays()
