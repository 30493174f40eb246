"""How a lidar has moved between two views, from the flat surfaces in them."""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import kernel

HALF_BASE = 0.15  # [m] to each side of a return, over which its surface's direction is taken
FLAT = 0.03  # [m] by which a return may lie off that line
TOLERANCES = (0.08, 0.08, 0.04, 0.025, 0.025)  # [m] of misfit at which a return counts half, round by round
STRAY = 0.25  # [m] of misfit beyond which it does not count
PRIOR = 2.0  # returns' worth, by which the guess holds a direction in which nothing is seen


@kernel
def match(old: Array, new: Array, guess: Array) -> Array:
    """The new `[x, y, yaw]` in the old frame, by Gauss-Newton from `guess`.

    `old` and `new` hold a complex point for each sector around the lidar, or NaN.
    """
    count, pose = len(old), guess.copy()
    anchors, normals = np.zeros(count, np.complex128), np.zeros(count, np.complex128)
    for s in range(count):
        if not abs(old[s]) > 0:
            continue
        aside = min(max(int(HALF_BASE * count / (2 * math.pi) / abs(old[s])), 1), count // 12)
        before, after = old[s - aside], old[(s + aside) % count]
        normal = 1j * (after - before) * (1 / (abs(after - before) + 1e-9))
        if abs(((old[s] - before) * normal.conjugate()).real) < FLAT:
            anchors[s], normals[s] = (before + old[s] + after) * (1 / 3), normal
    system, slope = np.empty((3, 4)), np.empty(4)
    for tolerance in TOLERANCES:
        system[:] = 0.0
        for i in range(3):
            system[i, i], system[i, 3] = PRIOR, PRIOR * (pose[i] - guess[i])
        turn, shift = complex(math.cos(pose[2]), math.sin(pose[2])), complex(pose[0], pose[1])
        for point in new:
            if not abs(point) > 0:
                continue
            moved = turn * point + shift
            s = round(math.atan2(moved.imag, moved.real) * count / (2 * math.pi)) % count
            misfit = ((moved - anchors[s]) * normals[s].conjugate()).real
            slope[0], slope[1], slope[3] = normals[s].real, normals[s].imag, misfit
            slope[2] = (1j * turn * point * normals[s].conjugate()).real
            weight = (abs(misfit) < STRAY) / (1 + (misfit / tolerance) ** 2)
            for i in range(3):
                for j in range(4):
                    system[i, j] += weight * slope[i] * slope[j]
        for i in range(3):
            for other in range(3):
                share = system[other, i] / system[i, i] * (other != i)
                for j in range(4):
                    system[other, j] -= share * system[i, j]
        for i in range(3):
            pose[i] -= system[i, 3] / system[i, i]
    return pose
