"""Trying a user's plant or barrier at load, so that a mistake is named before anything moves."""

from collections.abc import Callable
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.plants.base import Plant

BATCH = (3, 5)


def try_batched(name: str, function: Callable[..., Any], *arguments: Array) -> Array:
    """The result of `function` on a BATCH of arguments, checked against its result on a single one."""
    try:
        batch = np.asarray(function(*(argument.copy() for argument in arguments)), dtype=float)
        single = np.asarray(function(*(argument[1, 2].copy() for argument in arguments)), dtype=float)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} failed on arrays of shape {[argument.shape for argument in arguments]} with "
            f"{type(error).__name__}: {error}. It must take any leading shape: index with state[..., i]."
        ) from error
    if not np.isfinite(batch).all():
        raise InputError(f"{name} returned NaN or infinity within the plant's ranges")
    if batch.shape != (*BATCH, *single.shape) or not np.allclose(batch[1, 2], single):
        raise InputError(
            f"{name} gives shape {single.shape} for one state and {batch.shape} for a {BATCH} batch, or "
            "other values. Index with state[..., i] and join results with np.stack([...], axis=-1)."
        )
    return batch


def trial_points(plant: Plant) -> tuple[Array, Array]:
    states, commands = plant.sample(np.random.default_rng(0), BATCH[0] * BATCH[1])
    return states.reshape(*BATCH, -1), commands.reshape(*BATCH, -1)


def check_plant(plant: Plant) -> None:
    """Raise InputError unless `step` and `features` are batched, finite and of the right shapes."""
    name, (states, commands) = type(plant).__name__, trial_points(plant)
    shape = try_batched(f"{name}.step", plant.step, states, commands).shape[2:]
    if shape != (len(plant.states),):
        raise InputError(f"{name}.step returns shape {shape} for one state; expected ({len(plant.states)},)")
    shape = try_batched(f"{name}.features", plant.features, states, commands).shape[2:]
    groups = (max(plant.groups) + 1,) if plant.groups else ()
    if not shape or shape[:-1] != groups or len(plant.groups) not in (0, len(plant.states)):
        expected = f"({groups[0]}, r), with one entry of `groups` per state" if groups else "(r,)"
        raise InputError(f"{name}.features returns shape {shape} for one state; expected {expected}")
