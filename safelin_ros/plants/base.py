"""The base class of every plant."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from safelin_ros.arrays import Array, wrap
from safelin_ros.errors import InputError, unknown_name
from safelin_ros.plants.settings import PlantSettings
from safelin_ros.settings import configure, validate


class Plant:
    """A nominal model `x' = f(x, u)`, and the features in which its error is learned.

    A subclass names its `states` and `commands`, declares physical parameters as annotated attributes,
    and writes `step`. Every method is batched: states are `(..., n)`, commands `(..., m)`, with the same
    leading shape.
    """

    states: Sequence[str] = ()
    commands: Sequence[str] = ()
    ranges: Mapping[str, tuple[float, float]] = {}  # where each state usually is; (-1, 1) if left out
    rates: Mapping[str, str] = {}  # position: its velocity. Limits on these positions look ahead.
    units: dict[str, str] = {}  # of states and commands, for `safelin check`
    angles: Sequence[str] = ()  # states whose differences wrap at pi
    drives: Mapping[str, str] = {}  # command: the state it acts on; by default the one it moves most
    groups: Sequence[int] = ()  # per state, which set of features explains it; by default all share one
    joints: Sequence[str] = ()  # names in JointState, one for each entry of `rates`
    mobile: bool = False  # speaks Odometry and Twist; its first two states are x and y
    velocity_commanded: bool = False  # the stop command brings it to rest
    linear: bool = False  # `step` and `features` are affine in state and command together

    @property
    def drive_family(self) -> str:
        """The candidate drives that stand for it, in `learning.bank`. Empty where `step` must be believed."""
        return ""

    @property
    def most_curvature(self) -> float:
        """Of the path of a base that turns only by steering [1/m]; zero for any other plant."""
        return 0.0

    def __init__(self, settings: PlantSettings, where: str = "plant.parameters") -> None:
        self.settings = settings
        self.dt = settings.dt
        configure(self, Plant, settings.parameters, where)
        limits = {**self.prepare(), **settings.command_limits}
        self.command_low, self.command_high = self._command_limits(limits)
        self.command_scale = np.maximum(-self.command_low, self.command_high)
        self.full_command = np.where(
            self.command_high < self.command_scale, self.command_low, self.command_high
        )
        self.command_step = self.dt * self.command_vector(
            settings.command_rate_limits, "plant.command_rate_limits", np.inf
        )
        self.stop_command = self._stop_command()
        own = validate(PlantSettings, {"type": "", "dt": self.dt, "ranges": self.ranges}, type(self).__name__)
        self.ranges = {**dict.fromkeys(self.states, (-1.0, 1.0)), **own.ranges, **settings.ranges}
        self.state_low, self.state_high = (
            self.state_vector({name: ends[side] for name, ends in self.ranges.items()}, "plant.ranges")
            for side in (0, 1)
        )
        self.state_scale = np.maximum(-self.state_low, self.state_high)
        self.joints = self._joint_names()
        self.angle_indices = [self.index(name) for name in self.angles]
        self.rate_matrix = np.zeros((len(self.states),) * 2)
        for position, velocity in self.rates.items():
            self.rate_matrix[self.index(velocity), self.index(position)] = 1.0

    def prepare(self) -> Mapping[str, tuple[float, float]]:
        """Finish the description once the parameters are set. Returns default command limits."""
        return {}

    def step(self, state: Array, command: Array) -> Array:
        """The state after `dt` with `command` held."""
        raise NotImplementedError("write step(self, state, command)")

    def backup(self, state: Array) -> Array:
        """Optional: a command that brings the plant to a safe rest, `(..., m)`. By default one is derived."""
        raise NotImplementedError

    @property
    def has_backup(self) -> bool:
        return type(self).backup is not Plant.backup

    def restart(self) -> None:
        """A new episode, for a simulated plant that holds more than its state."""

    def odometry(self, state: Array) -> Array:
        """For a simulated plant: what its own sensors can know of the true `state`."""
        return state

    def features(self, state: Array, command: Array) -> Array:
        """Dimensionless terms of about unit size, `(..., r)`, or `(..., groups, r)`. A constant is added."""
        return np.concatenate([state / self.state_scale, command / self.command_scale], axis=-1)

    def rate(self, state: Array) -> Array:
        """The time derivative of each position, and zero for the other states, `(..., n)`."""
        return state @ self.rate_matrix

    def travel_between(self, state: Array, next_state: Array) -> Array:
        """In each velocity's place, how far it took the plant between the states; elsewhere zero."""
        return self.difference(next_state, state) @ self.rate_matrix.T

    def stated_lags(self) -> Array:
        """For a plant with a `drive_family`: the user's guess at each command's lag [s], `(m,)`."""
        raise NotImplementedError

    def sway(self, state: Array, lookahead: float) -> Array | None:
        """How far a turning robot leaves its straight line within `lookahead` [m], `(...)`."""
        return None

    def lookahead(self, braking: Array) -> float:
        """The look-ahead that limits on its position need, given each command's braking time [s], `(m,)`."""
        return float(braking.max())

    @property
    def has_linear_rate(self) -> bool:
        return type(self).rate is Plant.rate

    def difference(self, state: Array, other: Array) -> Array:
        """`state - other`, the short way round for angles."""
        difference = state - other
        for index in self.angle_indices:
            difference[..., index] = wrap(difference[..., index])
        return difference

    def with_parameters(self, parameters: Mapping[str, Any], where: str) -> "Plant":
        """The same plant with some parameters replaced; `where` names them in errors."""
        merged = {**self.settings.parameters, **parameters}
        return type(self)(self.settings.model_copy(update={"parameters": merged}), where)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[Array, Array]:
        """States and commands drawn uniformly from the ranges and the command limits."""
        return (
            rng.uniform(self.state_low, self.state_high, (count, len(self.states))),
            rng.uniform(self.command_low, self.command_high, (count, len(self.commands))),
        )

    def index(self, state: str) -> int:
        if state not in self.states:
            raise unknown_name("state", state, self.states)
        return self.states.index(state)

    def state_vector(self, values: Mapping[str, float], where: str, default: Any = 0.0) -> Array:
        """Named values in the plant's order; `where` names them in errors."""
        return _vector(values, self.states, "state", where, default)

    def command_vector(self, values: Mapping[str, float], where: str, default: Any = 0.0) -> Array:
        return _vector(values, self.commands, "command", where, default)

    def _command_limits(self, limits: Mapping[str, tuple[float, float]]) -> tuple[Array, Array]:
        if not self.states or not self.commands:
            raise InputError(f"{type(self).__name__} must name its `states` and `commands`")
        if any(
            isinstance(names, str) or len(set(names)) < len(names) for names in (self.states, self.commands)
        ):
            raise InputError("`states` and `commands` are tuples of different names; write one as ('force',)")
        low, high = (
            self.command_vector({name: ends[side] for name, ends in limits.items()}, "plant.command_limits")
            for side in (0, 1)
        )
        for name in self.commands:
            if name not in limits:
                raise InputError(f"plant.command_limits.{name}: is required; write [low, high]")
        return low, high

    def _stop_command(self) -> Array:
        stop = self.command_vector(self.settings.stop_command or {}, "plant.stop_command")
        for name, value, low, high in zip(
            self.commands, stop, self.command_low, self.command_high, strict=True
        ):
            if not low <= value <= high:
                raise InputError(f"plant.stop_command.{name}: {value:g} must be within [{low:g}, {high:g}]")
        return stop

    def _joint_names(self) -> Sequence[str]:
        own, given = self.joints or tuple(self.rates), self.settings.joints
        if given and (len(given) != len(own) or len(set(given)) != len(given)):
            raise InputError(f"plant.joints: give {len(own)} different names, for {', '.join(own)}")
        return tuple(given or own)


def _vector(values: Mapping[str, float], names: Sequence[str], kind: str, where: str, default: Any) -> Array:
    vector = np.full(len(names), default, dtype=float)
    for name, value in values.items():
        if name not in names:
            raise InputError(f"{where}: {unknown_name(kind, name, names)}")
        vector[names.index(name)] = value
    return vector
