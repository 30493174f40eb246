"""Whether the one-step condition suits a plant's limits."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.condition import Condition
from safelin_ros.filter.room import NEGLIGIBLE, Room
from safelin_ros.learning.local import LocalModel
from safelin_ros.learning.response import UNSURE_RESPONSE

LONG_LOOKAHEAD, FAR_BRAKING = 10.0, 5.0  # [s] before any data, and rooms


def out_of_reach(room: Room, rows: Array | slice = slice(None)) -> str | None:
    """Why commands that push each of the limits' `rows` back at once cannot be found, if they cannot."""
    if not room.dynamics.positions.any():
        return None
    slopes, limited = room.rows[rows, :-1], room.on_positions[rows]
    pushes = room.pushes(LocalModel(room.dynamics))[rows]
    if (slopes.any(axis=1) & ~pushes.any(axis=1)).any():
        return "the commands reach a limit only by way of another state, as a tilt moves a drone"
    if _rank(pushes[limited]) < _rank((slopes * room.dynamics.positions * room.plant.state_scale)[limited]):
        return "more positions are limited than the commands can push apart"
    return None


def too_timid(room: Room, prior: Condition) -> bool:
    """Whether the default look-ahead is set by speeds that could never be reached within the bounds."""
    lookahead = prior.default_lookahead
    if lookahead < LONG_LOOKAHEAD:
        return False
    speeds = np.abs(room.rows[:, :-1]) @ (prior.top_speeds @ room.dynamics.feeds)
    unset = np.array([each.lookahead is None for each in room.barriers for _ in range(each.count)])
    facing = (np.abs(room.rows[:, None, :-1] + room.rows[:, :-1]).sum(axis=2) < 1e-9).any(axis=1)
    return bool(
        (unset & facing & (speeds * UNSURE_RESPONSE * lookahead / 2 > FAR_BRAKING * room.sizes)).any()
    )


def _rank(rows: Array) -> int:
    if not len(rows):
        return 0
    return int(np.linalg.matrix_rank(rows / np.linalg.norm(rows, axis=1, keepdims=True), NEGLIGIBLE))
