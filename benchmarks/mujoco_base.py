"""The shipped `mujoco_base`, whose wheels slip, with a floor and a load that each seed draws anew.

Each run is a whole stack in real time over DDS, unless `--in-process`. Its unfiltered twin needs no ROS.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.bases import POSTS, ROOM
from benchmarks.footprints import CORRIDOR, WALKING
from benchmarks.table import print_table
from safelin_ros.recording.rebuild import read_recording
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

DRAWN = "simulator.parameters={mass_scale: 1.0, grip_scale: 0.7}", "simulator.randomize=0.5"
PEOPLE = (
    f"simulator.world.walls={CORRIDOR}",
    *(f"barriers.{name}.obstacle_speed={WALKING}" for name in ("front", "rear")),
    "policy.target={x: 20, y: 0}",
)
TRIALS = {  # seconds, overrides, and the x whose time is taken
    "Through the door, and at the wall beyond": (14, (), 5.0),
    "Turning beside a wall": (
        7,
        (
            "simulator.world.walls=[[-9, 0.45, 9, 0.45], [-3, -9, -3, 9]]",
            "policy={type: constant, command: {angular: 1.5}}",
        ),
        None,
    ),
    "Along an empty corridor": (14, PEOPLE, 10.0),
    "Met by a walker": (
        14,
        (*PEOPLE, f"simulator.world.people=[{{path: [[15, 0.2], [-1.5, 0]], speed: {WALKING}}}]"),
        None,
    ),
    "Hostile commands": (
        20,
        (
            f"simulator.world.walls={ROOM}",
            f"simulator.world.circles={POSTS}",
            "policy={type: random, hold: 2.0, full_scale: true}",
        ),
        None,
    ),
}


def over_dds(overrides, seed, seconds):
    with tempfile.TemporaryDirectory() as out:
        options = [
            *(f"--set={each}" for each in overrides),
            f"--seed={seed}",
            f"--duration={seconds}",
            f"--out={out}",
        ]
        subprocess.run(
            [sys.executable, "-m", "safelin_ros", "up", "mujoco_base", *options], capture_output=True
        )
        return read_recording(Path(out, "bag")).record


def trial(name, seed, in_process):
    seconds, overrides, goal = TRIALS[name]
    scenario = Scenario.load("mujoco_base", overrides := (*DRAWN, *overrides))
    free = Loop(scenario, seed, baseline="unfiltered").run(duration=seconds, detail=False)
    record = (
        Loop(scenario, seed).run(duration=seconds, detail=False)
        if in_process
        else over_dds(overrides, seed, seconds)
    )
    ours, theirs = (
        each.times[each.states[:, 0] > (goal or np.inf)].min(initial=1e9) for each in (record, free)
    )
    travel = np.hypot(*np.diff(record.states[:, :2], axis=0).T).sum()
    return record.closest["front"], free.crossed, ours / theirs if goal else np.nan, travel


def rows(arguments):
    for name in (each for each in TRIALS if arguments.only in each):
        seeds = range(arguments.first, arguments.first + arguments.runs)
        runs = Parallel(arguments.jobs)(delayed(trial)(name, seed, arguments.in_process) for seed in seeds)
        closest, unfiltered, ratio, travel = np.array(runs).T
        seeds = f"; runs {np.flatnonzero(closest < 0)}" * bool((closest < 0).any())
        touched = f"{(closest < 0).sum()} of {len(runs)}{seeds}", f"{unfiltered.sum():.0f}"
        longest = f"{ratio.max():.2f}" * bool(np.isfinite(ratio).all())
        yield (
            name,
            *touched,
            f"{closest.min():.3f} to {closest.max():.3f}",
            longest,
            f"{np.median(travel):.1f}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--only", default="", help="part of a trial's name")
    parser.add_argument("--in-process", action="store_true")
    parser.add_argument("--jobs", type=int, default=1, help="more than 1 only with --in-process")
    header = (
        "Trial",
        "Touched",
        "Unfiltered",
        "Closest [m]",
        "Longest time over the unfiltered",
        "Median travel [m]",
    )
    print_table("mujoco_base", header, rows(parser.parse_args()))
