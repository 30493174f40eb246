"""Pairs of states that are not exactly one step apart."""

from collections.abc import Callable
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant

STAMP_JITTER = 0.1  # of dt: a gap this close to dt is taken to be dt
LONGEST_GAP = 4.5  # steps

Step = Callable[[Array, Array], Array]


def is_regular(gap: Any, usual_gap: Any) -> Any:
    """Whether a gap between states [steps] is the usual one, not a dropped message or a clock jump."""
    return (gap > 0.55 * usual_gap) & (gap < 1.45 * usual_gap) & (gap < LONGEST_GAP)


def whole_steps(plant: Plant, state: Array, next_state: Array, gap: Any) -> tuple[Array, Array]:
    """The whole number of steps nearest to `gap`, and where the plant was after that many."""
    steps = np.maximum(np.rint(gap), 1.0)
    stretch = np.where(np.abs(gap - steps) <= STAMP_JITTER, 1.0, steps / gap)
    return steps, state + plant.difference(next_state, state) * stretch[..., None]


def roll_out(step: Step, state: Array, command: Array, steps: Array) -> tuple[Array, Array]:
    """The state after one call of `step`, and after `steps` calls, with `command` held."""
    first = last = step(state, command)
    for done in range(1, int(steps.max(initial=1))):
        last = np.where((steps > done)[..., None], step(last, command), last)
    return first, last


def one_step(
    plant: Plant, state: Array, next_state: Array, gap: Any, step: Step | None = None, command: Any = None
) -> Array:
    """Where the plant was `dt` after `state`, given that it reached `next_state` after `gap` steps.

    Over several steps a straight line understates a lag's response. Given the model's `step` and the
    `command`, the result is instead the model's first step plus one step's share of what the model missed
    at the end: the miss over `sqrt(steps)`, as independent noise adds up.
    """
    steps, end = whole_steps(plant, state, next_state, gap)
    if step is None or steps.max(initial=1) == 1:
        return state + (end - state) / steps[..., None]
    first, last = roll_out(step, state, command, steps)
    return first + plant.difference(end, last) / np.sqrt(steps)[..., None]
