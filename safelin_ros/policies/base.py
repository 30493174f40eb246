"""The base class of the policies that supply nominal commands."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.condition import Condition
from safelin_ros.filter.room import Room
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.settings import configure

BUILT_IN = {
    "setpoint": "safelin_ros.policies.setpoint:Setpoint",
    "constant": "safelin_ros.policies.hostile:Constant",
    "square": "safelin_ros.policies.hostile:Square",
    "random": "safelin_ros.policies.hostile:Random",
    "mppi": "safelin_ros.policies.mppi:Mppi",
    "routes": "safelin_ros.policies.routes:Routes",
}


class Toolkit(NamedTuple):
    """What a scenario lends to a policy that plans. Nothing in it reaches the simulator."""

    resolve: Callable[..., Any]  # (name, built_in, where=...) to the object that `module:name` stands for
    condition: Callable[[Ball], Condition]  # a new barrier condition on a ball
    prior: Callable[[], Ball]
    room: Callable[[], Room | None]  # of a filter that brakes by a backup law


class Policy:
    """A subclass declares its options as annotated attributes, and writes `act`."""

    def __init__(self, dynamics: Dynamics, options: Mapping[str, Any], seed: int, toolkit: Toolkit) -> None:
        self.toolkit = toolkit
        self.dynamics, self.plant = dynamics, dynamics.plant
        self.rng = np.random.default_rng([seed, 1])
        configure(self, Policy, options, "policy")
        self.prepare()

    def prepare(self) -> None:
        """Precompute from the options."""

    def begin_episode(self, ball: Ball) -> Array | None:
        """Start afresh on what is known so far. A planner returns the `W` that it will plan with."""
        return None

    def follow(self, ball: Ball) -> None:
        """Take the ball that the filter is using. It is often the same one as last time."""

    def act(self, time: float, state: Array) -> Array:
        """The nominal command at `state`, `time` seconds into the run."""
        raise NotImplementedError("write act(self, time, state)")
