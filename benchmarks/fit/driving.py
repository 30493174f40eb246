"""Logs of simulated driving, and fitting them as a user would."""

import contextlib
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.cli.main import main
from safelin_ros.plants import Plant
from safelin_ros.scenario import Scenario

Act = Callable[[float, Array], Array]


def pendulum_driver(seed: int = 0, push: float = 4.0, hold: float = 0.2) -> Act:
    """Balances the pendulum by feedback, and adds a new random push [Nm] every `hold` seconds."""
    pushes = np.random.default_rng(seed).uniform(-push, push, 4096)

    def act(time: float, state: Array) -> Array:
        torque = pushes[int(time / hold + 1e-6) % len(pushes)] - 25.0 * state[0] - 4.0 * state[1]
        return np.clip([torque], -15.0, 15.0)

    return act


def drive(scenario: Scenario, act: Act, duration: float, seed: int = 0) -> Array:
    """Rows of time, measured state and sent command, from the scenario's simulator with no filter."""
    simulator, rows = scenario.simulator(seed), []
    for _ in range(round(duration / scenario.plant.dt)):
        state, command = simulator.measure(), None
        if state is not None:
            command = act(simulator.time, state)
            rows.append([simulator.time, *state, *command])
        simulator.step(command)
    return np.array(rows)


def write_csv(path: Path, plant: Plant, rows: Array) -> Path:
    header = ",".join(["time", *plant.states, *plant.commands])
    np.savetxt(path, rows, "%.10g", ",", header=header, comments="")
    return path


def safelin_fit(scenario: str | Path, logs: Sequence[Path], out: Path, *options: str) -> dict[str, Any]:
    """What `safelin fit --json` prints."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        code = main(["fit", str(scenario), *map(str, logs), "--out", str(out), "--json", *options])
    if code:
        raise RuntimeError(f"safelin fit exited with {code}")
    return dict(json.loads(printed.getvalue()))
