"""What is known around one backup path: the model, the limits and the tube, each affine at each step."""

import math
from collections.abc import Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Belief
from safelin_ros.filter.backups import Backup, Laws
from safelin_ros.filter.certificate import Situation
from safelin_ros.filter.room import planes
from safelin_ros.filter.settings import SafetySettings
from safelin_ros.kernels import backups
from safelin_ros.learning.local import Likeliest
from safelin_ros.limits import Barrier

EVERY_STEP, GROWTH = 20, 1.25  # the model is taken at each of the first steps, and then ever more rarely
TUBE_TIME, FEWEST_TUBE_STEPS = 1.0, 10  # [s] over which the tube grows; by then the backup holds it
STRAYING = 2.0  # of a state's usual size: how far its last pace may take it in the time of another path
HELD_TICKS = 2  # a command is taken to stand for so many, as the next state may be lost
STAND_OFF = 0.01  # of each room, for what a tube of first order misses
SWING_ROUNDS, SWUNG = 8, 0.5  # states that swing freely get so many steps more, to move by under so much
FALLEN = 1.0  # rooms beyond a limit
FURTHEST = 10.0  # of a state's scale from the start, at which the model is asked


class Foresight:
    """A user's `step` cannot be compiled. So the model is taken along a whole path in one batch, and paths
    near that one are rolled out on its slopes. Taking it anew along such a path is a Newton step.
    """

    def __init__(self, backup: Backup, barriers: Sequence[Barrier], sizes: Array) -> None:
        """`sizes` is each row's room, in which clearances are counted."""
        self._backup, self._barriers, self._sizes, room = backup, barriers, sizes, backup.room
        steps, plant = backup.steps, backup.plant
        later = EVERY_STEP * GROWTH ** np.arange(math.ceil(math.log(steps / EVERY_STEP, GROWTH)))
        self._taken_at = np.unique(np.minimum(np.append(np.arange(EVERY_STEP), later), steps - 1).astype(int))
        self._knots = np.abs(np.arange(steps)[:, None] - self._taken_at).argmin(axis=1)
        self._tube_steps = max(round(TUBE_TIME / plant.dt), FEWEST_TUBE_STEPS)
        self._stillness = np.where(room.matters & ~room.swings.any(), STRAYING * room.usual / steps, np.inf)
        self.tube = np.zeros((steps + 1, len(sizes)))
        self.forget()

    def forget(self) -> None:
        self.blank = True

    def start(self, situation: Situation, model: Likeliest, settings: SafetySettings) -> Laws:
        """Begin a tick. Returns the backup's choices."""
        belief, plant, steps = situation.belief, self._backup.plant, self._backup.steps
        self._belief, self._model, self.hold = belief, model, min(HELD_TICKS * belief.hold, steps // 4)
        self.delays = np.minimum(belief.delays, steps // 2)
        self._sent = situation.sent.at(belief.time + plant.dt * np.arange(-0.5 - self.delays.max(), 0))
        tests = max(len(self._sizes), 1) * self._tube_steps * max(settings.risk_horizon / plant.dt, 1.0)
        self._deviations = math.sqrt(2 * math.log(tests / settings.delta))
        if self.blank:
            self._take(
                np.tile(np.append(belief.state, self._backup.room.home[len(belief.state) :]), (steps + 1, 1))
            )
        self._maps[: EVERY_STEP - 1] = self._maps[1:EVERY_STEP]  # a step has passed
        self.states = [self._after_flight(delay) for delay in self.delays.tolist()]  # where a command acts
        return self._backup.laws(self.states[0], self._rows[-1], self.tube[-1])

    def slack(self, laws: Laws, commands: Array, tube: float = 1.0) -> Array:
        """`(laws, commands, rows + 1)`, with that share of the tube. With no commands, the backup's own."""
        hold, tried = (self.hold, commands) if len(commands) else (0, self._sent[:1])
        ahead = self._belief.state, self._sent, self.delays, tried, hold
        limits = self._rows, self.tube if tube == 1 else tube * self.tube, self._stillness
        arguments = self._maps, self._knots, *laws, *ahead, *limits
        return backups.slacks(*arguments)

    def look_along(self, law: Laws, commands: Array) -> tuple[Laws, float]:
        """Take all anew along the path of `commands`, one or none, and then of `law`.

        Returns the law there, and by how much that moved the path, in usual sizes.
        """
        fixed, belief = np.vstack([self._in_flight, commands.repeat(self.hold, axis=0)]), self._belief
        room = self._backup.room
        for _ in range(SWING_ROUNDS):
            path, law = self._backup.path(self._maps, self._knots, law, belief.state, fixed)
            features = self._take(path)
            again = backups.roll(
                self._maps, self._knots, law.gains, law.offsets[0], law.ends, belief.state, fixed
            )
            moved = np.abs(again - path)[:, : len(belief.state)].max(axis=0) / room.usual
            if moved.max(where=room.swings, initial=0.0) < SWUNG:
                break
        self._widen(belief, law, features)
        return law, float(moved[room.matters].max())

    @property
    def _in_flight(self) -> Array:
        """Under the likeliest delay, and the command before them."""
        return self._sent[-1 - self.delays[0] :]

    def _after_flight(self, delay: int) -> Array:
        state = self._belief.state
        for knot, command in zip(self._knots, self._sent[len(self._sent) - delay :], strict=False):
            state = self._maps[knot] @ np.concatenate([state, command, [1.0]])
        return state

    def _take(self, path: Array) -> Array:
        """Returns the features at the knots."""
        state, furthest = self._belief.state, FURTHEST * self._backup.plant.state_scale
        states = path[:, : len(state)]
        states[:] = np.fmin(np.fmax(states, state - furthest), state + furthest)
        self._rows = planes(self._barriers, states) / self._sizes[:, None]
        # Slopes from beyond a fall would make every later path fall too.
        lowest = ((self._rows[..., :-1] @ states[..., None])[..., 0] + self._rows[..., -1]).min(
            1, initial=0.0
        )
        fallen = np.minimum.accumulate(lowest)[self._taken_at, None] < lowest[0] - FALLEN
        with np.errstate(all="ignore"):
            maps, features = self._model.linearise(
                np.where(fallen, self._backup.room.home, path[self._taken_at])
            )
        self.blank = not math.isfinite(
            maps.sum()
        )  # nothing is certified on it, and the next tick starts afresh
        self._maps = np.nan_to_num(maps, nan=backups.WILD) if self.blank else maps
        return features

    def _widen(self, belief: Belief, law: Laws, features: Array) -> None:
        noise, delay = belief.noise, int(self.delays.max())
        knots, white = self._knots[: self._tube_steps + delay], self._model.doubts(features, noise.step)
        errors = noise.persistent, noise.doubt, delay, self.hold
        of_model, of_noise = backups.widths(self._maps, knots, law.gains, white, *errors)
        widths = (of_model + self._deviations * of_noise)[np.minimum(np.arange(len(self._rows)), len(knots))]
        self.tube = STAND_OFF + np.fmin(
            (np.abs(self._rows[..., :-1]) @ widths[..., None])[..., 0], backups.WILD
        )
