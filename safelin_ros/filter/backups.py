"""Laws that bring a plant which must balance to rest: one derived from its model, or its own."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import linalg

from safelin_ros.arrays import Array
from safelin_ros.filter.room import Room
from safelin_ros.kernels import backups
from safelin_ros.learning.local import NUDGE, LocalModel

EFFORT = 2.0  # the cost of a command over half its range, beside 1 for a state that strays as far as usual
RAMP_TIME = 0.3  # [s]: a rate-limited command is priced by how far it gets in this time
PLANNED_SHARE = 0.75  # of the way from the resting command to each limit; the rest answers surprises
SETTLING = 4.5  # time constants of the slowest mode, for which a path is followed
OWN_TIME = 4.0  # [s], for a plant's own backup
FEWEST_STEPS, MOST_STEPS = 20, 1000
RETREATS = np.array([[0.2], [0.5]])  # shares of the room that a rest point may also keep from each limit
TUBES_KEPT = 1.5  # and the least that it keeps
UNSTEADY = "no linear feedback steadies it at rest. Give the plant a `backup` method"
SLOW = (
    f"it takes over {MOST_STEPS} ticks to come to rest. Raise plant.dt, or give the plant a `backup` method"
)


class Laws(NamedTuple):
    """Some laws `offsets[law] + gains @ state` for each step, as `kernels.backups` takes them."""

    gains: Array
    offsets: Array
    ends: Array

    def only(self, index: int) -> "Laws":
        return self._replace(offsets=self.offsets[index : index + 1])


class Backup:
    """A plant's own `backup` method."""

    fault: str | None = None  # why there is none
    affine = False  # its `laws` hold away from the path at which they were taken

    def __init__(self, room: Room) -> None:
        self.room, self.plant = room, room.plant
        self.rest = room.home  # `[state, command]`
        self.steps = min(max(round(OWN_TIME / self.plant.dt), FEWEST_STEPS), MOST_STEPS)
        self.limits = np.array([self.plant.command_low, self.plant.command_high, self.plant.command_step])

    def design(self, model: LocalModel) -> None:
        """Fit it to this model."""

    def laws(self, state: Array, rows: Array, tube: Array) -> Laws:
        """The choices for taking over at `state`, given the limits and the tube where a path ends."""
        gains = np.zeros((self.steps, len(self.plant.commands), len(state)))
        return Laws(gains, np.tile(self.plant.backup(state), (1, self.steps, 1)), self.limits)

    def choose(self, index: int) -> None:
        """That one of the last `laws` is now in force."""

    def forget(self) -> None:
        """A new episode."""

    def path(self, maps: Array, knots: Array, law: Laws, start: Array, fixed: Array) -> tuple[Array, Laws]:
        """As `kernels.backups.roll`; and the law near that path."""
        n, (low, high, change), last = len(start), self.limits, fixed[0]
        path = np.zeros((self.steps + 1, maps.shape[2]))
        path[0, :n], path[:, -1] = start, 1.0
        for step, (point, knot) in enumerate(zip(path, knots.tolist(), strict=False), 1):
            wanted = fixed[step] if step < len(fixed) else self.plant.backup(point[:n])
            ramped = np.minimum(np.maximum(wanted, last - change), last + change)
            point[n:-1] = last = np.minimum(np.maximum(ramped, low), high)
            path[step, :n] = maps[knot] @ point
        states, nudges = path[:-1, :n], NUDGE * self.plant.state_scale
        around = self.plant.backup(states[:, None] + np.vstack([0 * nudges, np.diag(nudges)]))
        gains = np.ascontiguousarray((around[:, 1:] - around[:, :1]).swapaxes(1, 2) / nudges)
        gains *= ((low < around[:, 0]) & (around[:, 0] < high))[..., None]
        offsets = around[:, 0] - (gains @ states[..., None])[..., 0]
        return np.ascontiguousarray(path[:, :-1]), Laws(gains, offsets[None], self.limits)


class Regulator(Backup):
    """Clipped LQR toward a rest point. With `m` commands those form an `m`-dimensional family."""

    affine = True

    def __init__(self, room: Room) -> None:
        super().__init__(room)
        self._goal = room.home
        self.fault = room.fault or UNSTEADY
        if not room.fault and (slowest := self._design(LocalModel(room.dynamics), room.home)) < 1 - 1e-6:
            self.steps = max(math.ceil(-SETTLING / math.log(max(slowest, 0.1))), FEWEST_STEPS)
            self.fault = SLOW if self.steps > MOST_STEPS else None

    def design(self, model: LocalModel) -> None:
        """Where that fails, the last design stays."""
        (base,), (settled,) = self.room.settle(model, self._goal[None])
        low, high, _ = self.limits
        if settled and ((low < base[-len(low) :]) & (base[-len(low) :] < high)).all():
            self._design(model, base)

    def laws(self, state: Array, rows: Array, tube: Array) -> Laws:
        """Toward the rest point of least cost, toward some further inside, and toward the last one."""
        n, away = len(state), self.plant.difference(state, self.rest[: len(state)])
        nearest = self.rest + self._aim @ away
        nearest[:n] += state - away - self.rest[:n]  # whole turns
        margins = np.empty((1 + len(RETREATS), len(tube)))
        margins[0], margins[1:] = np.minimum(TUBES_KEPT * tube, RETREATS[-1]), RETREATS
        self._goals = np.vstack([backups.retreats(nearest, self._slides, rows, margins), self._goal])
        offsets = self._goals[:, n:] - self._goals[:, :n] @ self._gain.T
        return Laws(
            self._gain[None].repeat(self.steps, 0), offsets[:, None].repeat(self.steps, 1), self._ends
        )

    def choose(self, index: int) -> None:
        self._goal = self._goals[index]

    def forget(self) -> None:
        self._goal = self.rest

    def path(self, maps: Array, knots: Array, law: Laws, start: Array, fixed: Array) -> tuple[Array, Laws]:
        return backups.roll(maps, knots, law.gains, law.offsets[0], law.ends, start, fixed), law

    def _design(self, model: LocalModel, base: Array) -> float:
        """Returns the share of its slowest mode that is left after a step."""
        room, plant, n = self.room, self.plant, len(self.plant.states)
        maps, kept, units = model.linearise(base[None])[0][0], room.matters, room.units
        size = int(kept.sum())
        a, b = np.hsplit(maps[kept][:, :-1][:, room.free] * units / units[:size, None], [size])
        span = np.minimum((plant.command_high - plant.command_low) / 2, RAMP_TIME / plant.dt * self.limits[2])
        effort = np.diag(EFFORT * (plant.command_scale / span) ** 2)
        with suppress(np.linalg.LinAlgError, ValueError):
            cost = linalg.solve_discrete_are(a, b, np.eye(size), effort)
            gain = -np.linalg.solve(effort + b.T @ cost @ b, b.T @ cost @ a)
            family = np.linalg.svd(room.restlessness(maps))[2][size:].T
            slides = family @ np.linalg.pinv(family[:size].T @ cost @ family[:size], 1e-9) @ family[:size].T
            slowest = float(np.abs(np.linalg.eigvals(a + b @ gain)).max())
            if slowest < 1:
                self.rest, self._gain = base, np.zeros((len(base) - n, n))
                self._aim, self._slides = np.zeros((2, len(base), n))
                self._gain[:, kept] = units[size:, None] * gain / units[:size]
                self._aim[np.ix_(room.free, kept)] = units[:, None] * (slides @ cost) / units[:size]
                slides *= np.linalg.norm(cost, 2)
                self._slides[np.ix_(room.free, kept)] = units[:, None] * slides * units[:size]
                self._ends = self.limits.copy()
                self._ends[:2] = base[n:] + PLANNED_SHARE * (self.limits[:2] - base[n:])
                return slowest
        return math.inf


def backup_of(room: Room) -> Backup:
    return Backup(room) if room.plant.has_backup else Regulator(room)
