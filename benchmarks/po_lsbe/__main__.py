"""Print PO-LSBE's regret and speed as Markdown tables: `python -m benchmarks.po_lsbe [TABLE...]`."""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from random import Random

import numpy as np

from benchmarks.po_lsbe.lsvi_ucb import LsviUcb
from benchmarks.po_lsbe.problems import (
    Problem,
    combination_lock,
    random_linear,
    river_swim,
    route_graph,
    schedule,
    shortcut,
)
from benchmarks.po_lsbe.regret import play, regret
from safelin_ros.arrays import Array
from safelin_ros.policies import PoLsbe

FIRST_SEED = 1000  # the defaults, and LSVI-UCB's bonus, were chosen on seeds below 200

HARD_PROBLEMS = [
    ([title, loss], partial(family, offset=offset))
    for title, family in [("RiverSwim", river_swim), ("Lock", combination_lock)]
    for loss, offset in [("1 - reward", 1.0), ("-reward", 0.0)]
]

Family = Callable[[int], Problem]
Rows = Iterator[list[str]]


def build(name: str, problem: Problem, episodes: int, seed: int) -> PoLsbe | LsviUcb:
    if name == "LSVI-UCB":
        return LsviUcb(problem.features, problem.horizon, -1.0 if problem.losses.min() < 0 else 0.0)
    options: dict[str, dict] = {
        "PO-LSBE": {},
        "No bonuses": {"cost_bonus": 0},
        "MGR": {"inverse": "mgr"},
        "Simulator": {"simulator": partial(problem.roll_out, random=Random(f"simulator {seed}"))},
    }
    return PoLsbe(problem.features, problem.horizon, episodes, seed, **options[name])


def regrets(name: str, family: Family, costs: str, episodes: int, runs: int) -> Array:
    """The regret on each of `runs` problems."""
    mixtures = schedule(costs, episodes)
    problems = {seed: family(seed) for seed in range(FIRST_SEED, FIRST_SEED + runs)}
    if name == "Uniform":
        return np.array([problem.uniform_regret(mixtures) for problem in problems.values()])
    return np.array(
        [regret(build(name, p, episodes, seed), p, mixtures, seed) for seed, p in problems.items()]
    )


def summary(values: Array) -> str:
    """Mean and standard error."""
    return f"{values.mean():.3f} ± {values.std(ddof=1) / len(values) ** 0.5:.3f}"


def compare(names: list[str], *case: object) -> tuple[str, list[Array]]:
    """The uniform policy's mean regret, and each learner's regrets as shares of the uniform policy's."""
    uniform, *others = (regrets(name, *case) for name in ["Uniform", *names])
    return f"{uniform.mean():,.0f}", [other / uniform for other in others]


def linear(scale: float) -> Rows:
    names = ["PO-LSBE", "No bonuses", "MGR", "LSVI-UCB"]
    yield ["Costs", "Uniform regret", *names, "PO-LSBE, worst MDP"]
    for costs in ("fixed", "switching", "slow switching", "drifting"):
        uniform, shares = compare(names, random_linear, costs, round(100_000 * scale), 12)
        yield [costs, uniform, *map(summary, shares), f"{shares[0].max():.3f}"]


def exploration(scale: float) -> Rows:
    names = ["PO-LSBE", "No bonuses", "LSVI-UCB"]
    yield ["Problem", "Loss", "Costs", "Uniform regret", *names, "Gain from bonuses"]
    for labels, family in HARD_PROBLEMS:
        for costs in ("fixed", "switching", "drifting"):
            uniform, shares = compare(names, family, costs, round(30_000 * scale), 16)
            yield [*labels, costs, uniform, *map(summary, shares), summary(shares[1] - shares[0])]


def simulator(scale: float) -> Rows:
    names = ["PO-LSBE", "Simulator"]
    yield ["Problem", "Loss", *names]
    for labels, family in HARD_PROBLEMS:
        _, shares = compare(names, family, "switching", round(5000 * scale), 6)
        yield [*labels, *map(summary, shares)]


def routes(scale: float) -> Rows:
    names = ["PO-LSBE", "LSVI-UCB"]
    yield ["Episodes", "Uniform regret", *names]
    for episodes in (round(count * scale) for count in (300, 1000, 3000, 10_000)):
        uniform, shares = compare(names, route_graph, "switching", episodes, 40)
        yield [f"{episodes:,}", uniform, *map(summary, shares)]


def reopening(scale: float) -> Rows:
    """A shortcut that is blocked for the first tenth of the run: a route once written off must be retried."""
    names = ["PO-LSBE", "No bonuses", "LSVI-UCB"]
    yield ["Episodes", "Uniform regret", *names]
    for episodes in (round(count * scale) for count in (1000, 10_000, 100_000)):
        uniform, shares = compare(names, shortcut, "one change", episodes, 12)
        yield [f"{episodes:,}", uniform, *map(summary, shares)]


def growth(scale: float) -> Rows:
    """Mean regret against K, and the slope of log regret on log K with its bootstrap error over MDPs."""
    lengths = [round(count * scale) for count in (1000, 3000, 10_000, 30_000, 100_000)]
    yield ["Learner", "MDPs", *(f"K = {length:,}" for length in lengths), "Exponent"]
    for name, runs in [("Uniform", 12), ("PO-LSBE", 12), ("Simulator", 6)]:
        table = np.array([regrets(name, random_linear, "switching", length, runs) for length in lengths])
        means = table.mean(axis=1)
        resampled = table[:, np.random.default_rng(0).integers(runs, size=(1000, runs))].mean(axis=-1)
        slope, slopes = (np.polyfit(np.log(lengths), np.log(each), 1)[0] for each in (means, resampled))
        yield [name, str(runs), *(f"{mean:,.0f}" for mean in means), f"{slope:.2f} ± {slopes.std():.2f}"]


def speed(scale: float) -> Rows:
    """Whole runs through the public API, the time to simulate the MDP included."""
    yield ["Learner", "Features", "Episodes", "Wall time [s]", "CPU time [s]"]
    problem = random_linear(FIRST_SEED)
    counts = [round(count * scale) for count in (100_000, 100_000, 10_000, 10_000)]
    learners = [
        ("PO-LSBE", "table", build("PO-LSBE", problem, counts[0], 0)),
        ("MGR", "table", build("MGR", problem, counts[1], 0)),
        ("Simulator", "table", build("Simulator", problem, counts[2], 0)),
        ("PO-LSBE", "callable", PoLsbe(problem.features.__getitem__, problem.horizon, counts[3])),
    ]
    for (name, features, learner), episodes in zip(learners, counts, strict=True):
        wall, cpu = time.perf_counter(), time.process_time()
        played = sum(1 for _ in play(learner, problem, schedule("switching", episodes), 0))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        yield [name, features, f"{played:,}", f"{wall:.2f}", f"{cpu:.2f}"]


TABLES = {
    table.__name__: table for table in (linear, growth, exploration, simulator, routes, reopening, speed)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.po_lsbe", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="a fiftieth of the episodes, as a smoke test")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"unknown table {', '.join(sorted(unknown))}; choose from {', '.join(TABLES)}")
    for name in arguments.tables or TABLES:
        rows = TABLES[name](0.02 if arguments.quick else 1.0)
        header = next(rows)
        print(f"\n## {name}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
