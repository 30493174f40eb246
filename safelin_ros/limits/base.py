"""The base classes of every barrier."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.limits.shape import Shape
from safelin_ros.plants import Plant
from safelin_ros.plants.validation import trial_points, try_batched, unbraked_states
from safelin_ros.settings import configure, options_of

LEAST_DEGREES = 20.0  # more than three turns, were it in radians


class Barrier:
    """Limits `h(x) >= 0`. A subclass declares its options as annotated attributes and writes `value`.

    A limit on a position needs nothing more: the filter works out when to brake for it.
    """

    axes: slice = slice(None)  # the states that `gradient` covers
    convex: bool = False  # every tangent plane lies below `h`, so one tangent serves a whole tick
    sensed: bool = False  # it is a `Sensed`: `value` knows only what the sensor has seen
    count: int = 0  # how many limits it holds
    live: bool = False  # its sensor shows where the limits are now, whatever the state says

    def __init__(
        self, plant: Plant, options: Mapping[str, Any], name: str = "barrier", lookahead: float | None = None
    ) -> None:
        self.plant, self.name, self.lookahead = plant, name, lookahead
        configure(self, Barrier, options, f"barriers.{name}")
        try:
            self.prepare()
            self._check_shapes()
        except InputError as error:
            raise InputError(f"barriers.{name}: {error}") from error

    @property
    def stand_off(self) -> float:
        """How much of `value` is a margin, so that only beyond it is the limit really crossed."""
        return 0.0

    def prepare(self) -> None:
        """Precompute from the options. Raise InputError if they make no sense."""

    def value(self, state: Array) -> Array:
        """`h` for states `(..., n)`: shape `(...)` for one limit, or `(..., count)`."""
        raise NotImplementedError("write value(self, state)")

    def gradient(self, state: Array) -> Array:
        """`dh/dx`, `(..., n)` or `(..., count, n)`. By central differences, unless a subclass writes it."""
        steps = np.diag(1e-6 * self.plant.state_scale)
        state = state[..., None, :]
        rise = self.values(state + steps) - self.values(state - steps)
        return rise.swapaxes(-1, -2) / (2 * steps.diagonal())

    def values(self, state: Array) -> Array:
        """`h`, always as `(..., count)`."""
        return np.reshape(self.value(state), (*state.shape[:-1], -1))

    def tangent(self, state: Array, lookahead: float) -> tuple[Array, Array]:
        """The plane that stands for each limit near `state`: `(..., count)` and `(..., axes, count)`."""
        values = self.values(state)
        return values, np.reshape(self.gradient(state), (*values.shape, -1)).swapaxes(-1, -2)

    def describe(self) -> list[str]:
        """Each limit as it was understood, with units."""
        cls: type = type(self)
        options = [f"{name} {getattr(self, name)}" for name in options_of(cls, Barrier).model_fields]
        return [f"{type(self).__name__} with {', '.join(options)}" if options else type(self).__name__]

    def shapes(self, state: Array) -> list[Shape]:
        """What to draw for it."""
        return []

    def _check_shapes(self) -> None:
        if self.sensed:
            return
        name, states = type(self).__name__, trial_points(self.plant)[0]
        shape = try_batched(f"{name}.value", self.value, states).shape[2:]
        if len(shape) > 1 or shape == (0,):
            raise InputError(f"{name}.value returns shape {shape} for one state; expected () or (count,)")
        self.count = shape[0] if shape else 1
        limited = Barrier.gradient(self, states).any(axis=(0, 1, 2))
        for index in np.flatnonzero(limited & unbraked_states(self.plant)).tolist():
            state = self.plant.states[index]
            raise InputError(
                f"commands reach '{state}' only through its velocity, so the filter would brake too late. "
                f"In {type(self.plant).__name__}, write rates = {{'{state}': 'its velocity'}}"
            )
        if type(self).gradient is Barrier.gradient:
            return
        given, numeric = (
            try_batched(f"{name}.gradient", self.gradient, states),
            Barrier.gradient(self, states),
        )
        if given.shape[2:] != (*shape, states.shape[-1]):
            raise InputError(
                f"{name}.gradient returns shape {given.shape[2:]}; expected {(*shape, states.shape[-1])}"
            )
        if not np.allclose(
            given.reshape(numeric.shape), numeric, rtol=1e-3, atol=1e-4 * np.abs(numeric).max()
        ):
            raise InputError(f"{name}.gradient is not the slope of its value; correct it, or leave it out")


class LinearBarrier(Barrier):
    """`h = x @ normals + offsets`. A subclass sets both in `prepare`."""

    convex = True

    def set_planes(self, normals: Array, offsets: Array) -> None:
        """`normals` is `(n, count)`."""
        self.normals, self.offsets = normals, offsets

    def value(self, state: Array) -> Array:
        return state @ self.normals + self.offsets

    def tangent(self, state: Array, lookahead: float) -> tuple[Array, Array]:
        return self.value(state), self.normals


def state_bounds(plant: Plant, barriers: Sequence[Barrier]) -> Array:
    """The tightest lower and upper bound on each state alone, `(2, n)`; infinite where there is none."""
    sides = np.full((2, len(plant.states)), np.inf)  # how far it may go down, and up
    for barrier in barriers:
        if isinstance(barrier, LinearBarrier):
            for normal, offset in zip(barrier.normals.T, barrier.offsets, strict=True):
                if len(bounded := np.flatnonzero(normal)) == 1:
                    side = int(normal[bounded[0]] < 0), bounded[0]
                    sides[side] = min(sides[side], offset / abs(normal[bounded[0]]))
    return sides * [[-1.0], [1.0]]


def interval(plant: Plant, name: str, low: float | None, high: float | None, unit: str | None = None) -> str:
    """A limit on one state or command, in words."""
    ends = f"from {low:g} to {high:g}" if low is not None and high is not None else None
    ends = ends or (f"at least {low:g}" if high is None else f"at most {high:g}")
    return f"{name} {ends} {plant.units.get(name, '') if unit is None else unit}".rstrip()


def refuse_degrees(plant: Plant, name: str, *ends: float | None) -> None:
    largest = max(abs(end or 0.0) for end in ends)
    if largest >= LEAST_DEGREES and (name in plant.angles or plant.units.get(name) in ("rad", "rad or m")):
        raise InputError(
            f"'{name}' is in radians, and {largest:g} looks like degrees: that is {math.radians(largest):.3g}"
        )


def planar_axes(plant: Plant) -> slice:
    """Where `x` and `y` are in the plant's state."""
    first = plant.index("x")
    if plant.index("y") != first + 1:
        raise InputError("the plant's state 'y' must come right after 'x'")
    return slice(first, first + 2)
