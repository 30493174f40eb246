"""The task of windy_field.yaml, and an example of a cost of your own."""

import numpy as np

GOAL = (2.0, 0.3)  # [m]


def cost(state, command):
    """Cost per second, `(...)`, of states `(..., 4)` and commands `(..., 2)`."""
    distance = np.hypot(state[..., 0] - GOAL[0], state[..., 1] - GOAL[1])
    return np.sqrt(distance + 0.01) + 0.005 * (command[..., 0] ** 2 + command[..., 1] ** 2)
