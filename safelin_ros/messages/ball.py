"""A ball, and evidence for it, as a labelled `Float64MultiArray`."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.bank import Evidence
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.model_file import (
    VERSION,
    ball_from_arrays,
    ball_to_arrays,
    bank_from_arrays,
    bank_to_arrays,
    identity,
    take_array,
)
from safelin_ros.messages.fields import doubles


class Labelled:
    """`data` holds arrays end to end. The first label names the format and the model's identity, and each
    further one is an array's name and shape, such as `weights 2 5`."""

    type = "std_msgs/msg/Float64MultiArray"

    def __init__(self, subject: str, dynamics: Dynamics) -> None:
        self.dynamics, self._subject = dynamics, subject
        self.title = f"safelin {subject} {VERSION} for model {identity(dynamics)}"

    def arrays(self, message: Any) -> dict[str, Array]:
        labels, subject = [dimension.label for dimension in message.layout.dim], self._subject
        if labels[:1] != [self.title]:
            raise InputError(f"the {subject} is not labelled '{self.title}': run every node on one scenario")
        data, arrays, start = np.array(message.data, dtype=float), {}, 0
        try:
            for name, *sizes in map(str.split, labels[1:]):
                shape = [int(size) for size in sizes]
                arrays[name] = data[start : (start := start + math.prod(shape))].reshape(shape)
        except (ValueError, OverflowError):
            raise InputError(f"the {subject}'s labels do not describe its data") from None
        return arrays

    def fill(self, message: Any, arrays: Mapping[str, Array], dimension: Callable[..., Any]) -> None:
        """`dimension` is the `MultiArrayDimension` class."""
        sizes = {self.title: 0} | {" ".join([name, *map(str, a.shape)]): a.size for name, a in arrays.items()}
        message.layout.dim = [dimension(label=label, size=size, stride=size) for label, size in sizes.items()]
        message.data = doubles(np.concatenate([array.ravel() for array in arrays.values()]))


class Balls(Labelled):
    """The `ball` topic. `epoch` and `samples` come first."""

    def __init__(self, dynamics: Dynamics) -> None:
        super().__init__("ball", dynamics)

    def read(self, message: Any) -> Ball:
        """Raises InputError unless it is a sound ball for this model."""
        return ball_from_arrays(self.dynamics, self.arrays(message))

    def write(self, message: Any, ball: Ball, dimension: Callable[..., Any]) -> None:
        self.fill(message, ball_to_arrays(ball), dimension)


class Evidences(Labelled):
    """The `evidence` topic: what the filter has seen of a built-in drive."""

    def __init__(self, dynamics: Dynamics) -> None:
        super().__init__("evidence", dynamics)

    def read(self, message: Any) -> Evidence:
        arrays, plant = self.arrays(message), self.dynamics.plant
        return Evidence(
            bank_from_arrays(plant, arrays), take_array(arrays, "cleared", len(plant.commands)) > 0
        )

    def write(self, message: Any, evidence: Evidence, dimension: Callable[..., Any]) -> None:
        self.fill(
            message, {**bank_to_arrays(evidence.added), "cleared": evidence.cleared.astype(float)}, dimension
        )
