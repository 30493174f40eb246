"""Paths of a wheeled base. Its axes are its travel ahead, for an omni its travel sideways, and its turn."""

import math
from functools import cache
from itertools import product

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import kernel


@cache
def mixes(*counts: int) -> Array:
    """A grid with so many places on each axis, as `fan` takes it."""
    return np.array(list(product(*(np.linspace(0, 1, count) for count in counts))))


@kernel
def fan(
    pose: Array, bounds: Array, mixes: Array, stride: float, swing: float, reach: float, steered: bool
) -> tuple[Array, Array]:
    """Paths from `pose` between the extremes of `bounds`, `(4, commands, K, m)` in m and rad.

    Each row of `mixes` `(paths, m)` gives one path's place on each axis, from 0 for the least to 1 for the
    greatest. If it is `steered`, the last axis holds curvatures in place of turns.
    Poses lie at most `stride` and `swing` apart; with both infinite there is one for each of the K times.
    Returns states `(commands, paths, S, 3 + m)`, padded with the last one, and how far a point `reach` from
    the origin may have come to each.
    """
    rows, times, turn = bounds.shape[1], bounds.shape[2], bounds.shape[3] - 1
    pieces, size, moves = np.ones((rows, times - 1), np.int64), 1, np.empty(turn + 1)
    for row in range(rows):
        for k in range(times - 1):
            for axis in range(turn + 1):
                low = bounds[0, row, k + 1, axis] - bounds[0, row, k, axis]
                moves[axis] = max(abs(low), abs(bounds[1, row, k + 1, axis] - bounds[1, row, k, axis]))
            ahead, around = math.hypot(moves[0], moves[1] * (turn > 1)), moves[turn]
            if steered:
                around = ahead * max(abs(bounds[0, row, k, turn]), abs(bounds[1, row, k, turn]))
            pieces[row, k] = max(1, math.ceil(max(ahead / stride, around / swing)))
        size = max(size, 1 + pieces[row].sum())
    states, come = np.empty((rows, len(mixes), size, 4 + turn)), np.empty((rows, len(mixes), size))
    own = np.empty((2, times, turn + 1))  # travel and speed
    for row in range(rows):
        for path in range(len(mixes)):
            for part in range(2):
                for k in range(times):
                    for axis in range(turn + 1):
                        low, high = bounds[2 * part, row, k, axis], bounds[2 * part + 1, row, k, axis]
                        own[part, k, axis] = low + mixes[path, axis] * (high - low)
                    if steered:
                        own[part, k, turn] *= own[part, k, 0]
            x, y, yaw, distance, k, piece = pose[0], pose[1], pose[2] + own[0, 0, turn], 0.0, 0, 0
            for s in range(size):
                states[row, path, s, 0], states[row, path, s, 1], states[row, path, s, 2] = x, y, yaw
                for axis in range(turn + 1):
                    states[row, path, s, 3 + axis] = own[1, k + 1 if piece else k, axis]
                come[row, path, s] = distance
                if k == times - 1:
                    continue
                ahead = (own[0, k + 1, 0] - own[0, k, 0]) / pieces[row, k]
                aside = (own[0, k + 1, 1] - own[0, k, 1]) / pieces[row, k] * (turn > 1)
                around = (own[0, k + 1, turn] - own[0, k, turn]) / pieces[row, k]
                cos, sin = math.cos(yaw + around / 2), math.sin(yaw + around / 2)
                x, y, yaw = x + ahead * cos - aside * sin, y + ahead * sin + aside * cos, yaw + around
                distance, piece = distance + math.sqrt(ahead**2 + aside**2) + reach * abs(around), piece + 1
                if piece == pieces[row, k]:
                    k, piece = k + 1, 0
    return states, come
