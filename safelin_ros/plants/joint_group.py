"""Any number of joints that take velocity commands."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.plants.base import Plant
from safelin_ros.plants.lag import follow, lag_features
from safelin_ros.plants.urdf import Urdf
from safelin_ros.settings import Positive, about

MAX_JOINTS = 100
USUAL_RESPONSE_TIME = 0.05


class JointGroup(Plant):
    """State: each joint's position [rad or m], then each `JOINT_velocity`. Command: each joint's velocity.

    Positions and commands take the names in `plant.joints`. Each velocity follows its command with a
    first-order lag, whose error is learned apart from the other joints'.
    """

    velocity_commanded = True
    linear = True

    response_time: Annotated[
        Positive | dict[str, Positive],
        about("A hint at the lag from command to velocity [s], for all joints or by name."),
    ] = USUAL_RESPONSE_TIME

    @property
    def drive_family(self) -> str:
        return "joints" if type(self).step is JointGroup.step else ""

    def stated_lags(self) -> Array:
        return self._lags

    def prepare(self) -> Mapping[str, tuple[float, float]]:
        self.joints = self.commands = names = tuple(self.settings.joints)
        self.rates = self.drives = {name: f"{name}_velocity" for name in names}
        self.states = (*names, *self.rates.values())
        self.groups = 2 * tuple(range(len(names)))
        self._check_names()
        lag = self.response_time
        lags = lag if isinstance(lag, dict) else dict.fromkeys(names, lag)
        self._lags = self.command_vector(lags, "response_time", USUAL_RESPONSE_TIME)

        self.urdf = self._description()
        self.travel: dict[str, tuple[float, float]] = {}  # the position limits that the URDF gives
        self.soft_travel: dict[str, tuple[float, float]] = {}  # those within its soft limits
        self.units = dict.fromkeys(names, "rad or m")
        speeds = {} if self.urdf is None else self._read_limits(self.urdf)
        self.units |= {self.rates[name]: f"{self.units[name]} per s" for name in names}
        limits = {**speeds, **self.settings.command_limits}
        self.ranges = {name: self.travel.get(name, (-np.pi, np.pi)) for name in names} | {
            self.rates[name]: limits[name] for name in names if name in limits
        }
        return speeds

    def step(self, state: Array, command: Array) -> Array:
        count = len(self.commands)
        position, velocity = state[..., :count], state[..., count:]
        after = follow(velocity, command, self._lags, self.dt)
        return np.concatenate([position + self.dt / 2 * (velocity + after), after], axis=-1)

    def features(self, state: Array, command: Array) -> Array:
        return lag_features(state[..., len(self.commands) :], command, self.command_scale)

    def _check_names(self) -> None:
        if not 0 < len(self.joints) <= MAX_JOINTS:
            raise InputError(f"plant.joints: list 1 to {MAX_JOINTS} joints, in the controller's order")
        name, times = Counter(self.states).most_common(1)[0]
        if times > 1:
            raise InputError(f"plant.joints: '{name}' would name two states; list each joint once")

    def _description(self) -> Urdf | None:
        if self.settings.urdf == "robot_description":
            raise InputError(
                "plant.urdf: robot_description is a topic, which only the ROS nodes read. "
                "Name a file here, with --set plant.urdf=FILE"
            )
        return None if self.settings.urdf is None else Urdf(self.settings.urdf)

    def _read_limits(self, urdf: Urdf) -> dict[str, tuple[float, float]]:
        """Fill `travel` and `angles`, and return the speed limits. Mimic joints narrow their leader's."""
        speeds = {}
        for name in self.joints:
            try:
                mimic, moved = urdf.movable(name).mimic, urdf.followers(name)
            except InputError as error:
                raise InputError(f"plant.joints: {error}") from error
            if mimic:
                raise InputError(
                    f"plant.joints: '{name}' mimics '{mimic[0]}' and takes no command; remove it"
                )
            for found, kind in ((self.travel, "limits"), (self.soft_travel, "soft_limits")):
                ranges = [
                    sorted((end - offset) / multiplier for end in ends)
                    for joint, multiplier, offset in moved
                    if (ends := getattr(joint, kind))
                ]
                low, high = (
                    max((low for low, _ in ranges), default=0),
                    min((high for _, high in ranges), default=0),
                )
                if low < high:  # where a file contradicts itself, `joint_limits` asks for the range
                    found[name] = low, high
            self.units[name] = "m" if urdf.joints[name].type == "prismatic" else "rad"
            if urdf.joints[name].top_speed:
                top = min(joint.top_speed / abs(times) for joint, times, _ in moved if joint.top_speed)
                speeds[name] = (-top, top)
        self.angles = [name for name in self.joints if urdf.joints[name].type == "continuous"]
        return speeds
