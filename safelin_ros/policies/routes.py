"""Choosing a route waypoint by waypoint with PO-LSBE, while the routes' costs keep changing."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.learning.ball import Ball
from safelin_ros.policies.learner import Learner
from safelin_ros.policies.po_lsbe import PoLsbe
from safelin_ros.policies.setpoint import Setpoint
from safelin_ros.settings import NonNegative, Positive, about

Stage = Annotated[list[tuple[float, float]], Field(min_length=1, max_length=8)]


class Routes(Learner):
    """A mobile robot drives to one waypoint of each stage in turn. Each such leg is a step of PO-LSBE.

    Its state is the waypoint last reached, its action the next one, and each pair has a feature of its own.
    A leg's loss is `time_loss` times its duration plus whatever `feel` was given on the way, cut to [-1, 1].
    """

    takes_losses: ClassVar[bool] = True

    stages: Annotated[
        list[Stage],
        Field(min_length=1, max_length=50),
        about("For each leg, the `[x, y]` it may end at [m]."),
    ]
    episodes: Annotated[int, Field(ge=1), about("How many trips are planned; sets the step size.")] = 1000
    time_loss: Annotated[NonNegative, about("Loss per second of travel. Keep a leg's loss below 1.")] = 0.05
    reach: Annotated[Positive, about("A waypoint counts as reached within this distance [m].")] = 0.3
    leg_timeout: Annotated[Positive, about("A leg that takes this long is given up, at a loss of 1 [s].")] = (
        20.0
    )
    gain: Annotated[Positive, about("How fast the distance to a waypoint is closed [1/s].")] = 3.0

    def prepare(self) -> None:
        if not self.plant.mobile:
            raise InputError("policy: `routes` needs a mobile plant, such as diff_drive or point_mass")
        width = max(map(len, self.stages))
        self._features = np.eye(width * width).reshape(width, width, -1)
        # Blocks twice as long as PO-LSBE's default: with shorter ones a run can settle on a poor route.
        seed, rollouts = int(self.rng.integers(2**31)), max(2, round(math.sqrt(self.episodes)))
        self.chooser = PoLsbe(self._features, len(self.stages), self.episodes, seed, rollouts=rollouts)
        self.fixed_route: Sequence[int] | None = None  # waypoints to take in place of the learner's choice
        self._clipped = False
        self._driver = Setpoint(self.dynamics, {"gain": self.gain}, 0, self.toolkit)
        self._forget_trip()

    def planned_episodes(self) -> int:
        return self.episodes

    def earlier_episodes(self) -> int:
        return self.chooser.episodes_finished

    def warning(self) -> str:
        cut = "some legs' losses were cut to [-1, 1]: scale the losses and policy.time_loss down"
        return cut if self._clipped else ""

    def begin_episode(self, ball: Ball) -> None:
        self._forget_trip()

    def _forget_trip(self) -> None:
        self.route: list[int] = []  # the waypoint chosen at each stage so far
        self.losses: list[float] = []
        self._actions: list[int] = []
        self._leg_start = 0.0
        self._arrived = False

    def act(self, time: float, state: Array) -> Array:
        if not self.route:
            self._start_leg(time)
        elif not self._arrived:
            self._advance(time, state)
        return self._driver.act(time, state)

    def _advance(self, time: float, state: Array) -> None:
        duration = time - self._leg_start
        reached = math.dist(state[:2], self._waypoint) <= self.reach
        if not reached and duration < self.leg_timeout:
            return
        self.losses[-1] += self.time_loss * duration if reached else max(1.0 - self.losses[-1], 0.0)
        self._arrived = len(self.route) == len(self.stages)
        if not self._arrived:
            self._start_leg(time)

    def _start_leg(self, time: float) -> None:
        step = len(self.route)
        if self.fixed_route is None:
            action = self.chooser.act(step, self.route[-1] if self.route else 0)
        else:
            action = self.fixed_route[step]
        self._actions.append(action)
        self.route.append(action % len(self.stages[step]))  # a narrow stage repeats its waypoints
        self.losses.append(0.0)
        self._leg_start, self._waypoint = time, self.stages[step][self.route[-1]]
        self._driver.aim(dict(zip(self.plant.states[:2], self._waypoint, strict=True)))

    def feel(self, loss: float) -> None:
        if self.losses and math.isfinite(loss):
            self.losses[-1] += loss

    def finished(self, time: float) -> bool:
        return self._arrived

    def end_episode(self, states: Array, commands: Array) -> float:
        losses = np.clip(self.losses, -1.0, 1.0)
        self._clipped |= bool((losses != self.losses).any())
        if self.fixed_route is None:
            self.chooser.finish_episode([0, *self.route[:-1]], self._actions, losses)
        return float(losses.sum())

    def save_beside(self, model: Path) -> None:
        self.chooser.save(_beside(model))

    def resume_beside(self, model: Path) -> None:
        if not (path := _beside(model)).exists():
            return
        saved = PoLsbe.load(path, self._features)
        if saved.horizon != len(self.stages):
            raise InputError(
                f"{path} was learned on {saved.horizon} stages, but policy.stages has {len(self.stages)}. "
                "Move that file away to learn the routes afresh."
            )
        self.chooser = saved


def _beside(model: Path) -> Path:
    return model.with_suffix(".routes.npz")
