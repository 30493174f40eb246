"""How near a body comes to things. `corners` `(K, 2)` are a polygon's, in the robot's frame, or one point."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import inlined, kernel

SAME_THING = 0.15  # [m] behind the nearest point of a sector, within which others belong to it


@inlined
def _signed(first: float, least: float, beyond: float) -> float:
    """A path's least clearance. Once it cuts into a limit, going on `beyond` that place makes it worse."""
    depth = max(min(first, 0.0) - least, 0.0)
    return least - depth * beyond / (1 + beyond)


@kernel
def _gap(corners: Array, x: float, y: float) -> float:
    """From a point to the polygon; negative inside it."""
    square, inside, x0, y0 = math.inf, False, corners[-1, 0], corners[-1, 1]
    for i in range(len(corners)):
        dx, dy, px, py = corners[i, 0] - x0, corners[i, 1] - y0, x - x0, y - y0
        along = min(max((px * dx + py * dy) / (dx * dx + dy * dy + 1e-300), 0.0), 1.0)
        square = min(square, (px - along * dx) ** 2 + (py - along * dy) ** 2)
        if (y0 > y) != (corners[i, 1] > y) and (px * dy < py * dx) == (dy > 0):
            inside = not inside
        x0, y0 = corners[i, 0], corners[i, 1]
    return -math.sqrt(square) if inside else math.sqrt(square)


@kernel
def gaps(corners: Array, points: Array) -> Array:
    """From each of `points`, complex numbers in the robot's frame."""
    result = np.empty(len(points))
    for i in range(len(points)):
        result[i] = _gap(corners, points[i].real, points[i].imag)
    return result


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
    states: Array, come: Array, stride: float, corners: Array, centers: Array, radii: Array, far: float
) -> Array:
    """The same for a body along a `paths.fan`, and discs with `centers` `(2, discs)`, capped at `far`.

    No point of the body moves by more than `stride` from one pose to the next.
    """
    result, reach, count = np.full((states.shape[0], len(radii)), far), 0.0, states.shape[2]
    back, front, right, left = math.inf, -math.inf, math.inf, -math.inf  # of the box around the body
    for i in range(len(corners)):
        x, y = corners[i, 0], corners[i, 1]
        reach, back, front, right, left = (
            max(reach, math.hypot(x, y)),
            min(back, x),
            max(front, x),
            min(right, y),
            max(left, y),
        )
    cos, sin, rough = np.ones(count), np.zeros(count), np.empty(len(radii))
    for disc in range(len(radii)):
        dx, dy = centers[0, disc] - states[0, 0, 0, 0], centers[1, disc] - states[0, 0, 0, 1]
        rough[disc] = math.sqrt(dx * dx + dy * dy) - reach - radii[disc]
    for row in range(states.shape[0]):
        for path in range(states.shape[1]):
            poses, distance = states[row, path], come[row, path]
            for s in range(count if reach else 0):
                cos[s], sin[s] = math.cos(poses[s, 2]), math.sin(poses[s, 2])
            for disc in range(len(radii)):
                enough = max(result[row, disc], 0.0)  # a pose that is no nearer than this changes nothing
                if rough[disc] - distance[-1] >= enough:
                    continue
                first, least, at, s = enough, enough, 0, 0
                while s < count:
                    dx, dy = centers[0, disc] - poses[s, 0], centers[1, disc] - poses[s, 1]
                    x, y = cos[s] * dx + sin[s] * dy, cos[s] * dy - sin[s] * dx
                    dx, dy = max(back - x, x - front, 0.0), max(right - y, y - left, 0.0)
                    gap = math.sqrt(dx * dx + dy * dy) - radii[disc]
                    if reach and (gap < least or dx == dy == 0):
                        gap = _gap(corners, x, y) - radii[disc]
                    first = first if s else gap
                    if gap < least:
                        least, at = gap, s
                    # No pose is nearer by more than the way to it, so most of them are skipped.
                    if gap - (distance[-1] - distance[s]) >= least:
                        break
                    s += max(1, int((gap - least) / stride))
                result[row, disc] = min(result[row, disc], _signed(first, least, distance[-1] - distance[at]))
    return result


@inlined
def _sector(x: float, y: float, count: int) -> int:
    """By an arctangent that is good to a quarter of a degree, and five times as quick."""
    ratio = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + 1e-30)
    angle = ratio * (math.pi / 4 + 0.273 * (1 - ratio))
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    angle = math.pi - angle if x < 0 else angle
    sector = int((2 * math.pi - angle if y < 0 else angle) * (count / (2 * math.pi)) + 0.5)
    return sector if sector < count else 0


@kernel
def survey(
    points: Array, pose: Array, band: Array, corners: Array, ends: Array, radius: float, table: Array
) -> int:
    """Sort a cloud `(N, 3)` into sectors around its sensor, whose `pose` on the robot is `(3, 4)`.

    A point is an obstacle if its height is within `band`, and it lies in none of the polygons that `ends`
    cut `corners` into, nor within `radius` of the origin. The rows of `table` `(7, sectors)` become: the
    nearest obstacle's range, bearing, least and greatest height; and of all points the greatest range, and
    the least and the greatest slope. Returns how many points are valid.
    """
    valid, extent = 0, radius
    for i in range(len(corners)):
        extent = max(extent, math.hypot(corners[i, 0], corners[i, 1]))
    for i in range(len(points)):
        a, b, c = points[i, 0], points[i, 1], points[i, 2]
        x = pose[0, 0] * a + pose[0, 1] * b + pose[0, 2] * c
        y = pose[1, 0] * a + pose[1, 1] * b + pose[1, 2] * c
        z = pose[2, 0] * a + pose[2, 1] * b + pose[2, 2] * c
        distance = math.sqrt(x * x + y * y)
        if not 1e-3 < distance < 1e6:  # NaN, or the zeros that some drivers send for no depth
            continue
        valid, s, slope, height = valid + 1, _sector(x, y, table.shape[1]), z / distance, z + pose[2, 3]
        table[4, s] = max(table[4, s], distance)
        table[5, s], table[6, s] = min(table[5, s], slope), max(table[6, s], slope)
        if not band[0] <= height <= band[1] or distance > table[0, s] + SAME_THING:
            continue
        square, start = (x + pose[0, 3]) ** 2 + (y + pose[1, 3]) ** 2, 0
        own = square < radius * radius
        for k in range(len(ends) if square <= extent * extent else 0):
            own, start = own or _gap(corners[start : ends[k]], x + pose[0, 3], y + pose[1, 3]) <= 0, ends[k]
        if own:
            continue
        if distance < table[0, s] - SAME_THING:
            table[2, s] = table[3, s] = height
        table[2, s], table[3, s] = min(table[2, s], height), max(table[3, s], height)
        if distance < table[0, s]:
            table[0, s], table[1, s] = distance, math.atan2(y, x)
    return valid
