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
    copies = [argument.copy() for argument in arguments]
    try:
        batch = np.asarray(function(*copies), dtype=float)
        single = np.asarray(function(*(argument[1, 2].copy() for argument in arguments)), dtype=float)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} failed on arrays of shape {[argument.shape for argument in arguments]} with "
            f"{type(error).__name__}: {error}. It must take any leading shape: index with state[..., i]."
        ) from error
    if not all(map(np.array_equal, copies, arguments)):
        raise InputError(f"{name} changes its arguments: return a new array, and avoid += on their parts")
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


def unbraked_states(plant: Plant) -> Array:
    """Which states a command reaches only through another state, although the plant gives them no rate.

    Under a held command such a state moves at least three times as far in two steps as in one.
    """
    states, commands = trial_points(plant)
    ours, theirs, moved = states, states, []
    for _ in range(2):
        ours, theirs = plant.step(ours, commands), plant.step(theirs, commands[::-1])
        moved.append(np.abs(plant.difference(ours, theirs)).sum(axis=(0, 1)))
    return (moved[1] > 2.5 * moved[0]) & ~plant.rate(states).any(axis=(0, 1))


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
    if plant.has_backup:
        shape, expected = (
            try_batched(f"{name}.backup", plant.backup, states).shape[2:],
            str(commands.shape[2:]),
        )
        if shape != commands.shape[2:]:
            raise InputError(f"{name}.backup returns shape {shape} for one state; expected {expected}")
    for method in (plant.step, plant.features) if plant.linear else ():
        middle = method((states[0] + states[1]) / 2, (commands[0] + commands[1]) / 2)
        if not np.allclose(2 * middle, method(states[0], commands[0]) + method(states[1], commands[1])):
            raise InputError(f"{name} sets linear = True, but its step or features are not affine")
