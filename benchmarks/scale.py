"""What a tick and each command cost at their usual size and at ten times that."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.arm import snake
from benchmarks.fit.scale import long_log
from benchmarks.table import print_table
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

HOSTILE = "policy={type: random, full_scale: true, hold: 1.0}"


def timed(owner, name, times):
    """Record the seconds that each call of a method takes."""
    method = getattr(owner, name)

    def wrapper(*arguments):
        started = time.perf_counter()
        result = method(*arguments)
        times.append(time.perf_counter() - started)
        return result

    setattr(owner, name, wrapper)


def costs(name, *overrides):
    """Median microseconds to decide a command, track the step, learn it in the estimator, and take a scan."""
    loop = Loop(Scenario.load(name, [HOSTILE, *overrides]), seed=100)
    tracking, learning, sensing = [], [], []
    timed(loop.core, "on_scan", sensing)
    timed(loop.core, "learn", tracking)
    timed(loop.estimator, "add", learning)
    record = loop.run(duration=1000 * loop.scenario.plant.dt, detail=False)
    return [1e6 * np.nanmedian(each or [0.0]) for each in ([*record.seconds], tracking, learning, sensing)]


def tick_rows():
    fourier = "learning.features=both", "simulator.initial_samples=0"
    with snake(3) as short, snake(30) as long:
        for label, small, large in (
            ("360 and 3,600 scan points", ["diff_drive"], ["diff_drive", "simulator.world.lidar.beams=3600"]),
            (
                "100 and 1,000 features",
                ["pendulum", *fourier],
                ["pendulum", *fourier, "learning.fourier_count=1000"],
            ),
            ("3 and 30 joints", [short], [long]),
        ):
            yield (
                label,
                *(
                    f"{a:.0f} to {b:.0f} ({b / a:.1f}x)" if a else ""
                    for a, b in zip(costs(*small), costs(*large), strict=True)
                ),
            )


def seconds(*arguments):
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "safelin_ros", *map(str, arguments)], check=True, capture_output=True
    )
    return f"{time.perf_counter() - started:.1f}"


def command_rows(folder):
    sizes = (1, 10)
    fit = ("fit", "pendulum", "--set=plant.dt=0.01", "--out", folder / "model.npz")
    yield "`fit`, 1 and 10 hours at 100 Hz", *(seconds(*fit, long_log(folder, 3600 * k)) for k in sizes)
    yield "`sim`, 60 and 600 s", *(seconds("sim", "pendulum", "--duration", 60 * k) for k in sizes)
    yield (
        "`sim --out`, the same",
        *(seconds("sim", "pendulum", "--duration", 60 * k, "--out", folder / str(k)) for k in sizes),
    )
    yield "`report` of those runs", *(seconds("report", folder / str(k)) for k in sizes)
    yield "`sim --runs`, 20 and 200", *(seconds("sim", "pendulum", "--runs", 20 * k) for k in sizes)
    yield (
        "`learn swing_up`, 3 and 30 episodes",
        *(seconds("learn", "swing_up", "--episodes", 3 * k) for k in sizes),
    )


def main():
    print_table(
        "Ten times the size [us, median]",
        ("Size", "Deciding", "Tracking, after the command has gone", "Estimator", "Taking a scan"),
        tick_rows(),
    )
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "Commands, with start-up [s]", ("Command", "Usual", "Ten times"), command_rows(Path(folder))
        )


if __name__ == "__main__":
    main()
