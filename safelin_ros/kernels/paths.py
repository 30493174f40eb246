"""Paths of a wheeled base, and how near they come to things."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import inlined, kernel


@kernel
def fan(pose: Array, bounds: Array, turns: int, stride: float, swing: float) -> tuple[Array, Array]:
    """Unicycle paths from `pose` along the extremes of `bounds`, `(4, commands, K, 2)` in m and rad.

    Each of the least and the greatest travel is paired with `turns` turns, from the least to the greatest.
    Poses lie at most `stride` and `swing` apart; with both infinite there is one for each of the K times.
    Returns states `(commands, paths, S, 5)`, padded with the last one, and the distance come to each.
    """
    rows, times = bounds.shape[1], bounds.shape[2]
    pieces, size = np.ones((rows, times - 1), np.int64), 1
    for row in range(rows):
        for k in range(times - 1):
            for side in range(2):
                ahead = abs(bounds[side, row, k + 1, 0] - bounds[side, row, k, 0])
                around = abs(bounds[side, row, k + 1, 1] - bounds[side, row, k, 1])
                pieces[row, k] = max(pieces[row, k], math.ceil(max(ahead / stride, around / swing)))
        size = max(size, 1 + pieces[row].sum())
    states, come = np.empty((rows, 2 * turns, size, 5)), np.empty((rows, 2 * turns, size))
    for row in range(rows):
        for path in range(2 * turns):
            side, mix = path // turns, path % turns / (turns - 1)
            linear, speed = bounds[side, row, :, 0], bounds[2 + side, row, :, 0]
            turn = (1 - mix) * bounds[0, row, :, 1] + mix * bounds[1, row, :, 1]
            rate = (1 - mix) * bounds[2, row, :, 1] + mix * bounds[3, row, :, 1]
            x, y, yaw, distance, k, piece = pose[0], pose[1], pose[2] + turn[0], 0.0, 0, 0
            for s in range(size):
                out, latest = states[row, path, s], k + 1 if piece else k
                out[0], out[1], out[2], out[3], out[4] = x, y, yaw, speed[latest], rate[latest]
                come[row, path, s] = distance
                if k == times - 1:
                    continue
                ahead = (linear[k + 1] - linear[k]) / pieces[row, k]
                around = (turn[k + 1] - turn[k]) / pieces[row, k]
                x += ahead * math.cos(yaw + around / 2)
                y += ahead * math.sin(yaw + around / 2)
                yaw, distance, piece = yaw + around, distance + abs(ahead), piece + 1
                if piece == pieces[row, k]:
                    k, piece = k + 1, 0
    return states, come


@inlined
def _signed(first: float, least: float, beyond: float) -> float:
    """A path's least clearance. Once it cuts into a limit, going on `beyond` that place makes it worse."""
    depth = max(min(first, 0.0) - least, 0.0)
    return least - depth * beyond / (1 + beyond)


@kernel
def least_along(clearances: Array, come: Array) -> Array:
    """Each limit's signed clearance `(commands, limits)`, from `(commands, paths, S, limits)`."""
    result = np.full((clearances.shape[0], clearances.shape[3]), math.inf)
    for row in range(clearances.shape[0]):
        for path in range(clearances.shape[1]):
            along, distance = clearances[row, path], come[row, path]
            for limit in range(clearances.shape[3]):
                least, at = along[0, limit], 0
                for s in range(len(along)):
                    if along[s, limit] < least:
                        least, at = along[s, limit], s
                    elif math.isnan(along[s, limit]):
                        least = -1e9
                signed = _signed(along[0, limit], least, distance[-1] - distance[at])
                result[row, limit] = min(result[row, limit], signed)
    return result


@kernel
def clear_of_discs(
    states: Array, come: Array, stride: float, centers: Array, radii: Array, far: float
) -> Array:
    """The same for a `fan` and discs with `centers` `(2, discs)`. Clearances are capped at `far`."""
    result = np.full((states.shape[0], len(radii)), far)
    for row in range(states.shape[0]):
        for path in range(states.shape[1]):
            poses, distance = states[row, path], come[row, path]
            for disc in range(len(radii)):
                x, y = centers[0, disc], centers[1, disc]
                first = math.sqrt((poses[0, 0] - x) ** 2 + (poses[0, 1] - y) ** 2) - radii[disc]
                least, at, s, gap = min(first, far), 0, 0, first
                # No pose is nearer by more than the way to it, so most of them are skipped.
                while gap - (distance[-1] - distance[s]) < least:
                    s += max(1, int((gap - least) / stride))
                    if s >= len(poses):
                        break
                    gap = math.sqrt((poses[s, 0] - x) ** 2 + (poses[s, 1] - y) ** 2) - radii[disc]
                    if gap < least:
                        least, at = gap, s
                result[row, disc] = min(result[row, disc], _signed(first, least, distance[-1] - distance[at]))
    return result
