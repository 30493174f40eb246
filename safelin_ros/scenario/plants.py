"""Building the plant that the user believes, and the one that the simulator runs."""

from pathlib import Path

import numpy as np

from safelin_ros.plants import BUILT_IN, Plant
from safelin_ros.plants.settings import PlantSettings
from safelin_ros.plants.validation import check_plant
from safelin_ros.scenario.plugins import resolve
from safelin_ros.simulation.settings import SimulatorSettings


def believed_plant(settings: PlantSettings, directory: Path, section: str = "plant") -> Plant:
    if settings.urdf not in (None, "robot_description"):
        settings = settings.model_copy(update={"urdf": str(directory / str(settings.urdf))})
    kind = resolve(settings.type, BUILT_IN, directory, f"{section}.type", Plant)
    plant: Plant = kind(settings, f"{section}.parameters")
    check_plant(plant)
    return plant


def true_plant(believed: Plant, settings: SimulatorSettings, directory: Path, seed: int) -> Plant:
    parameters = {**believed.settings.parameters, **settings.parameters}
    name = believed.settings.type if settings.type == "plant" else settings.type
    truth = believed_plant(
        believed.settings.model_copy(update={"type": name, "parameters": parameters}), directory, "simulator"
    )
    rng = np.random.default_rng([seed, 6])
    scaled = {
        name: value * (1 + settings.randomize * rng.uniform(-1, 1))
        for name in settings.parameters
        if isinstance(value := getattr(truth, name), float)
    }
    return truth.with_parameters(scaled, "simulator.parameters")
