"""What a task costs per second."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.plants import Plant
from safelin_ros.plants.validation import BATCH, trial_points, try_batched

Cost: TypeAlias = Callable[[Array, Array], Array]


class TargetCost:
    """`sum_i weight_i (x_i - target_i)^2 + effort |u / u_max|^2`. An angle's square is `2 (1 - cos)`.

    A state with a target weighs 1 unless `weights` says otherwise; one with only a weight aims for zero.
    """

    def __init__(
        self, plant: Plant, target: Mapping[str, float], weights: Mapping[str, float], effort: float
    ) -> None:
        goal = plant.state_vector(target, "policy.target")
        sizes = plant.state_vector({**dict.fromkeys(target, 1.0), **weights}, "policy.weights")
        self._terms = [
            (index, goal.item(index), sizes.item(index), index in plant.angle_indices)
            for index in np.flatnonzero(sizes).tolist()
        ]
        if not self._terms:
            raise InputError("policy: give the task a `target`, or a `cost` as module:function")
        self._efforts = (effort / plant.command_scale**2).tolist()

    def __call__(self, state: Array, command: Array) -> Array:
        cost = np.zeros(state.shape[:-1], state.dtype)
        for index, effort in enumerate(self._efforts):
            cost += effort * command[..., index] ** 2
        for index, goal, weight, is_angle in self._terms:
            error = state[..., index] - goal
            cost += weight * (2 - 2 * np.cos(error) if is_angle else error * error)
        return cost


def checked_cost(name: str, cost: Cost, plant: Plant) -> Cost:
    """A user's `cost(state, command)`, once it has shown that it gives one number per state."""
    shape = try_batched(f"policy.cost: {name}", cost, *trial_points(plant)).shape
    if shape != BATCH:
        raise InputError(f"policy.cost: {name} returns shape {shape[2:]} for one state; expected one number")
    return cost
