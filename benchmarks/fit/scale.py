"""The time that long logs take."""

import time
from pathlib import Path

import numpy as np

from benchmarks.fit.driving import drive, pendulum_driver, safelin_fit, write_csv
from safelin_ros.scenario import Scenario

AT_100_HZ = "plant.dt=0.01"


def long_log(folder: Path, duration: float) -> Path:
    """A minute of driving at 100 Hz, over and over."""
    scenario = Scenario.load("pendulum", [AT_100_HZ])
    minute = drive(scenario, pendulum_driver(), 60.0)
    rows = np.resize(minute, (round(100 * duration), minute.shape[1]))
    rows[:, 0] = np.arange(len(rows)) / 100
    return write_csv(folder / "long.csv", scenario.plant, rows)


def fit_seconds(folder: Path, log: Path) -> float:
    """Processor time for `safelin fit`, from the file to the model."""
    started = time.process_time()
    safelin_fit("pendulum", [log], folder / "long.npz", "--set", AT_100_HZ)
    return time.process_time() - started
