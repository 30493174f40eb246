"""Fit on one log of a real robot, and replay the others with online learning.

The logs are third-party files, and are not part of the project. docs/fitting.md says where they come from.
"""

from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from safelin_ros import SafetyLayer
from safelin_ros.arrays import Array
from safelin_ros.fitting.fit import fit_logs
from safelin_ros.recording.logs.log import Log
from safelin_ros.recording.logs.read import read_log
from safelin_ros.recording.logs.steps import Steps
from safelin_ros.scenario import Scenario

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
OVERRIDES = {
    "pendulum": [
        "plant.parameters={mass: 0.676, center_of_mass: 0.5, upright_angle: 3.141593}",
        "plant.command_limits.torque=[-2, 2]",
    ],
    "car": [],
}
COLUMNS = {
    "pendulum": ["angle=position"],
    "car": ["time=vicon time", "speed=vel encoder", "yaw_rate=W (IMU)", "throttle=throttle*safety_value"],
}
NEATO = {
    "plant": {
        "type": "diff_drive",
        "dt": 0.2,
        "command_limits": {"linear": [-1.0, 1.0], "angular": [-1.5, 1.5]},
    },
    "barriers": {"wall": {"type": "bounds", "state": "x", "max": 5.0}},
    "safety": {"state_timeout": 0.5},
}


class Replay(NamedTuple):
    """Per state."""

    fitted_on: str
    replayed_on: str
    coverage: Array
    width: Array  # the bound's mean half width, over the true 99% quantile of the error


def replays(robot: str, data: Path = DATA) -> Iterator[Replay]:
    """Every ordered pair of the robot's logs."""
    scenario = Scenario.load(robot, OVERRIDES[robot])
    logs = [read_log(path, scenario, COLUMNS[robot]) for path in sorted((data / robot).glob("*.csv"))]
    balls = {log.name: fit_logs(scenario, [log]).ball for log in logs}
    for fitted, other in permutations(logs, 2):
        yield Replay(fitted.name, other.name, *replay(SafetyLayer(scenario, balls[fitted.name]), other))


def replay(layer: SafetyLayer, log: Log) -> tuple[Array, Array]:
    """Every step is predicted before the layer learns from it, and none is screened out of the score."""
    steps, errors, widths = Steps(log, layer.scenario.dynamics), [], []
    sent = steps.commands()
    for index, (state, after) in enumerate(zip(steps.states, steps.ends, strict=True)):
        acting = sent[max(index - round(layer.core.tracker.delay / layer.plant.dt), 0)]
        if np.isfinite(acting).all():
            mean, half_width = layer.predict(state, acting, confidence=0.99)
            errors.append(np.abs(layer.plant.difference(after, mean)))
            widths.append(half_width)
        layer.observe(state, sent[index], after)
    return np.less_equal(errors, widths).mean(axis=0), np.mean(widths, axis=0) / np.quantile(
        errors, 0.99, axis=0
    )


def neato_errors(bag: Path, dt: float = 0.2) -> Array:
    """Each state's held-out error, over the nominal model's."""
    scenario = Scenario({**NEATO, "plant": {**NEATO["plant"], "dt": dt}})
    scores = fit_logs(scenario, [read_log(bag, scenario)]).held_out
    return scores.error / scores.nominal_error
