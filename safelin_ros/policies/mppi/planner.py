"""One MPPI update: perturb the plan, roll out, and average by cost."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant
from safelin_ros.policies.mppi.rollout import REAL, by_sample

FINEST = 0.1  # the smallest perturbations, as a share of the largest
DOUBLETS = 4  # one sample in so many


class Planner:
    """Holds `plan`, `(steps, m)`, and moves it to the mean of the samples weighted by `exp(-score)`.

    Perturbations are piecewise linear in time, with `knot_steps` between knots, since white noise averages
    out before a plant responds. Their sizes range from `spread` down, so that one update both explores and
    refines. The first sample is the plan itself. Some are doublets, a push and then its opposite: those move
    a plant and leave it there, which noise hardly ever does.
    """

    def __init__(self, plant: Plant, steps: int, samples: int, spread: float, knot_steps: float) -> None:
        self._plant = plant
        self._commands = by_sample(steps, samples, len(plant.commands))
        self._low, self._high, self._rate = (
            limit.astype(REAL)[:, None]
            for limit in (plant.command_low, plant.command_high, plant.command_step)
        )
        knots = np.arange(0, steps - 1 + knot_steps, knot_steps)
        self._hats = np.maximum(1 - np.abs(np.arange(steps)[:, None] - knots) / knot_steps, 0).astype(REAL)
        sizes = np.concatenate([[0], np.geomspace(FINEST, 1, samples - 1)])
        self._sizes: Array = (spread * plant.command_scale[:, None] * sizes).astype(REAL)
        self.reset()

    def reset(self, plan: Array | None = None) -> None:
        self.plan: Array = (
            np.tile(self._plant.stop_command, (len(self._commands), 1)) if plan is None else plan
        )
        self._last = self._plant.stop_command  # the command just before the plan

    def shift(self, steps: int) -> None:
        """Drop the commands that are past. The last one fills the gap."""
        if steps > 0:
            kept = self.plan[np.minimum(np.arange(-1, len(self.plan)) + steps, len(self.plan) - 1)]
            self._last, self.plan = kept[0], kept[1:]

    def update(self, rng: np.random.Generator, score: Callable[[Array], Array], fixed: int = 0) -> None:
        """`score` maps commands `(steps, samples, m)` to `(samples,)`. The first `fixed` steps are kept."""
        commands = self._commands.swapaxes(1, 2)
        noise = rng.standard_normal((self._hats.shape[1], *self._sizes.shape), REAL) * self._sizes
        np.dot(self._hats, noise.reshape(len(noise), -1), out=commands.reshape(len(commands), -1))
        self._add_doublets(rng, commands[..., 1::DOUBLETS], fixed)
        commands[:fixed] = 0
        commands += self.plan.astype(REAL)[..., None]
        self._limit(commands)
        scores = score(self._commands)
        if np.isfinite(best := scores.min()):
            weights = np.exp(best - scores)
            mean = commands.dot((weights / weights.sum()).astype(REAL)).astype(float)
            self.plan = np.clip(mean, self._plant.command_low, self._plant.command_high)

    def _add_doublets(self, rng: np.random.Generator, commands: Array, start: int) -> None:
        """They begin at `start`, and take the place of the noise in `commands`, `(steps, m, count)`."""
        steps, count = len(commands), commands.shape[-1]
        halves = 1 + np.floor(rng.random(count) ** 2 * steps / 2)
        phases = (np.arange(steps)[:, None] - start) // halves
        shapes = np.subtract(phases == 0, phases == 1, dtype=REAL)[:, None]
        commands[:] = shapes * (self._sizes[:, 1::DOUBLETS] * rng.standard_normal(commands.shape[1:], REAL))

    def _limit(self, commands: Array) -> None:
        np.minimum(commands, self._high, out=commands)
        np.maximum(commands, self._low, out=commands)
        if np.isfinite(self._rate).any():
            for last, command in pairwise([self._last[:, None], *commands]):
                np.minimum(command, last + self._rate, out=command)
                np.maximum(command, last - self._rate, out=command)
