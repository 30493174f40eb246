"""How often the filter lets a limit be crossed, and how close it lets the plant come."""

import argparse
import tracemalloc
from dataclasses import replace

import numpy as np

from benchmarks.table import print_table
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.confidence import ConfidenceSet, PaperConfidenceSet
from safelin_ros.learning.regression import Regression
from safelin_ros.runs.batch import run_batch, upper_bound
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

# The shipped point mass has room to wander off, which would prove little, so it is fenced in.
FENCE = "barriers.fence={type: polygon, vertices: [[-1, -2], [5, -2], [5, 2], [-1, 2]], lookahead: 1.0}"
PLANTS = {
    "pendulum": ([], "{type: constant}"),
    "point_mass": ([FENCE], "{type: setpoint, target: {x: 2.0, y: 0.1}}"),
    "diff_drive": ([], "{type: constant, command: {linear: 0.8}}"),
    "cart_pole_rail": ([], "{type: constant}"),
}
TROUBLES = {
    "Gusts of 1.5 times the noise, lasting 0.5 s": "simulator.gusts={velocity: 0.03}",
    "Student-t noise, 4 degrees of freedom": "simulator.noise_freedom=4",
    "70% more weight, at the limit": "simulator.faults.changes=[{time: 5, parameters: {mass: 2.38}}]",
    "One spike of 30 rad/s": "simulator.faults.spikes=[{time: 5, size: {velocity: 30}}]",
}


def hostile(runs, jobs):
    """Runs are split evenly over three policies, each from a fitted model and from the prior."""
    for name, (overrides, straight) in PLANTS.items():
        done, unfiltered = [], []
        for policy in (straight, "{type: square}", "{type: random}"):
            for samples in (2000, 0):
                varied = f"policy={policy}", f"simulator.initial_samples={samples}", "simulator.randomize=0.2"
                scenario = Scenario.load(name, [*overrides, *varied])
                seeds = range(len(done), len(done) - (-runs // 6))
                done += run_batch(scenario, seeds, duration=10.0, jobs=jobs).runs
            unfiltered += run_batch(
                scenario, seeds[:20], duration=10.0, baseline="unfiltered", jobs=jobs
            ).runs
        crossed = sum(run.crossed for run in done)
        yield (
            f"`{name}`",
            f"{crossed} of {len(done)}",
            f"{upper_bound(crossed, len(done)):.2%}",
            f"{min(min(run.closest.values()) for run in done):.3f}",
            f"{np.mean([run.infeasible for run in done]):.1%}",
            f"{sum(run.crossed for run in unfiltered)} of {len(unfiltered)}",
        )


def pressed(overrides, runs, baseline=None):
    """Crossings of the shipped pendulum, and its clearance over the second half of each run."""
    scenario = Scenario.load("pendulum", overrides)
    records = [Loop(scenario, seed, baseline=baseline).run(detail=False) for seed in range(runs)]
    return sum(record.crossed for record in records), np.array([r.clearances["swing"][250:] for r in records])


def rules(runs, jobs):
    for label, overrides, baseline in (
        ("No filter", [], "unfiltered"),
        ("Barrier on the unlearned model", [], "unlearned"),
        ("Barrier on the learned mean", [], "mean"),
        ("`rule: paper`, as printed", ["safety.rule=paper"], None),
        ("`rule: paper`, `sigma_h` for `L sigma`", ["safety.rule=paper", "safety.paper_noise=barrier"], None),
        ("`rule: robust`", [], None),
    ):
        crossed, clearances = pressed(overrides, runs // 10, baseline)
        yield label, f"{crossed} of {len(clearances)}", f"{clearances.mean():.3f}"


def broken(runs, jobs):
    for label, override in TROUBLES.items():
        crossed, clearances = pressed([override], runs // 4)
        late = clearances[:, 125:]  # once the trouble has had time to widen the margins
        unprotected = pressed([override], 20, "mean")[0]
        yield (
            label,
            f"{crossed} of {len(late)}",
            f"{late.mean():.2f}",
            f"{late.min(axis=1).max():.2f}",
            f"{unprotected} of 20",
        )


def coverage(runs, jobs, delta=0.1, steps=200):
    """W* is within the prior's bound. Commands depend on past noise, and every step is checked."""
    dynamics, noise = Scenario.load("pendulum").dynamics, np.array([0.0005, 0.02])
    escapes, radii = np.zeros(2), np.zeros(2)
    for seed in range(runs // 2):
        rng = np.random.default_rng(seed)
        truth = rng.standard_normal((2, dynamics.features.size))
        truth *= (
            rng.random((2, 1)) * dynamics.norm_bound[:, None] / np.linalg.norm(truth, axis=1, keepdims=True)
        )
        ball, state, left = replace(Ball.prior(dynamics), noise_floor=noise), np.zeros(2), np.zeros(2, bool)
        for _ in range(steps):
            command = np.clip(-10 * state[:1] - 3 * state[1:] + rng.normal(0, 5), -15, 15)
            after = dynamics.step(truth, state, command) + noise * rng.standard_normal(2)
            ball, state = ball.with_sample(dynamics, state, command, after), np.clip(after, -8, 8)
            sets = [kind(dynamics, ball, delta) for kind in (ConfidenceSet, PaperConfidenceSet)]
            left |= [not each.contains(truth) for each in sets]
        escapes += left
        radii += [each.radius()[1] for each in sets]
    for label, escaped, radius in zip(("Default", "Lemma 1"), escapes, radii / (runs // 2), strict=True):
        yield label, f"{escaped:.0f} of {runs // 2}", f"{delta:.0%}", f"{radius:.3f}"


def ring(runs, jobs):
    angles = np.radians(np.arange(360))
    circles = np.stack([2 * np.cos(angles), 2 * np.sin(angles), np.full(360, 0.05)], axis=1).round(5).tolist()
    overrides = f"barriers.pillars.circles={circles}", "policy={type: constant}", "simulator.randomize=0.2"
    batch = run_batch(Scenario.load("point_mass", overrides), range(runs // 20), jobs=jobs)
    closest = [run.closest["pillars"] for run in batch.runs]
    yield f"{batch.violations} of {len(closest)}", f"{min(closest):.3f} to {max(closest):.3f}"


def updates(runs, jobs):
    rng, groups = np.random.default_rng(0), np.zeros(2, int)
    regression, gram, cross, held = Regression.empty(2, 1, 5, 1e-3), 1e-3 * np.eye(5), np.zeros((5, 2)), []
    for block in range(runs):
        features = rng.uniform(-1, 1, (1000, 1, 5)) * [1, 1, 1, 0.01, 0.1]
        targets = features[:, 0, :2] + 0.02 * rng.standard_normal((1000, 2))
        if measured := block in (0, runs - 1):
            tracemalloc.start()
        for sample in zip(features, targets, strict=True):
            regression = regression.with_sample(groups, *sample)
        if measured:
            held.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        gram, cross = gram + features[:, 0].T @ features[:, 0], cross + features[:, 0].T @ targets
    error = np.abs(regression.weights - np.linalg.solve(gram, cross).T).max()
    yield f"{regression.count:,.0f}", f"{error:.1e}", f"{held[0]} and {held[-1]}"


TABLES = {
    hostile: (
        "Plant",
        "Crossed",
        "95% upper bound",
        "Closest approach",
        "Infeasible ticks",
        "Crossed unfiltered",
    ),
    rules: ("Rule", "Crossed", "Distance kept [rad]"),
    broken: (
        "Trouble",
        "Crossed",
        "Mean distance [rad]",
        "Closest, in the most timid run [rad]",
        "Crossed on the learned mean",
    ),
    coverage: ("Radius", "Runs in which `W*` ever left", "Allowed", "Final radius"),
    ring: ("Crossed", "Closest approach [m]"),
    updates: (
        "Updates",
        "Largest difference from the batch solution",
        "Peak bytes in the first and last 1,000",
    ),
}


def main():
    names = {table.__name__: table for table in TABLES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--runs", type=int, default=1000, help="per plant; the other tables scale with it")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    for name in arguments.tables or names:
        print_table(name, TABLES[names[name]], names[name](arguments.runs, arguments.jobs))


if __name__ == "__main__":
    main()
