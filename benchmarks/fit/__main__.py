"""Run as `python -m benchmarks.fit`. Prints Markdown tables."""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.fit import delay, gym_pendulum, real_logs
from benchmarks.table import print_table
from safelin_ros.runs.batch import upper_bound


def each(values: Iterable[float], form: str) -> str:
    return ", ".join(format(value, form) for value in values)


def real(folder: Path, arguments: argparse.Namespace) -> None:
    if not arguments.data.is_dir():
        print(f"No real logs in {arguments.data}: pass --data.\n")
        return
    print_table(
        "Fitted on one real log, replayed on another",
        ["Robot", "Fitted on", "Replayed on", "99% bound covers, per state", "Bound over true quantile"],
        (
            (robot, one.fitted_on, one.replayed_on, each(one.coverage, ".1%"), each(one.width, ".2f"))
            for robot in real_logs.COLUMNS
            for one in real_logs.replays(robot, arguments.data)
        ),
    )
    print_table(
        "Neato bags",
        ["Neato bag", "dt [s]", "Held-out error over the nominal model's: x, y, yaw, speed, yaw rate"],
        (
            (bag.name, dt, each(real_logs.neato_errors(bag, dt), ".2f"))
            for bag in sorted((arguments.data / "neato").glob("*.bag"))
            for dt in (0.2, 0.05)
        ),
    )


def gym(folder: Path, arguments: argparse.Namespace) -> None:
    rows = []
    for truth in ((1.4, 1.2), (0.7, 0.8), (1.8, 1.0)):
        models = (gym_pendulum.fitted_model(folder, *truth), None)
        angles = (
            [gym_pendulum.largest_angle(model, period, *truth) for period in (2, 4, 8)] for model in models
        )
        rows.append((*truth, *(each(row, ".3f") for row in angles)))
    print_table(
        "Gymnasium's Pendulum-v1",
        ["Mass [kg]", "Length [m]", "Largest angle at periods 2, 4, 8 s [rad]", "Unfiltered"],
        rows,
    )


def late(folder: Path, arguments: argparse.Namespace) -> None:
    measured, closest, crossed, unfiltered = np.array(
        [delay.trial(folder, seed) for seed in range(arguments.runs)]
    ).T
    bound = upper_bound(int(crossed.sum()), len(crossed))
    counts = [int(flags.sum()) for flags in (measured == delay.TICKS, crossed, unfiltered)]
    print_table(
        "Three ticks of delay",
        [
            "Runs",
            "Delay found",
            "Crossed",
            "Crossed unfiltered",
            "Rate, 95% upper bound",
            "Median closest [rad]",
        ],
        [(len(crossed), *counts, f"{bound:.2%}", f"{np.median(closest):.2f}")],
    )


PARTS = {"real": real, "gym": gym, "delay": late}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="run one part")
    parser.add_argument("--runs", type=int, default=300, help="runs with delay")
    parser.add_argument("--data", type=Path, default=real_logs.DATA, help="holds pendulum/, car/ and neato/")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [arguments.only] if arguments.only else PARTS:
            PARTS[name](Path(folder), arguments)


if __name__ == "__main__":
    main()
