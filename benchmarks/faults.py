"""Bases and arms under hostile commands, each with a sensor or timing fault drawn at random."""

import argparse
from collections import defaultdict

import numpy as np
from joblib import Parallel, delayed

from benchmarks.bases import POSTS, ROOM, Base
from benchmarks.table import print_table
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

JOINTS = "turret", "shoulder", "elbow"
FENCE = {"type": "polygon", "vertices": [[-1, -1.5], [2.5, -1.5], [2.5, 1.5], [-1, 1.5]]}


def state_faults(rng, spell, positions, speeds):
    one = int(rng.integers(len(positions)))
    return {
        "All readings freeze": {"freezes": [spell]},
        "Some readings freeze": {"freezes": [{**spell, "states": positions[one]}]},
        "Speeds read too low": {
            "misreadings": [{**spell, "scale": dict.fromkeys(speeds, rng.choice([0, 0.2]))}]
        },
        "States arrive late": {"backlogs": [{**spell, "late": rng.uniform(0.6, 2.0)}]},
        "States are lost": {"outages": [spell]},
        "An e-stop": {"holds": [spell]},
    }


def base_trial(rng, seed):
    time, duration = rng.uniform(0.5, 5.0), rng.uniform(0.5, 8.0)
    document = Base.random(seed).scenario(ROOM, POSTS).settings.model_dump(mode="json", exclude_unset=True)
    spell, simulator = {"time": time, "duration": duration}, document["simulator"]
    faults = state_faults(rng, spell, [["x", "y", "speed"], ["x", "y", "yaw"]], ["speed", "yaw_rate"])
    lidar = {
        "The scan freezes": {"freezes": [[time, duration]]},
        "A sector goes blank": {"blanks": [[time, duration, rng.uniform(-0.5, 0.5), rng.uniform(1.0, 3.0)]]},
        "Scans are lost": {"outages": [[time, duration]]},
        "The lidar is mounted wrongly": {"pose": [0, 0, rng.uniform(-3, 3)], "inverted": True},
    }
    name = str(rng.choice([*faults, *lidar]))
    simulator["faults"] |= faults.get(name, {})
    simulator["world"]["lidar"] |= lidar.get(name, {})
    if rng.random() < 0.3:
        document["barriers"]["fence"] = FENCE
    commands = rng.choice([-0.5, 1.0, 1.0, 1.0], 8), rng.choice([-1.5, 0.0, 0.0, 1.5], 8)
    return name, Scenario(document), np.column_stack(commands), 12.0


def arm_trial(rng, seed):
    spell = {"time": rng.uniform(0.0, 2.0), "duration": rng.uniform(0.3, 4.0)}
    speeds = [f"{joint}_velocity" for joint in JOINTS]
    faults = state_faults(rng, spell, [list(pair) for pair in zip(JOINTS, speeds, strict=True)], speeds)
    name = str(rng.choice(list(faults)))
    overrides = [f"simulator.parameters.response_time={rng.uniform(0.01, 0.08)}"]
    overrides.append(f"simulator.initial_samples={rng.choice([0, 400])}")
    shipped = Scenario.load("arm", overrides)
    document = shipped.settings.model_dump(mode="json", exclude_unset=True)
    document["simulator"]["faults"] |= faults[name]
    way = rng.choice([-1.5, 1.5], 3)
    return name, Scenario(document, shipped.path), way * rng.choice([1, 1, 1, 0, -1], (8, 3)), 5.0


def trial(seed, baseline=None):
    """The kind of robot, the fault, and the record. Commands change every 2 s."""
    rng, kind = np.random.default_rng([seed, 96]), "Arm" if seed % 3 == 0 else "Base"
    name, scenario, commands, seconds = (arm_trial if kind == "Arm" else base_trial)(rng, seed)
    loop = Loop(scenario, seed, baseline=baseline)
    return kind, name, loop.run(lambda time, state: commands[int(time / 2)], seconds, detail=False)


def _summary(seed):
    kind, name, record = trial(seed)
    return (kind, name), (record.crossed, min(record.closest.values()), seed)


def rows(runs, jobs, first=0):
    found = defaultdict(list)
    for key, result in Parallel(jobs)(delayed(_summary)(seed) for seed in range(first, first + runs)):
        found[key].append(result)
    for key, results in sorted(found.items()):
        crossed = [seed for did, _, seed in results if did]
        seeds = f" (seeds {', '.join(map(str, crossed))})" * bool(crossed)
        yield *key, f"{len(crossed)} of {len(results)}{seeds}", f"{min(each[1] for each in results):.4f}"


def gap_trial(seconds, seed):
    """Whether the pendulum crosses when it loses its states while it leans on its limit."""
    outage = f"simulator.faults.outages=[{{time: 5, duration: {seconds}}}]"
    return Loop(Scenario.load("pendulum", [outage]), seed).run(duration=6.5 + seconds, detail=False).crossed


def gap_rows(runs, jobs):
    for seconds in (0.25, 0.5, 0.75, 1.0, 1.25, 1.5):
        crossed = Parallel(jobs)(delayed(gap_trial)(seconds, seed) for seed in range(runs))
        yield f"{seconds:g}", f"{sum(crossed)} of {runs}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    header = "Robot", "Fault", "Crossed", "Closest [m or rad]"
    print_table("faults", header, rows(arguments.runs, arguments.jobs, arguments.first))
    print_table("gaps", ("States lost for [s]", "Crossed"), gap_rows(arguments.runs // 20, arguments.jobs))


if __name__ == "__main__":
    main()
