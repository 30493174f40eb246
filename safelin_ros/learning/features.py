"""The feature map `phi(x, u)`."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.learning.fourier import FourierFeatures
from safelin_ros.learning.settings import LearningSettings
from safelin_ros.plants import Plant

CONSTANT = 0.1


class FeatureMap:
    """Physical terms, then Fourier features, then a constant; shape `(..., group_count, size)`.

    State `i` is explained by the features of group `groups[i]`. Groups are learned apart, so a plant of
    many independent joints costs no more than the sum of them. Fourier features couple everything, and
    so make one group.
    """

    def __init__(self, plant: Plant, settings: LearningSettings) -> None:
        self.plant = plant
        self.physical = settings.features != "fourier"
        self.fourier: FourierFeatures | None = None
        groups = plant.groups
        if settings.features != "physical":
            groups = ()
            self.fourier = FourierFeatures(
                plant, settings.fourier_inputs, settings.fourier_count, settings.lengthscale, settings.seed
            )
        self.groups = np.array(groups or [0] * len(plant.states))
        self.group_count = int(self.groups.max()) + 1
        self.size = self(plant.state_low, plant.command_low).shape[-1]
        self.linear = plant.linear and self.fourier is None

    def terms(self, state: Array, command: Array) -> Array:
        """The features before the Fourier ones, `(..., group_count, k)`: the plant's, or just the command."""
        terms = self.plant.features(state, command) if self.physical else command / self.plant.command_scale
        return terms.reshape(*state.shape[:-1], self.group_count, -1)

    def __call__(self, state: Array, command: Array) -> Array:
        terms = self.terms(state, command)
        if self.fourier is not None:
            terms = np.concatenate([terms, self.fourier(state)[..., None, :]], axis=-1)
        features = np.empty((*terms.shape[:-1], terms.shape[-1] + 1))
        features[..., :-1] = terms
        features[..., -1] = CONSTANT
        return features
