"""Paths of a plant that is affine at each step, under a clipped affine law.

Arguments that recur, for H steps:

    maps     (J, n, n + m + 1)  the next state, from `[state, command, 1]`
    knots    (H,)               which of the maps serves each step
    gains    (H, m, n)          the law is `offsets + gains @ state`
    ends     (3, m)             the law's lowest and highest command, and its largest change in a step
    rows     (H + 1, R, n + 1)  each limit's clearance, from `[state, 1]`, in units of its room
"""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import inlined, kernel

FAR_OUT = 2.0  # rooms; a path is followed no further than this beyond a limit
WILD = 1e6


@inlined
def _affine(matrix: Array, row: int, state: Array) -> float:
    total = matrix[row, matrix.shape[1] - 1]
    for i in range(len(state)):
        total += matrix[row, i] * state[i]
    return total


@kernel
def roll(
    maps: Array, knots: Array, gains: Array, offsets: Array, ends: Array, start: Array, fixed: Array
) -> Array:
    """`[state, command]` at each step, `(H + 1, n + m)`. The law takes over after the `fixed` commands.

    The first of those is the one that was sent before the path begins.
    """
    n, m = len(start), fixed.shape[1]
    path = np.zeros((len(knots) + 1, n + m))
    path[0, :n] = start
    for k in range(len(knots)):
        for j in range(m):
            if k + 1 < len(fixed):
                path[k, n + j] = fixed[k + 1, j]
                continue
            command, last = offsets[k, j], path[k - 1, n + j] if k else fixed[0, j]
            for i in range(n):
                command += gains[k, j, i] * path[k, i]
            command = min(max(command, ends[0, j]), ends[1, j])
            path[k, n + j] = min(max(command, last - ends[2, j]), last + ends[2, j])
        for i in range(n):
            value = maps[knots[k], i, n + m]
            for j in range(n + m):
                value += maps[knots[k], i, j] * path[k, j]
            path[k + 1, i] = min(max(value, path[0, i] - WILD), path[0, i] + WILD)
    return path


@kernel
def clearances(path: Array, rows: Array, tube: Array, stillness: Array) -> Array:
    """Each row's least clearance less its `tube`, `(H + 1, R)`; and last, how well the path comes to rest.

    At rest, no state changes in a step by over `stillness`. What still moves then is taken to go on.
    """
    steps, count, n = len(path) - 1, rows.shape[1], len(stillness)
    least = np.full(count + 1, math.inf)
    for k in range(steps + 1):
        for r in range(count):
            value = rows[k, r, n]
            for i in range(n):
                value += rows[k, r, i] * path[k, i]
            least[r] = min(least[r], max(value, -FAR_OUT) - tube[k, r])
            if not value > -FAR_OUT:  # the sooner, the worse
                least[r], least[count] = least[r] - 1 + k / steps, -1.0
                return np.minimum(least, WILD)
    for r in range(count):
        last, before = _affine(rows[steps], r, path[steps, :n]), _affine(rows[steps], r, path[steps - 1, :n])
        least[r] = min(least[r], last + steps / 4 * (last - before) - tube[steps, r])
    for i in range(n):
        least[count] = min(least[count], 1 - min(abs(path[steps, i] - path[steps - 1, i]) / stillness[i], 2))
    return least


@kernel
def slacks(
    maps: Array,
    knots: Array,
    gains: Array,
    offsets: Array,
    ends: Array,
    start: Array,
    sent: Array,
    delays: Array,
    commands: Array,
    hold: int,
    rows: Array,
    tube: Array,
    stillness: Array,
) -> Array:
    """The least `clearances` over `delays`, `(laws, commands, R + 1)`, for `offsets` `(laws, H, m)`.

    Each command follows those `sent`, the newest last, and stands for `hold` steps.
    """
    result = np.full((len(offsets), len(commands), rows.shape[1] + 1), math.inf)
    for delay in delays:
        fixed = np.empty((1 + delay + hold, sent.shape[1]))
        fixed[: 1 + delay] = sent[len(sent) - 1 - delay :]
        for c in range(len(commands)):
            for k in range(hold):
                for j in range(sent.shape[1]):
                    fixed[1 + delay + k, j] = commands[c, j]
            for law in range(len(offsets)):
                path = roll(maps, knots, gains, offsets[law], ends, start, fixed)
                found = clearances(path, rows, tube, stillness)
                for r in range(len(found)):
                    result[law, c, r] = min(result[law, c, r], found[r])
    return result


@kernel
def widths(
    maps: Array, knots: Array, gains: Array, white: Array, noise: Array, doubt: Array, delay: int, hold: int
) -> Array:
    """What the model's error, and one deviation of noise, can do to each state, `(2, len(knots) + 1, n)`.

    `white` `(J, n, r)` has each state's features in units of the ball. `W` is the same all along, so they add
    up inside the norm. The law answers an error only `delay` steps after it, by when that has grown.
    """
    n, size = white.shape[1], white.shape[2]
    result = np.zeros((2, len(knots) + 1, n))
    effects, moved = np.zeros((n, n * size)), np.zeros((n, n * size))
    covariance, half = np.diag(doubt * doubt), np.zeros((n, n))
    slope, lead, grown = np.zeros((n, n)), np.eye(n), np.eye(n)
    result[1, 0] = doubt
    for k in range(len(knots)):
        own = maps[knots[k]]
        for i in range(n):
            for j in range(n):
                slope[i, j] = own[i, j]
                for c in range(gains.shape[1] if k >= delay + hold else 0):
                    slope[i, j] += own[i, n + c] * gains[k, c, j]
        if k == delay:
            lead[:] = grown
        elif k < delay:
            _multiply(slope, grown.copy(), grown)
        _multiply(slope, effects, moved)
        effects, moved = moved, effects
        _multiply(slope, covariance, half)
        _multiply(slope, half.T.copy(), covariance)
        for i in range(n):
            for j in range(n):
                square = 0.0
                for f in range(size):
                    effects[i, j * size + f] += lead[i, j] * white[knots[k], j, f]
                    square += effects[i, j * size + f] ** 2
                result[0, k + 1, i] += math.sqrt(square)
                for source in range(n):
                    covariance[i, j] += lead[i, source] * lead[j, source] * noise[source] ** 2
            late = 1.0 if k >= delay + hold else 0.0  # the errors of the last steps are never answered yet
            result[0, k + 1, i] += late * result[0, delay, i]
            result[1, k + 1, i] = math.sqrt(abs(covariance[i, i]) + late * result[1, delay, i] ** 2)
    return result


@kernel
def _multiply(left: Array, right: Array, out: Array) -> None:
    out[:] = 0.0
    for i in range(left.shape[0]):
        for k in range(left.shape[1]):
            for j in range(right.shape[1]):
                out[i, j] += left[i, k] * right[k, j]


@kernel
def retreats(goal: Array, slides: Array, rows: Array, margins: Array) -> Array:
    """For each of `margins` `(G, R)`, the rest point near `goal` that keeps them from `rows` `(R, n + 1)`.

    `slides` `(n + m, n)` turns a limit's gradient into the cheapest way along the rest points.
    """
    goals, n = np.empty((len(margins), len(goal))), slides.shape[1]
    way = np.empty((len(goal), 1))
    for g in range(len(margins)):
        goals[g] = goal
        for _ in range(2):
            for r in range(len(rows)):
                lack = margins[g, r] - _affine(rows, r, goals[g, :n])
                if lack <= 0:
                    continue
                _multiply(slides, rows[r, :n].copy().reshape(n, 1), way)
                gain = (rows[r, :n] * way[:n, 0]).sum()
                if gain > 1e-3:  # or else the rest points run along this limit
                    goals[g] += lack / gain * way[:, 0]
    return goals
