"""Gymnasium's Pendulum-v1, with a mass and length that the scenario does not know."""

from pathlib import Path

import gymnasium
import numpy as np

from benchmarks.fit.driving import Act, pendulum_driver, safelin_fit, write_csv
from safelin_ros import SafetyLayer
from safelin_ros.arrays import Array
from safelin_ros.scenario import Scenario

DT, TORQUE = 0.02, 15.0


def run(act: Act, duration: float, mass: float, length: float, layer: SafetyLayer | None = None) -> Array:
    """Rows of time, angle, velocity and torque, from upright."""
    env = gymnasium.make("Pendulum-v1").unwrapped
    env.dt, env.max_torque, env.m, env.l = DT, TORQUE, mass, length
    state, rows = _state(env.reset(seed=0, options={"x_init": 0.0, "y_init": 0.0})[0]), []
    for step in range(round(duration / DT)):
        command = act(step * DT, state)
        command = layer.step(state, command).command if layer else command
        rows.append([step * DT, *state, *command])
        state, before = _state(env.step(command)[0]), state
        if layer:
            layer.observe(before, command, state)
    return np.array(rows)


def fitted_model(folder: Path, mass: float, length: float) -> Path:
    """From 40 s of driving, through a CSV file and `safelin fit`."""
    rows = run(pendulum_driver(), 40.0, mass, length)
    log = write_csv(folder / "gym.csv", Scenario.load("pendulum").plant, rows)
    return Path(safelin_fit("pendulum", [log], folder / "gym.npz")["model"])


def largest_angle(model: Path | None, period: float, mass: float, length: float) -> float:
    """Under 12 s of a full-torque square wave; with no `model`, unfiltered."""

    def square(time: float, state: Array) -> Array:
        return np.array([TORQUE if time % period < period / 2 else -TORQUE])

    layer = SafetyLayer.load("pendulum", model) if model else None
    return float(np.abs(run(square, 12.0, mass, length, layer)[:, 1]).max())


def _state(observation: Array) -> Array:
    return np.array([np.arctan2(observation[1], observation[0]), observation[2]], dtype=float)
