"""How well and how safely each shipped task is learned: `python -m benchmarks.learn [TABLE...]`."""

import argparse
import time
from functools import cache, partial

import numpy as np

from benchmarks.hidden_reward import explore
from benchmarks.optimum import optimum
from benchmarks.table import print_table
from safelin_ros.runs.learn import Training
from safelin_ros.runs.learn_oracle import fixed_route_costs, true_model_training
from safelin_ros.scenario import Scenario

TASKS = ("swing_up", "cart_pole", "windy_field")
FIRST_SEED = 100  # the tasks and the planner's defaults were chosen on seeds below this
EPISODES = 15
LATE = slice(10, 15)
PAPER = ("safety.rule=paper", "safety.paper_noise=barrier")
BLIND = ("policy.barrier_weight=0",)
# Overrides, whether it is given the true model, and whether the filter is in place.
VARIANTS = {
    "True model": ((), True, True),
    "**Safe learning**": ((), False, True),
    "Unlearned model": (("policy.plan_on=nominal",), False, True),
    "No optimism": (("policy.exploration=0",), False, True),
    "No filter": (BLIND, False, False),
    "Barriers in the planner only": ((), False, False),
    "Barriers in the filter only": (BLIND, False, True),
    "`rule: paper`, true model": (PAPER, True, True),
    "`rule: paper`": (PAPER, False, True),
}
BASELINES = 5  # the first so many variants
HEADER = [
    "Crossed",
    "Cost, 1st",
    "Cost, 11-15",
    "Over oracle (worst seed)",
    "Regret exponent (from 8th)",
    "Corrected",
]


def without_filter(training):
    """Commands pass unchanged, and are still learned from."""
    training.loop.core.certificate.use_barriers([])
    return training


@cache
def episodes_of(task, variant, seeds):
    overrides, informed, filtered = VARIANTS[variant]
    runs = []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        training = (true_model_training if informed else Training)(Scenario.load(task, overrides), seed)
        training = training if filtered else without_filter(training)
        runs.append([training.episode() for _ in range(EPISODES)])
    return runs


def column(runs, name):
    return np.array([[getattr(episode, name) for episode in run] for run in runs], dtype=float)


def growth(regret, start=0):
    """The slope of log regret against log episodes, from episode `start + 1` on."""
    if regret.min() <= 0:
        return ""
    return f"{np.polyfit(np.log(np.arange(start, len(regret)) + 1), np.log(regret[start:]), 1)[0]:.2f}"


def task_rows(task, variants, seeds):
    for variant in variants:
        overrides, informed, filtered = VARIANTS[variant]
        runs = episodes_of(task, variant, seeds)
        costs = column(runs, "cost")
        reference = "`rule: paper`, true model" if overrides == PAPER else "True model"
        oracle = column(episodes_of(task, reference, seeds), "cost")
        excess = costs[:, LATE].mean(axis=1) / oracle[:, LATE].mean(axis=1) - 1
        regret = np.cumsum((costs - oracle).mean(axis=0))
        yield (
            variant,
            f"{column(runs, 'crossed').sum():.0f} of {costs.size}",
            f"{costs[:, 0].mean():.2f}",
            f"{costs[:, LATE].mean():.2f}",
            "" if informed else f"{excess.mean():+.1%} ({excess.max():+.1%})",
            "" if informed or not filtered else f"{growth(regret)} ({growth(regret, 7)})",
            f"{column(runs, 'corrected')[:, LATE].mean():.0%}" if filtered else "",
        )


def baselines(task, seeds):
    print_table(f"`{task}`", ["", *HEADER], task_rows(task, list(VARIANTS)[:BASELINES], seeds))


def parts(seeds):
    variants = [name for name in list(VARIANTS)[BASELINES:] if not VARIANTS[name][1]]
    rows = ((f"`{task}`", *row) for task in TASKS for row in task_rows(task, variants, seeds))
    print_table("What each part does", ["Task", "", *HEADER], rows)


def route_rows(seeds):
    scenario = Scenario.load("changing_routes")
    count = scenario.policy().planned_episodes()
    fixed = fixed_route_costs(scenario, FIRST_SEED, scenario.simulated_ball(FIRST_SEED), range(count))
    trainings = [Training(scenario, seed) for seed in range(FIRST_SEED, FIRST_SEED + seeds)]
    runs = [[training.episode() for _ in range(count)] for training in trainings]
    unfiltered = without_filter(Training(scenario, FIRST_SEED))
    crossed = sum(unfiltered.episode().crossed for _ in range(100))

    def by_fifths(costs):
        return [f"{value:.3f}" for value in costs.reshape(5, -1).mean(axis=1)]

    costs = column(runs, "cost")
    yield "Best fixed route", *by_fifths(min(fixed.values(), key=sum)), ""
    yield (
        "**PO-LSBE**",
        *by_fifths(costs.mean(axis=0)),
        f"{column(runs, 'crossed').sum():.0f} of {costs.size}",
    )
    yield "PO-LSBE, worst seed", *by_fifths(max(costs, key=sum)), ""
    yield "A route at random", *by_fifths(np.mean(list(fixed.values()), axis=0)), ""
    yield "PO-LSBE, no filter", *[""] * 5, f"{crossed} of 100"


def routes(seeds):
    """On half as many seeds, as each makes over a thousand trips."""
    header = ["Cost of a trip", "1st fifth", "2nd", "3rd", "4th", "5th", "Crossed"]
    print_table("`changing_routes`", header, route_rows(-(-seeds // 2)))


def optimum_rows(seeds):
    for task in TASKS[:2]:
        best = optimum(Scenario.load(task))
        learned = column(episodes_of(task, "**Safe learning**", seeds), "cost")[:, LATE].mean()
        yield f"`{task}`", f"{best:.2f}", f"{learned:.2f}", f"{learned / best - 1:+.0%}"


def optima(seeds):
    print_table("Beside SLSQP", ["Task", "SLSQP", "Learned, 11-15", "Excess"], optimum_rows(seeds))


def hidden_rows(seeds):
    for name, policy in (("Default", {}), ("No optimism", {"exploration": 0})):
        runs = [explore(seed, **policy) for seed in range(FIRST_SEED, FIRST_SEED + seeds)]
        found, crossed = (np.array(each) for each in zip(*runs, strict=True))
        first = found.argmax(axis=1)[found.any(axis=1)] + 1
        when = f"{np.median(first):g} ({first.max()})" if len(first) else ""
        yield (
            name,
            f"{len(first)} of {seeds}",
            when,
            f"{found[:, -4:].mean():.0%}",
            f"{crossed.sum()} of {seeds}",
        )


def hidden(seeds):
    header = ["", "Found it", "In episode, median (latest)", "Episodes 13-16 that end there", "Crossed"]
    print_table("A hidden reward", header, hidden_rows(seeds))


TABLES = {task: partial(baselines, task) for task in TASKS}
TABLES |= {"optima": optima, "hidden": hidden, "changing_routes": routes, "parts": parts}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)}; all by default")
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        TABLES[name](arguments.seeds)
    print(f"\n{time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main()
