"""Building the plant that the user believes, and the one that the simulator runs."""

from pathlib import Path
from typing import Any

import numpy as np

from safelin_ros.errors import InputError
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
    """The simulator's plant, with `simulator.parameters` scaled as `randomize` and the seed say."""
    if settings.type == "mujoco":
        truth = _mujoco_plant(believed, settings, directory)
    elif settings.mjcf is not None:
        raise InputError("simulator.mjcf: is read only with simulator.type: mujoco; add that")
    else:
        parameters = {**believed.settings.parameters, **settings.parameters}
        name = believed.settings.type if settings.type == "plant" else settings.type
        update = {"type": name, "parameters": parameters}
        truth = believed_plant(believed.settings.model_copy(update=update), directory, "simulator")
    if not settings.randomize:
        return truth
    rng = np.random.default_rng([seed, 6])

    def scaled(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: scaled(each) for name, each in value.items()}
        return value * (1 + settings.randomize * rng.uniform(-1, 1)) if isinstance(value, float) else value

    if not settings.parameters:
        raise InputError("simulator.randomize: scales simulator.parameters, which is empty; list some there")
    drawn = scaled({name: getattr(truth, name) for name in settings.parameters})
    return truth.with_parameters(drawn, "simulator.parameters")


def _mujoco_plant(believed: Plant, settings: SimulatorSettings, directory: Path) -> Plant:
    if settings.mjcf is None:
        raise InputError("simulator.mjcf: is required with simulator.type: mujoco; name the MJCF file")
    try:
        from safelin_ros.simulation.mujoco_plant import MujocoPlant
    except ImportError as error:
        raise InputError(
            f"simulator.type: mujoco needs MuJoCo ({error}): pip install 'safelin_ros[mujoco]'"
        ) from error
    return MujocoPlant(believed, directory / settings.mjcf, settings.parameters, "simulator.parameters")
