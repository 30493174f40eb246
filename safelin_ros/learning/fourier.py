"""Random Fourier features: a basis for smooth errors that the plant's own terms miss."""

from collections.abc import Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.plants import Plant


class FourierFeatures:
    """`sqrt(2 / count) cos(z @ frequencies + phases)`, whose inner product approximates a Gaussian kernel.

    `z` holds the chosen states over their half ranges. An angle enters as its sine and cosine, so that
    the features are periodic in it.
    """

    def __init__(
        self, plant: Plant, inputs: Sequence[str], count: int, lengthscale: float, seed: int
    ) -> None:
        indices = [plant.index(name) for name in inputs or plant.states]
        self.plain = [index for index in indices if index not in plant.angle_indices]
        self.angles = [index for index in indices if index in plant.angle_indices]
        half_range = (plant.state_high - plant.state_low)[self.plain] / 2
        scale = lengthscale * np.concatenate([half_range, np.ones(2 * len(self.angles))])
        # NumPy promises that RandomState's stream never changes, and stored weights depend on it.
        rng = np.random.RandomState(seed)
        self.frequencies = rng.standard_normal((len(scale), count)) / scale[:, None]
        self.phases = rng.uniform(0, 2 * np.pi, count)
        self.amplitude = (2 / count) ** 0.5

    def inputs(self, state: Array) -> Array:
        angles = state.T.take(self.angles, axis=0)
        return np.concatenate([state.T.take(self.plain, axis=0), np.sin(angles), np.cos(angles)]).T

    def __call__(self, state: Array) -> Array:
        return self.amplitude * np.cos(self.inputs(state) @ self.frequencies + self.phases)
