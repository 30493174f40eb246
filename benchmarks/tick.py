"""The time that one tick takes, beside the peers, and the time from process start to the first command.

One closed-loop run is recorded per size. Every filter then replays its states and nominal commands, in
alternating blocks, so that all meet the same problems and the same machine.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from benchmarks import peers
from benchmarks.table import print_table
from safelin_ros.learning.model_file import save_model
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

SIZES = (1, 10, 100, 360)
OURS = "safelin_ros"
IMPORTS = "import sys, time, numpy as np; from benchmarks import peers"


def world(count, folder, seed):
    """Circles scattered on a ring, their scenario and model files, and a run that keeps ramming them."""
    rng = np.random.default_rng([seed, count])
    angles, reach = rng.uniform(0, 2 * np.pi, count), rng.uniform(2.0, 2.6, count)
    circles = np.stack([reach * np.cos(angles), reach * np.sin(angles), rng.uniform(0.1, 0.3, count)], axis=1)
    document = yaml.safe_load(Scenario.load("point_mass").path.read_text())
    document["barriers"] = {
        "pillars": {"type": "circles", "circles": circles.tolist(), "lookahead": peers.LOOKAHEAD}
    }
    path, model = folder / f"{count}.yaml", folder / f"{count}.npz"
    path.write_text(yaml.safe_dump(document))
    np.save(folder / f"{count}.npy", circles)
    loop = Loop(Scenario.load(path), seed)
    save_model(model, loop.scenario.dynamics, loop.estimator.ball)
    targets = circles[rng.integers(count, size=8), :2]

    def act(time, state):
        target = targets[int(time / 5)] * (time % 5 < 2.2)
        return np.clip(2 * (target - state[:2]) - 2 * state[2:], -peers.LIMIT, peers.LIMIT)

    return circles, (path, model), loop.run(act, duration=20.0, detail=False)


def replay(steps, record, block, period):
    """Microseconds per tick for each filter, and which of our ticks were corrected."""
    times, corrected = {name: [] for name in steps}, []
    for start in range(0, len(record.states) // (2 if period else 1), block):
        inputs = list(
            zip(record.states[start : start + block], record.nominal[start : start + block], strict=True)
        )
        for name, step in steps.items():
            for state, nominal in inputs:
                if period:
                    time.sleep(period)
                started = time.perf_counter()
                result = step(state, nominal)
                times[name].append(1e6 * (time.perf_counter() - started))
                if name == OURS:
                    corrected.append(result.status != "passed")
    return {name: np.array(each) for name, each in times.items()}, np.array(corrected)


def tick_rows(worlds, period):
    results = [replay(steps, record, 100, period) for steps, record in worlds]

    def cell(times):
        return f"{np.median(times):.0f} / {np.percentile(times, 99):.0f}"

    yield "Share of ticks corrected", *(f"{corrected.mean():.0%}" for _, corrected in results)
    yield f"**{OURS}**, all ticks", *(cell(times[OURS]) for times, _ in results)
    yield "... passed", *(cell(times[OURS][~corrected]) for times, corrected in results)
    yield "... corrected", *(cell(times[OURS][corrected]) for times, corrected in results)
    for name in list(worlds[0][0])[1:]:
        yield name, *(f"{cell(t[name])} ({np.median(t[name]) / np.median(t[OURS]):.1f}x)" for t, _ in results)


def first_command_rows(folder, count, names, repeats=5):
    calls = {OURS: "safelin(sys.argv[1] + '.yaml', sys.argv[1] + '.npz')"}
    calls |= {name: f"{peers.PEERS[name].__name__}(np.load(sys.argv[1] + '.npy'))" for name in names}
    times = {name: [] for name in calls}
    for _ in range(repeats):
        for name, call in calls.items():
            program = f"{IMPORTS}; peers.{call}(np.zeros(4), np.ones(2)); print(time.time())"
            started = time.time()
            output = subprocess.check_output([sys.executable, "-c", program, folder / str(count)], text=True)
            times[name].append(float(output.split()[-1]) - started)
    for name, each in times.items():
        yield name, f"{np.median(each):.2f}", f"{np.median(each) / np.median(times[OURS]):.1f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--quick", action="store_true", help="back to back only, and without CVXPY")
    arguments = parser.parse_args()
    names = list(peers.PEERS)[: 2 if arguments.quick else None]
    with tempfile.TemporaryDirectory() as folder:
        worlds = []
        for count in SIZES:
            circles, files, record = world(count, Path(folder), arguments.seed)
            steps = {OURS: peers.safelin(*files), **{name: peers.PEERS[name](circles) for name in names}}
            for step in steps.values():
                step(record.states[0], record.nominal[0])
            worlds.append((steps, record))
        header = ("Obstacles", *map(str, SIZES))
        print_table("One tick, back to back [us, median / p99]", header, tick_rows(worlds, 0.0))
        if not arguments.quick:
            print_table("One tick, paced at 100 Hz [us, median / p99]", header, tick_rows(worlds, 0.01))
        header = ("Filter", "Seconds", "Against ours")
        print_table("Process start to first command", header, first_command_rows(Path(folder), 10, names))


if __name__ == "__main__":
    main()
