"""Bases of 0.9 by 0.5 m with two lidars and no model: by themselves, among people, and beside `approach`."""

import argparse

import numpy as np
from joblib import Parallel, delayed

from benchmarks.bases import Base, at_wall, hostile, loop_of, through_door
from benchmarks.table import print_table
from safelin_ros.runs.batch import upper_bound

KINDS = "diff_drive", "omni", "ackermann"
CORRIDOR = [[-2, 1, 16, 1], [-2, -1, 16, -1]]
WALKING = 1.2  # [m/s]
RIVALS = {
    "Quick": Base(2.5, 2.5, 0.05, 0.05, 0.01, kind="diff_drive"),
    "Heavy": Base(0.5, 0.5, 0.2, 0.15, 0.01, kind="diff_drive"),
    "Slippery": Base(2.0, 2.0, 0.05, 0.05, 0.01, kind="diff_drive", traction=0.5),
}
GUARDS = {"safelin": None, "`approach`, 1.2 s": 1.2, "`approach`, 2 s": 2.0}


def beside_wall(base, command, seed=0, baseline=None):
    """A constant command, with a wall to the left: 0.2 m away for a turn on the spot, or else 1.5 m."""
    side = 0.25 + (1.5 if any(command[:-1]) else 0.2)
    loop = loop_of(base.scenario([[-9, side, 9, side], [-3, -9, -3, 9]]), seed, baseline)
    return loop.run(lambda time, state: command, 6 + 3 / base.top, detail=False)


def along_corridor(base, seed=0, people=(), baseline=None):
    """The loop after 10 m of a corridor 2 m wide, or after 25 s; and the least gap that counted."""
    loop = loop_of(base.scenario(CORRIDOR, people=people, obstacle_speed=WALKING), seed, baseline)
    gap = np.inf
    while loop.simulator.state[0] < 10 and loop.simulator.time < 25:
        gap = min(
            gap, loop.step(lambda time, state: base.command(1.0, -state[1] - state[2])).clearances["lidar"]
        )
        if people and loop.simulator.world.gap(loop.simulator.state, loop.core.sensed[0].body) < -1e-9:
            break
    return loop, gap


def met_by_walker(base, seed=0, baseline=None):
    """The robot's speed when someone who walks straight at it gets there; NaN if they never do."""
    rng = np.random.default_rng([seed, 96])
    walker = {"path": [[rng.uniform(6, 12), rng.uniform(-0.4, 0.4)], [-1.5, 0]], "speed": WALKING}
    loop, _ = along_corridor(base, seed, [walker], baseline)
    return abs(loop.simulator.state[3]) if loop.simulator.time < 25 else np.nan


def _hostile(kind, seed):
    base = Base.random(seed, kind)
    record = hostile(base, seed)
    unfiltered = seed % 10 == 0 and hostile(base, seed, baseline="unfiltered").crossed
    return record.closest["lidar"], np.hypot(*np.diff(record.states[:, :2], axis=0).T).sum(), unfiltered


def _door(kind, seed):
    (seconds, gap), free = (
        through_door(Base.random(seed, kind), seed, baseline=each) for each in (None, "unfiltered")
    )
    return seconds / free[0], gap


def _stop(case, seed):
    record = beside_wall(Base.random(seed, case[0]), case[1], seed)
    return record.closest["lidar"], record.clearances["lidar"][-1]


def _corridor(kind, seed):
    base = Base.random(seed, kind)
    guarded, free = (
        along_corridor(base, seed, baseline=each)[0].simulator.time for each in (None, "unfiltered")
    )
    return guarded / free, met_by_walker(base, seed)


def _rival(case, seed):
    base, guard = case
    wall = at_wall(base, seed, baseline=guard)
    seconds, gap = through_door(base, seed, baseline=guard)
    return hostile(base, seed, baseline=guard).closest["lidar"], wall.closest["lidar"], gap, seconds


def hostile_rows(trials, runs):
    for kind in KINDS:
        closest, travel, unfiltered = trials(_hostile, kind, runs)
        touched = np.flatnonzero(closest < 0)
        yield (
            f"`{kind}`, 20 s of hostile commands",
            f"{len(touched)} of {runs} (95% bound {upper_bound(len(touched), runs):.1%})"
            + f"; runs {touched}" * bool(len(touched)),
            f"Closest {closest.min():.3f} m; median {np.median(travel):.1f} m driven. "
            f"Unfiltered, {unfiltered.sum():.0f} of {runs // 10} touch.",
        )


def job_rows(trials, runs):
    runs //= 10
    for kind in KINDS:
        ratio, gap = trials(_door, kind, runs)
        yield f"`{kind}` through a 0.8 m door", _count(gap < 0), _ratios(ratio)
    stops = {
        "Turning on the spot beside a wall": ("diff_drive", [0, 1.5]),
        "On an arc into a wall": ("diff_drive", [1, 0.5]),
        "`omni` sideways at a wall": ("omni", [0, 0.5, 0]),
        "`ackermann` on an arc into a wall": ("ackermann", [1, 0.5]),
    }
    for name, case in stops.items():
        closest, last = trials(_stop, case, runs)
        yield name, _count(closest < 0), f"Stops {last.min():.3f} to {last.max():.3f} m from it"


def people_rows(trials, runs):
    for kind in KINDS:
        ratio, speed = trials(_corridor, kind, runs // 10)
        text = f"Empty: {_ratios(ratio).lower()}. Fastest when reached: {speed.max():.3f} m/s"
        yield f"`{kind}` in a corridor with a walker", _count(~(speed <= 0.05)), text


def rival_rows(trials, runs):
    for name, base in RIVALS.items():
        for title, guard in GUARDS.items():
            room, wall, door, seconds = trials(_rival, (base, guard), runs // 15)
            kept = f"{np.median(wall):.2f}" if np.median(wall) > 0 else "none"
            yield (
                name,
                title,
                _count(room < 0),
                _count(wall < 0),
                _count(door < 0),
                kept,
                f"{seconds.mean():.2f}",
            )


def _count(touched):
    return f"{touched.sum()} of {len(touched)}"


def _ratios(ratio):
    return f"Median {np.median(ratio):.2f} and longest {ratio.max():.2f} times the unfiltered time"


RESULT = "Trial", "Touched", "Result"
TOUCHED = "Touched: hostile", "At a wall", "In the door"
PARTS = {
    "hostile": (RESULT, hostile_rows),
    "jobs": (RESULT, job_rows),
    "people": (RESULT, people_rows),
    "approach": (("Base", "Guard", *TOUCHED, "Kept from the wall [m]", "Through the door [s]"), rival_rows),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()

    def trials(trial, case, count):
        seeds = range(arguments.first, arguments.first + count)
        return np.array(Parallel(arguments.jobs)(delayed(trial)(case, seed) for seed in seeds)).T

    for name in arguments.only:
        print_table(name, PARTS[name][0], PARTS[name][1](trials, arguments.runs))


if __name__ == "__main__":
    main()
