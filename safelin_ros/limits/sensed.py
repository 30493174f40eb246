"""What every barrier on a range sensor shares: the robot's body, the sensor's pose, and the ways in view."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.limits.base import Barrier
from safelin_ros.limits.circles import Discs
from safelin_ros.limits.shape import Shape
from safelin_ros.plants.drive import Box, Command
from safelin_ros.settings import NonNegative, Positive, Timeout, Topic, about
from safelin_ros.world.body import PROBES, WAYS, Body, Corners, in_frame, within_reach
from safelin_ros.world.scan_memory import LONGEST_SKEW, Motion, Trail
from safelin_ros.world.sweep import Mount, Reading

FARTHEST = 100.0  # [m]
NOWHERE = 1e3 * FARTHEST
STATES = "x", "y", "yaw", "speed", "yaw_rate"
Stopping = Callable[[], tuple[float, float]]  # the lag within which the robot stops, and the wait before [s]


class Sensed(Discs):
    """Its discs are what the sensor has seen, in the odometry's frame. A subclass writes `_take`.

    The one-step condition knows only discs, so there a footprint counts as its enclosing circle.
    """

    sensed = True
    noun, sensor = "", ""  # a reading and its source, in messages
    placed = False  # a reading has been placed in the odometry's frame
    trouble = ""  # a fault of the sensor that it works around

    robot_radius: Annotated[
        Annotated[Positive, AfterValidator(within_reach)] | None,
        about(
            "Of a circle about the turning centre that holds the whole robot [m]. Give this or `footprint`."
        ),
    ] = None
    footprint: Annotated[
        Corners | None,
        about("The robot's outline, `[[x, y], ...]` in its own frame [m]. It need not be convex."),
    ] = None
    clearance: Annotated[
        NonNegative, about("Kept beyond the body, for range noise and the gaps between beams [m].")
    ] = 0.05
    topic: Annotated[Topic | None, about("This sensor's topic. By default `ros.topics.scan`.")] = None
    timeout: Annotated[Timeout | None, about("For this sensor, in place of `safety.scan_timeout` [s].")] = (
        None
    )
    sensor_pose: Annotated[
        Annotated[list[float], Field(min_length=3, max_length=6)] | None,
        about(
            "`[x, y, yaw]` or `[x, y, z, roll, pitch, yaw]` on the robot [m, rad], where `/tf_static` does "
            "not give it and the readings are not in the robot's frame."
        ),
    ] = None
    ignore: Annotated[
        list[Corners],
        Field(max_length=20),
        about(
            "Polygons in the robot's frame in which returns are the robot itself, such as a mast or forks."
        ),
    ] = []
    enter_unseen: Annotated[bool, about("Let the robot drive in a direction in which no sensor looks.")] = (
        False
    )

    def prepare(self) -> None:
        plant = self.plant
        if not (
            plant.velocity_commanded and len(plant.commands) in (2, 3) and set(STATES) <= set(plant.states)
        ):
            raise InputError(f"needs a velocity-commanded plant like diff_drive, with {', '.join(STATES)}")
        self.body, self.mount = self._body(), self._stated_mount()
        self.ignored = [Body(corners) for corners in self.ignore]
        self.others: list[Sensed] = []  # the robot's other sensors
        self.ways = np.zeros((len(WAYS), PROBES), bool)  # which of the body's probes it sees
        self.indices = [plant.index(name) for name in (*STATES, "lateral_speed") if name in plant.states]
        self._trail = Trail(math.hypot(*plant.command_scale[:-1]), plant.command_scale.item(-1))
        self._radii = np.full(self.count, self.body.reach + self.clearance)
        self._forget_obstacles()

    @property
    def stand_off(self) -> float:
        return self.clearance

    def value(self, state: Array) -> Array:
        x, y, yaw = (state[..., index, None] for index in self.indices[:3])
        return self.body.gaps(in_frame(self.centers, x, y, yaw)) - self.clearance

    def follow(self, stamp: float, state: Array) -> None:
        """Take every valid state, by which readings are placed."""
        if not self._trail.add(Motion(stamp, *state[self.indices].tolist())):
            self._forget_obstacles()

    def forget(self) -> None:
        """A new episode: what it has seen is no longer there."""
        self._trail.readings.clear()
        self._forget_obstacles()

    def trust(self) -> None:
        """The user vouches for the sensor: drop what is held against it."""

    def rehearse(self) -> None:
        """Load its kernels, so that none is compiled while a command is due."""
        self.body.gaps(np.zeros(1, complex))

    def sense(self, reading: Reading, mount: Mount | None) -> str | None:
        """Take a reading, and the sensor's pose if its frame gave one. Returns any reason not to use it."""
        if mount is None or mount.own_frame:  # some drivers put that label on anything
            mount = self.mount or mount
        readings = self._trail.readings
        if mount is None:
            return self.unplaced(getattr(reading, "frame", ""))
        if fault := self._fault(reading, mount):
            return fault
        if not readings:
            return f"waiting for a {self.noun} that follows the first state"
        if not abs(reading.stamp - readings[-1].stamp) <= LONGEST_SKEW:
            return (
                f"the {self.noun}'s stamp is over {LONGEST_SKEW:g} s from the odometry's: "
                "stamp both from one clock, and check use_sim_time"
            )
        return self._take(reading, mount, self._trail.at(reading.stamp))

    def unplaced(self, frame: str) -> str:
        known = f", as nothing joins its frame '{frame[:60]}' to the robot's" * bool(frame)
        return (
            f"the {self.sensor}'s pose is unknown{known}: write barriers.{self.name}.sensor_pose: "
            f"[x, y, {'z, roll, pitch, ' * (self.noun == 'cloud')}yaw], or publish it on /tf_static"
        )

    def open_ways(self) -> list[bool]:
        """For each of `WAYS`, whether the sensors together see the robot's whole width that way."""
        if any(each.enter_unseen for each in (self, *self.others)):
            return [True] * len(WAYS)
        seen = self.ways
        for other in self.others:
            seen = seen | other.ways
        return list(seen.all(axis=1).tolist())

    def command_limits(self, state: Array, stopping: Stopping) -> Box:
        """Around the stop command."""
        linear, angular = self._top_speeds(state, stopping) if self.placed else (0.0, 0.0)
        ways = [
            linear if is_open else 0.0 for is_open in self.open_ways()[: 2 * len(self.plant.commands) - 2]
        ]
        return [0.0 - most for most in (*ways[1::2], angular)], [*ways[::2], angular]

    def describe(self) -> list[str]:
        corners = ", ".join(f"({x:g}, {y:g})" for x, y in self.footprint or ())
        body = f"with the corners {corners} m" if self.footprint else f"of radius {self.robot_radius:g} m"
        mount, where = self.mount, "the pose that its frame gives"
        if mount:
            where = (
                f"x {mount.x:g} m, y {mount.y:g} m, yaw {mount.yaw:g} rad" + ", upside down" * mount.inverted
            )
        return [
            f"{self.clearance:g} m between what the {self.sensor} sees and a robot {body}",
            f"the {self.sensor} is at {where}" + f", on the topic {self.topic}" * bool(self.topic),
        ]

    def shapes(self, state: Array) -> list[Shape]:
        seen = np.pad(self._seen().T, ((0, 0), (0, 1)))
        body = Shape("outline", self.body.outline(state[self.indices[:3]]), role="body")
        return [body, Shape("spheres", seen, 0.015, "seen")]

    def _fault(self, reading: Any, mount: Mount) -> str | None:
        """Why the reading cannot be understood, if it cannot."""
        raise NotImplementedError

    def _take(self, reading: Any, mount: Mount, pose: Motion) -> str | None:
        """As `sense`, for a reading that was taken with the robot at `pose`."""
        raise NotImplementedError

    def _seen(self) -> Array:
        """The obstacles, without the points that only mark where sight ends, `(2, k)`."""
        raise NotImplementedError

    def _top_speeds(self, state: Array, stopping: Stopping) -> tuple[float, float]:
        return math.inf, math.inf

    def _place(self, points: Array) -> None:
        self.set_discs(points, self._radii)
        self.placed = True

    def _forget_obstacles(self) -> None:
        self.set_discs(np.full((2, self.count), NOWHERE), self._radii)
        self.placed = False

    def _body(self) -> Body:
        if (self.footprint is None) == (self.robot_radius is None):
            raise InputError("give either robot_radius or footprint")
        body = Body(self.footprint) if self.footprint else Body(radius=self.robot_radius or 0.0)
        if body.gaps(np.zeros(1, complex)).item() > 1e-6:
            raise InputError(
                "footprint: it is not around the origin. Measure its corners from the turning centre"
            )
        return body

    def _stated_mount(self) -> Mount | None:
        if (pose := self.sensor_pose) is None:
            return None
        if len(pose) not in (3, 6):
            raise InputError("sensor_pose: write [x, y, yaw], or [x, y, z, roll, pitch, yaw]")
        if (largest := max(pose[2:] if len(pose) == 3 else pose[3:], key=abs)) ** 2 > math.tau**2:
            raise InputError(f"sensor_pose: angles are in radians; {largest:g} looks like degrees")
        return Mount(pose[0], pose[1], pose[2]) if len(pose) == 3 else Mount.of(*pose)


def sensed_among(barriers: Iterable[Barrier]) -> list[Sensed]:
    return [barrier for barrier in barriers if isinstance(barrier, Sensed)]


def introduce(barriers: Sequence[Sensed], default_topic: str) -> None:
    """Tell each of a robot's sensors of the others."""
    for barrier in barriers:
        barrier.topic = barrier.topic or default_topic
        barrier.others = [other for other in barriers if other is not barrier]


def feeds(barriers: Iterable[Barrier]) -> list[list[Sensed]]:
    """The sensed barriers, grouped by the sensor that they read."""
    groups: dict[Any, list[Sensed]] = {}
    for barrier in sensed_among(barriers):
        groups.setdefault((barrier.topic, barrier.noun, barrier.mount), []).append(barrier)
    return list(groups.values())


def along_path(command: Command, low: Command, high: Command) -> list[float]:
    """`command`, slowed as a whole until it is within these. Where its way is barred, it only turns."""
    shares = [
        (most if value > 0 else least) / value if value else 1.0
        for value, least, most in zip(command, low, high, strict=True)
    ]
    if not all(shares[:-1]):
        return [*[0.0] * (len(command) - 1), command[-1] * min(shares[-1], 1.0)]
    return [value * min(*shares, 1.0) for value in command]
