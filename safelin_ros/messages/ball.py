"""A ball as a labelled `Float64MultiArray`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from safelin_ros.errors import InputError
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.model_file import VERSION, ball_from_arrays, ball_to_arrays, identity
from safelin_ros.messages.fields import doubles


class Balls:
    """`data` holds the ball's arrays end to end, `epoch` and `samples` first.

    The first label names the format and the model's identity. Each further one is an array's name and
    shape, such as `weights 2 5`.
    """

    type = "std_msgs/msg/Float64MultiArray"

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self.title = f"safelin ball {VERSION} for model {identity(dynamics)}"

    def read(self, message: Any) -> Ball:
        """Raises InputError unless it is a sound ball for this model."""
        labels = [dimension.label for dimension in message.layout.dim]
        if labels[:1] != [self.title]:
            raise InputError(f"the ball is not labelled '{self.title}': run every node on one scenario")
        data, arrays, start = np.array(message.data, dtype=float), {}, 0
        try:
            for name, *sizes in map(str.split, labels[1:]):
                shape = [int(size) for size in sizes]
                arrays[name] = data[start : (start := start + math.prod(shape))].reshape(shape)
        except (ValueError, OverflowError):
            raise InputError("the ball's labels do not describe its data") from None
        return ball_from_arrays(self.dynamics, arrays)

    def write(self, message: Any, ball: Ball, dimension: Callable[..., Any]) -> None:
        """`dimension` is the `MultiArrayDimension` class."""
        arrays = ball_to_arrays(ball)
        sizes = {self.title: 0} | {" ".join([name, *map(str, a.shape)]): a.size for name, a in arrays.items()}
        message.layout.dim = [dimension(label=label, size=size, stride=size) for label, size in sizes.items()]
        message.data = doubles(np.concatenate([array.ravel() for array in arrays.values()]))
