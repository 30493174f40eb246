"""A bank of small Kalman filters: one for each channel, delay and kind of sensor.

A channel is a velocity and its position, or one state alone. A filter's state is

    0, 1   the estimate less the last reading, of the position and of the velocity
    2      the position's drift per step
    3-6    the velocity's error per step, as weights on three terms and a constant

Velocities are counted in a unit of the caller's, and positions in that unit times one step.
"""

import math

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.kernels import inlined, kernel

SIZE = 7


@inlined
def _correct(z: Array, p: Array, index: int, noise: float, column: Array) -> None:
    """Take the reading of state `index`, which is zero in these coordinates."""
    total = p[index, index] + noise
    for i in range(SIZE):
        column[i] = p[index, i]
    error = z[index] / total
    for i in range(SIZE):
        z[i] -= column[i] * error
        share = column[i] / total
        for j in range(SIZE):
            p[i, j] -= share * column[j]


@kernel
def run(
    misses: Array,
    terms: Array,
    counts: Array,
    channels: Array,
    sensors: Array,
    tuning: Array,
    means: Array,
    covariances: Array,
    scales: Array,
    seen: int,
    costs: Array,
    offsets: Array,
) -> None:
    """Take T steps, each `counts[t]` ticks long. A count of zero says that the readings start afresh.

    misses       (T, C, D, 2)     reading less the nominal prediction: position, velocity
    terms        (T, C, D, 3)     what the velocity's error is proportional to
    channels     (C, 3)           1 with a position; share of the velocity kept over a tick; share of its
                                  change that reaches the position within the tick
    sensors      (H, 5)           variances over the velocity's process noise: of each reading (position,
                                  velocity), of the position's process noise, and of the walks of 2 and 6
    tuning       (4,)             the scales' memory [steps], the least scale, the squared deviations beyond
                                  which a reading is a jump, and the walk of states 3 to 5
    means        (C, D, H, 7)     and `covariances`, `(C, D, H, 7, 7)`
    scales       (C, D, H, 2)     the position's misfit, and the process noise's variance, after `seen` steps
    costs        (T, C, D, H, 2)  out: Student-t costs of the two readings
    offsets      (T, C, D, H, 2)  out: states 0 and 1
    """
    first, second, column = np.zeros(SIZE), np.zeros(SIZE), np.zeros(SIZE)
    with_first, with_second = np.zeros(SIZE), np.zeros(SIZE)
    least, jump, walk = tuning[1], tuning[2], tuning[3]
    for t in range(len(counts)):
        count, weight = counts[t], 1 / min(seen + t + 3, tuning[0])
        for c in range(means.shape[0]):
            paired, mix = channels[c, 0], channels[c, 2] + (count - 1) / 2
            keep = channels[c, 1] ** count
            for d in range(means.shape[1]):
                first[0], first[1], first[2] = paired, paired * count, paired * count
                second[1], second[6] = keep, count
                for i in range(3):
                    second[3 + i] = terms[t, c, d, i]
                for i in range(3, SIZE):
                    first[i] = paired * mix * second[i]
                for h in range(means.shape[2]):
                    z, p, scale = means[c, d, h], covariances[c, d, h], scales[c, d, h, 1]
                    position_noise, velocity_noise = scale * sensors[h, 0], scale * sensors[h, 1]
                    if count == 0:
                        for i in range(SIZE):
                            p[0, i] = p[i, 0] = p[1, i] = p[i, 1] = 0.0
                        z[0], z[1], p[0, 0], p[1, 1] = 0.0, 0.0, position_noise, velocity_noise
                        for i in range(2):
                            costs[t, c, d, h, i] = offsets[t, c, d, h, i] = 0.0
                        continue

                    position, velocity = -paired * misses[t, c, d, 0], -misses[t, c, d, 1]
                    pp = pv = vv = 0.0
                    for i in range(SIZE):
                        position += first[i] * z[i]
                        velocity += second[i] * z[i]
                        one = two = 0.0
                        for j in range(SIZE):
                            one += p[i, j] * first[j]
                            two += p[i, j] * second[j]
                        with_first[i], with_second[i] = one, two
                        pp, pv, vv = pp + first[i] * one, pv + second[i] * one, vv + second[i] * two
                    z[0], z[1] = position, velocity
                    for i in range(2, SIZE):  # both halves are written alike, so P stays symmetric
                        p[0, i] = p[i, 0] = with_first[i]
                        p[1, i] = p[i, 1] = with_second[i]
                    step = scale * count
                    p[0, 0], p[1, 1] = pp + step * sensors[h, 2], vv + step
                    p[0, 1] = p[1, 0] = pv
                    p[2, 2] += step * sensors[h, 3]
                    p[6, 6] += step * sensors[h, 4]
                    for i in range(3, 6):
                        p[i, i] += step * walk

                    for i in range(1 - int(paired), 2):
                        noise = velocity_noise if i else position_noise
                        total = (p[i, i] + noise) * (1.0 if i else scales[c, d, h, 0])
                        square = z[i] * z[i] / total
                        costs[t, c, d, h, i] = 0.5 * math.log(total) + 2.5 * math.log(1 + square / 4)
                        # While the weights are unknown, an error says little about the noise.
                        telling = min(1.0, 3 * (step + noise) / total) if i else 1.0
                        grown = scales[c, d, h, i] * (1 + weight * telling * (min(square, jump) - 1))
                        scales[c, d, h, i] = max(grown, least if i else 1e-4)
                        if square > jump:  # a shove or a spike: follow the reading, and learn nothing from it
                            p[i, i] += z[i] * z[i]
                    _correct(z, p, 1, velocity_noise, column)
                    if paired:
                        _correct(z, p, 0, position_noise, column)
                    else:
                        costs[t, c, d, h, 0] = 0.0
                    offsets[t, c, d, h, 0], offsets[t, c, d, h, 1] = z[0], z[1]
