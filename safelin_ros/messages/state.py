"""A plant's state as `JointState` or `Odometry`."""

import math
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.messages.fields import doubles, read_yaw
from safelin_ros.plants import Plant

ODOMETRY_STATES = ("x", "y", "z", "yaw", "speed", "lateral_speed", "yaw_rate", "vx", "vy", "vz")


class JointStates:
    """Each of `plant.joints` gives a position and its velocity, found by name among any others.

    A state that belongs to no joint travels as the position of a joint of its own name.
    """

    type = "sensor_msgs/msg/JointState"

    def __init__(self, plant: Plant) -> None:
        pairs = [(plant.index(position), plant.index(velocity)) for position, velocity in plant.rates.items()]
        paired = {index for pair in pairs for index in pair}
        alone = [index for index in range(len(plant.states)) if index not in paired]
        self.names = [*plant.joints[: len(pairs)], *(plant.states[index] for index in alone)]
        self._positions = [position for position, _ in pairs] + alone
        self._velocities = [velocity for _, velocity in pairs]
        self._size = len(plant.states)
        self._seen: list[str] = []
        self._places: list[int | None] = [None] * len(self.names)

    def concerns(self, message: Any) -> bool:
        """Whether it names any of our joints. A gripper or a wheel often shares the topic."""
        self._locate(message)
        return self._places.count(None) < len(self._places)

    def read(self, message: Any) -> Array:
        """NaN stands for whatever is missing."""
        self._locate(message)
        state = [math.nan] * self._size
        for values, indices in ((message.position, self._positions), (message.velocity, self._velocities)):
            for index, place in zip(indices, self._places, strict=False):
                if place is not None and place < len(values):
                    state[index] = values[place]
        return np.array(state)

    def write(self, message: Any, state: Array) -> None:
        values = state.tolist()
        message.name = self.names
        message.position = doubles([values[index] for index in self._positions])
        velocities = [values[index] for index in self._velocities]
        message.velocity = doubles(velocities + [0.0] * (len(self.names) - len(velocities)))

    def _locate(self, message: Any) -> None:
        if message.name != self._seen:
            self._seen = list(message.name)
            places = {name: place for place, name in enumerate(self._seen)}
            self._places = [places.get(name) for name in self.names]


class Odometries:
    """`speed` and `lateral_speed` are in the robot's frame, as the twist is; `vx` and `vy` in the pose's."""

    type = "nav_msgs/msg/Odometry"

    def __init__(self, plant: Plant) -> None:
        self.names = list(plant.states)
        for name in self.names:
            if name not in ODOMETRY_STATES:
                raise InputError(
                    f"Odometry cannot carry the state '{name}' of a mobile plant: "
                    f"name its states from {', '.join(ODOMETRY_STATES)}, or set mobile = False"
                )
        self._indices = [ODOMETRY_STATES.index(name) for name in self.names]

    def concerns(self, message: Any) -> bool:
        return True

    def read(self, message: Any) -> Array:
        pose, twist = message.pose.pose, message.twist.twist
        point, linear, yaw = pose.position, twist.linear, read_yaw(pose.orientation)
        vx, vy = _turned(linear.x, linear.y, yaw)
        values = (point.x, point.y, point.z, yaw, linear.x, linear.y, twist.angular.z, vx, vy, linear.z)
        return np.array([values[index] for index in self._indices])

    def write(self, message: Any, state: Array) -> None:
        values = dict.fromkeys(ODOMETRY_STATES, 0.0) | dict(zip(self.names, state.tolist(), strict=True))
        pose, twist, yaw = message.pose.pose, message.twist.twist, values["yaw"]
        pose.position.x, pose.position.y, pose.position.z = values["x"], values["y"], values["z"]
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        twist.linear.x, twist.linear.y = (
            _turned(values["vx"], values["vy"], -yaw)
            if "vx" in self.names
            else (values["speed"], values["lateral_speed"])
        )
        twist.linear.z, twist.angular.z = values["vz"], values["yaw_rate"]


def state_format(plant: Plant) -> JointStates | Odometries:
    """How this plant's state travels."""
    return Odometries(plant) if plant.mobile else JointStates(plant)


def _turned(x: float, y: float, angle: float) -> tuple[float, float]:
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * x - sin * y, sin * x + cos * y
