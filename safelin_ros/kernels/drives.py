"""Many candidate drives at once. Each is a delay, a top speed, a ramp, and then a linear response.

Speeds are shares of each axis's largest command, and travel is share-seconds. Candidates that differ only in
their response make a group, and share one ramp. With `r` the ramp's output, a response obeys

    v + c1 dv/dt + c2 d2v/dt2 = r          a plain lag of c1 where c2 is zero

Arguments that recur:

    delays      (m, D)        [s]
    groups      (m, G, 4)     index into `delays`, top speed, seconds to ramp up a full share, and down
    responses   (m, R, 2)     c1 and c2
    ramped      (m, G)        r
    motion      (2, m, G, R)  v and dv/dt
    scale       (m,)          the largest command
    times, sent (L,), (L, m)  each command stands from its time until the next
"""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import inlined, kernel

AT_REST = 1e-3  # share of top speed


@kernel
def transitions(responses: Array, steps: Array) -> Array:
    """How `[v - r, dv/dt]` changes over each of `steps` [s] under a constant `r`, `(m, steps, R, 4)`."""
    result = np.zeros((responses.shape[0], len(steps), responses.shape[1], 4))
    for axis in range(responses.shape[0]):
        for k in range(len(steps)):
            for i in range(responses.shape[1]):
                c1, c2, matrix = responses[axis, i, 0], responses[axis, i, 1], result[axis, k, i]
                if c2 == 0:
                    matrix[0] = math.exp(-steps[k] / c1)
                    continue
                decay = c1 / (2 * c2)
                frequency = math.sqrt(1 / c2 - decay * decay)
                fade = math.exp(-decay * steps[k])
                cos = fade * math.cos(frequency * steps[k])
                sin = fade * math.sin(frequency * steps[k]) / frequency
                matrix[0], matrix[1] = cos + decay * sin, sin
                matrix[2], matrix[3] = -sin / c2, cos - decay * sin
    return result


@inlined
def _ramp(r: float, command: float, top: float, up: float, down: float, step: float) -> tuple[float, float]:
    """The ramp's output after `step` seconds, and its mean over them."""
    goal = min(max(command, -top), top)
    slowest = min(max(goal, min(r, 0.0)), max(r, 0.0))
    slowing = abs(slowest - r) * down
    if slowing >= step:
        after = r + (slowest - r) * step / slowing
        return after, (r + after) / 2
    left, area = step - slowing, (r + slowest) / 2 * slowing
    rising = abs(goal - slowest) * up
    if rising >= left:
        after = slowest + (goal - slowest) * left / rising
        return after, (area + (slowest + after) / 2 * left) / step
    return goal, (area + (slowest + goal) / 2 * rising + goal * (left - rising)) / step


@inlined
def _respond(
    v: float, a: float, r: float, step: float, table: Array, responses: Array, i: int
) -> tuple[float, float, float]:
    """Speed, acceleration and travel after `step` seconds."""
    speed = r + table[i, 0] * (v - r) + table[i, 1] * a
    acceleration = table[i, 2] * (v - r) + table[i, 3] * a
    return (
        speed,
        acceleration,
        r * step - responses[i, 0] * (speed - v) - responses[i, 1] * (acceleration - a),
    )


@inlined
def _sent_between(times: Array, sent: Array, axis: int, start: float, end: float) -> float:
    """The integral of the logged command. The first one stands for all earlier time."""
    index, area = max(int(np.searchsorted(times, end)) - 1, 0), 0.0
    while end > start:
        since = max(times[index], start) if index else start
        area += sent[index, axis] * (end - since)
        end, index = since, index - 1
    return area


@kernel
def advance(
    delays: Array,
    groups: Array,
    responses: Array,
    ramped: Array,
    motion: Array,
    scale: Array,
    times: Array,
    sent: Array,
    start: float,
    seconds: float,
    count: int,
    moved: Array,
) -> None:
    """Carry every candidate on by `seconds` in `count` steps. Its travel goes into `moved`, `(m, G, R)`."""
    step = seconds / count
    tables, commands = transitions(responses, np.full(1, step)), np.empty(delays.shape[1])
    moved[:] = 0.0
    for axis in range(len(delays)):
        table, shapes, own = tables[axis, 0], responses[axis], groups[axis]
        v, a, travel = motion[0, axis], motion[1, axis], moved[axis]
        for k in range(count):
            for d in range(len(commands)):
                since = start + k * step - delays[axis, d]
                commands[d] = _sent_between(times, sent, axis, since, since + step) / (step * scale[axis])
            for g in range(len(own)):
                command = commands[int(own[g, 0])]
                ramped[axis, g], mean = _ramp(ramped[axis, g], command, own[g, 1], own[g, 2], own[g, 3], step)
                for i in range(len(shapes)):
                    speed, acceleration, further = _respond(v[g, i], a[g, i], mean, step, table, shapes, i)
                    # Left to fade, these would end as subnormal numbers, which are very slow.
                    v[g, i] = speed if abs(speed) > 1e-12 else 0.0
                    a[g, i] = acceleration if abs(acceleration) > 1e-12 else 0.0
                    travel[g, i] += further


@kernel
def score(
    moved: Array,
    kept: Array,
    measured: Array,
    fade: float,
    seconds: float,
    share: float,
    smoothed: Array,
    recent: Array,
    evidence: Array,
) -> Array:
    """Compare each candidate's smoothed speed with the `measured` one. The other arrays are `(m, N)`.

    `recent` moves by `share` toward the squared error, and `evidence` gains what exceeds the least one.
    Returns `(6, m)`: that least one; the least of `recent`; and over the `kept` candidates the least and the
    greatest of `moved`, and of `smoothed`.
    """
    summary, gain = np.empty((6, len(moved))), (1 - fade) / seconds
    for axis in range(len(moved)):
        least = best = low = slowest = math.inf
        high = fastest = -math.inf
        for c in range(moved.shape[1]):
            speed = fade * smoothed[axis, c] + gain * moved[axis, c]
            speed = speed if abs(speed) > 1e-12 else 0.0
            square = (speed - measured[axis]) ** 2
            smoothed[axis, c] = speed
            recent[axis, c] += share * (square + 1e-24 - recent[axis, c])
            least, best = min(least, square), min(best, recent[axis, c])
            if kept[axis, c]:
                low, high = min(low, moved[axis, c]), max(high, moved[axis, c])
                slowest, fastest = min(slowest, speed), max(fastest, speed)
        for c in range(moved.shape[1]):
            evidence[axis, c] += seconds * ((smoothed[axis, c] - measured[axis]) ** 2 - least)
        summary[0, axis], summary[1, axis], summary[2, axis] = least, best, low
        summary[3, axis], summary[4, axis], summary[5, axis] = high, slowest, fastest
    return summary


@kernel
def outline(kept: Array, neighbours: Array) -> tuple[Array, Array]:
    """The kept candidates that do not lie between two other kept ones, as each axis's indices and count.

    `neighbours` is `(N, dimensions, 2)`, with -1 where a candidate has none on that side.
    """
    chosen, counts = np.empty(kept.shape, np.int64), np.zeros(len(kept), np.int64)
    for axis in range(len(kept)):
        for c in range(kept.shape[1]):
            needed = kept[axis, c]
            for dimension in range(neighbours.shape[1] if needed else 0):
                below, above = neighbours[c, dimension, 0], neighbours[c, dimension, 1]
                if below >= 0 and above >= 0 and kept[axis, below] and kept[axis, above]:
                    needed = False
            if needed:
                chosen[axis, counts[axis]] = c
                counts[axis] += 1
    return chosen, counts


@inlined
def _planned_between(start: float, end: float, hold: float, ramp: float) -> float:
    """The integral of a plan that is 1 from time zero to `hold`, and then falls to 0 within `ramp`."""
    held = max(min(end, hold) - max(start, 0.0), 0.0)
    first, last = min(max(start - hold, 0.0), ramp), min(max(end - hold, 0.0), ramp)
    return held + (last - first) * (1 - (first + last) / (2 * ramp)) if last > first else held


@kernel
def envelope(
    delays: Array,
    groups: Array,
    responses: Array,
    ramped: Array,
    motion: Array,
    chosen: Array,
    counts: Array,
    scale: Array,
    times: Array,
    sent: Array,
    start: float,
    grid: Array,
    tables: Array,
    commands: Array,
    begins: float,
    hold: float,
    ramp: float,
    eager: int,
) -> Array:
    """The least and greatest travel and speed of the `chosen` candidates, `(4, commands, K, m)`.

    The log is played until `begins`; each of `commands` is then held for `hold`, and ramped to zero within
    `ramp`. `grid` and `begins` count from `start`. The result ends where every candidate is at rest.
    On the first `eager` axes a candidate that moves against the command has a twin, whose ramp leaps to the
    command when that arrives.
    """
    size, responses_per_group = len(grid), responses.shape[1]
    bounds = np.empty((4, len(commands), size, len(delays)))
    logged, planned = np.empty((delays.shape[1], size - 1)), np.empty((delays.shape[1], size - 1))
    own, used = np.empty((4, size)), 2
    for axis in range(len(delays)):
        shapes = responses[axis]
        for d in range(delays.shape[1]):
            for k in range(size - 1):
                early, late, step = (
                    grid[k] - delays[axis, d],
                    grid[k + 1] - delays[axis, d],
                    grid[k + 1] - grid[k],
                )
                share = 1 / (step * scale[axis])
                logged[d, k] = share * _sent_between(
                    times, sent, axis, start + early, start + min(late, begins)
                )
                planned[d, k] = share * _planned_between(early - begins, late - begins, hold, ramp)
        for row in range(len(commands)):
            command, twin = commands[row, axis], row
            for other in range(min(row, 2)):
                twin = other if commands[other, axis] == command else twin
            if twin != row:  # probes differ from their anchor on one axis only
                for part in range(4):
                    for k in range(size):
                        bounds[part, row, k, axis] = bounds[part, twin, k, axis]
                continue
            for k in range(size):
                own[0, k], own[1, k], own[2, k], own[3, k] = math.inf, -math.inf, math.inf, -math.inf
            for n in range(counts[axis] * (2 if axis < eager and command else 1)):
                leaps, candidate = n >= counts[axis], chosen[axis, n % counts[axis]]
                g, i = candidate // responses_per_group, candidate % responses_per_group
                d, top = int(groups[axis, g, 0]), groups[axis, g, 1]
                up, down = groups[axis, g, 2], groups[axis, g, 3]
                r, v, a, x = ramped[axis, g], motion[0, axis, g, i], motion[1, axis, g, i], 0.0
                if leaps and min(command * r, command * v) > -AT_REST * abs(command):
                    continue
                if r == 0 and abs(v) + shapes[i, 0] * abs(a) < AT_REST:
                    v = a = 0.0
                quiet, resting = begins + delays[axis, d] + (hold + ramp if command else 0.0), False
                for k in range(size):
                    own[0, k], own[1, k] = min(own[0, k], x), max(own[1, k], x)
                    own[2, k], own[3, k] = min(own[2, k], v), max(own[3, k], v)
                    if resting or k == size - 1:
                        continue
                    step = grid[k + 1] - grid[k]
                    if leaps and planned[d, k]:
                        r, leaps = min(max(command / scale[axis], -top), top), False
                    r, mean = _ramp(r, logged[d, k] + command * planned[d, k], top, up, down, step)
                    v, a, further = _respond(v, a, mean, step, tables[axis, k], shapes, i)
                    x += further
                    used = max(used, k + 2)
                    if grid[k + 1] >= quiet and r == 0 and abs(v) + shapes[i, 0] * abs(a) < AT_REST:
                        x += shapes[i, 0] * v + shapes[i, 1] * a
                        v, resting = 0.0, True
            for part in range(4):
                for k in range(size):
                    bounds[part, row, k, axis] = own[part, k]
    return bounds[:, :, :used].copy()


@kernel
def widen(
    bounds: Array, braking: int, reserve: float, gain: float, spread: Array, reach: float, least: Array
) -> None:
    """Push an `envelope` outward, in place.

    Travel after step `braking` counts `reserve` times, and all travel and speed `1 + gain` times. Each axis
    adds its `spread`, faded in on each side over that side's first `reach` of travel, so that setting off
    never seems to go the other way. It may also move only its `least` share as far.
    """
    braking = min(braking, bounds.shape[2] - 1)
    for row in range(bounds.shape[1]):
        for axis in range(bounds.shape[3]):
            low_then, high_then = bounds[0, row, braking, axis], bounds[1, row, braking, axis]
            below = above = 0.0
            for k in range(bounds.shape[2]):
                low, high = bounds[0, row, k, axis], bounds[1, row, k, axis]
                slow, fast = bounds[2, row, k, axis], bounds[3, row, k, axis]
                if k > braking:
                    low += (reserve - 1) * min(low - low_then, 0.0)
                    high += (reserve - 1) * max(high - high_then, 0.0)
                low, high = min(low, least[axis] * low), max(high, least[axis] * high)
                slow, fast = min(slow, least[axis] * slow), max(fast, least[axis] * fast)
                below, above = max(below, abs(low)), max(above, abs(high))
                bounds[0, row, k, axis] = low - gain * abs(low) - spread[axis] * min(below / reach, 1.0)
                bounds[1, row, k, axis] = high + gain * abs(high) + spread[axis] * min(above / reach, 1.0)
                bounds[2, row, k, axis] = slow - gain * abs(slow)
                bounds[3, row, k, axis] = fast + gain * abs(fast)
