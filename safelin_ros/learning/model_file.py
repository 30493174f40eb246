"""A ball as plain arrays, for the model file and the `ball` topic."""

import hashlib
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.bank import MOST_STRETCH, Bank, family_of
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.learning.regression import Regression
from safelin_ros.plants import Plant
from safelin_ros.settings import options_of
from safelin_ros.storage import load_arrays, replaced_header, save_arrays

KIND = "safelin model"
VERSION = 2
_PARTS = ("weights", "root", "information", "squares", "count", "regularizer")


def describe(dynamics: Dynamics) -> dict[str, Any]:
    """Everything that gives the weights their meaning. A ball fits only where all of it is the same."""
    plant, settings = dynamics.plant, dynamics.settings
    cls: type = type(plant)
    description = {
        "plant": cls.__name__,
        "plant.dt": plant.dt,
        "states": list(plant.states),
        "commands": list(plant.commands),
        **{f"plant.parameters.{name}": getattr(plant, name) for name in options_of(cls, Plant).model_fields},
        "largest plant.command_limits": plant.command_scale.tolist(),
        "plant.ranges": [plant.state_low.tolist(), plant.state_high.tolist()],
        "learning.features": settings.features,
    }
    if dynamics.features.fourier is not None:
        names = ("fourier_count", "fourier_inputs", "lengthscale", "seed")
        description |= {f"learning.{name}": getattr(settings, name) for name in names}
    return dict(json.loads(json.dumps(description, default=str)))


def identity(dynamics: Dynamics) -> str:
    """A short digest of `describe`."""
    return hashlib.sha256(json.dumps(describe(dynamics), sort_keys=True).encode()).hexdigest()[:12]


def bank_to_arrays(bank: Bank) -> dict[str, Array]:
    return {f"bank_{name}": np.asarray(value, dtype=float) for name, value in vars(bank).items()}


def bank_from_arrays(plant: Plant, arrays: Mapping[str, Array]) -> Bank:
    if not plant.drive_family:
        raise InputError(f"the ball holds candidate drives, which a {type(plant).__name__} has not")
    take, m = partial(take_array, arrays), len(plant.commands)
    return Bank(
        take("bank_sums", m, len(family_of(plant).cells)),
        take("bank_least", m),
        take("bank_seconds", m),
        take("bank_stretch", m, least=1.0, most=MOST_STRETCH),
        float(take("bank_shift", most=1e4)),
        int(take("bank_updates")),
    )


def take_array(
    arrays: Mapping[str, Array], name: str, *shape: int, least: float = 0.0, most: float = 1e18
) -> Array:
    array = arrays.get(name)
    if array is None or array.shape != shape or array.dtype.kind != "f":
        raise InputError(f"the ball's '{name}' is missing or is not numbers of shape {shape}")
    if not least <= array.min() <= array.max() <= most:
        raise InputError(f"the ball's '{name}' holds impossible values")
    return array


def ball_to_arrays(ball: Ball) -> dict[str, Array]:
    arrays = {
        "epoch": ball.epoch,
        "samples": ball.samples,
        "noise_floor": ball.noise_floor,
        "delay": ball.delay,
        "reading_noise": ball.reading_noise,
        **(bank_to_arrays(ball.bank) if ball.bank else {}),
    }
    for prefix, data in (("", ball.current), ("initial_", ball.initial)):
        arrays |= {prefix + part: getattr(data, part, None) for part in _PARTS}
    return {name: np.asarray(value, dtype=float) for name, value in arrays.items() if value is not None}


def ball_from_arrays(dynamics: Dynamics, arrays: Mapping[str, Array]) -> Ball:
    """The inverse of `ball_to_arrays`. Raises InputError unless the arrays make a sound ball."""
    n, groups, size = len(dynamics.groups), dynamics.features.group_count, dynamics.features.size
    take = partial(take_array, arrays)

    def regression(prefix: str) -> Regression:
        root = take(prefix + "root", groups, size, size, least=-1e18)
        if not np.abs(root).max(axis=2).all():
            raise InputError(f"the ball's '{prefix}root' claims a certainty that no data can give")
        return Regression(
            take(prefix + "weights", n, size, least=-1e18),
            root,
            take(prefix + "information", groups, least=-1e-6),
            take(prefix + "squares", n),
            float(take(prefix + "count")),
            float(take(prefix + "regularizer", least=1e-18)),
        )

    return Ball(
        regression(""),
        regression("initial_") if "initial_weights" in arrays else None,
        np.maximum(take("noise_floor", n), dynamics.least_noise),
        int(take("epoch")),
        int(take("samples")),
        float(take("delay")) if "delay" in arrays else None,
        np.maximum(take("reading_noise", n), dynamics.least_noise) if "reading_noise" in arrays else None,
        bank_from_arrays(dynamics.plant, arrays) if "bank_sums" in arrays else None,
    )


def check_replaceable(path: str | Path, dynamics: Dynamics) -> None:
    """Only a model of the same kind of robot may be replaced, so that a slip cannot cost another file."""
    if (header := replaced_header(path, KIND, VERSION)) is None:
        return
    made_for, here = header.get("made_for", {}), describe(dynamics)
    for key in ("plant", "states", "commands"):
        if made_for.get(key) != here[key]:
            raise InputError(
                f"{path} is the model of another robot, with {key} = {made_for.get(key)}: choose another name"
            )


def save_model(path: str | Path, dynamics: Dynamics, ball: Ball) -> None:
    """Write `ball` atomically, with the description of the plant that it belongs to."""
    check_replaceable(path, dynamics)
    save_arrays(path, KIND, VERSION, {"made_for": describe(dynamics)}, ball_to_arrays(ball))


def load_model(path: str | Path, dynamics: Dynamics) -> Ball:
    """Read a model file. One made for another plant, `dt` or feature map is refused."""
    header, arrays = load_arrays(path, KIND, VERSION)
    here = describe(dynamics)
    made_for = header.get("made_for", {})
    for key, value in here.items():
        # A parameter that a later release adds is absent from older files, which must still open.
        if made_for.get(key, value) != value:
            raise InputError(
                f"{path} was made for {key} = {made_for[key]}, but the scenario has {value}. "
                "Fit a model for this scenario, or restore that value."
            )
    try:
        return ball_from_arrays(dynamics, arrays)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
