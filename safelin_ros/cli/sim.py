"""`safelin sim`: the loop without ROS, once or for many seeds."""

import argparse
import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from safelin_ros.cli import common
from safelin_ros.errors import InputError
from safelin_ros.learning.ball import Ball
from safelin_ros.recording.folder import BAG, clear_folder
from safelin_ros.runs.loop import Baseline, Loop
from safelin_ros.runs.summary import Outcome, compare, summarise, title
from safelin_ros.scenario import Scenario

MAX_STEPS = MAX_RUNS = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_scenario(parser)
    add = parser.add_argument
    add(
        "--seed",
        type=common.seed,
        default=0,
        metavar="N",
        help="of the run, or of the first run (default: 0)",
    )
    add("--duration", type=common.seconds, metavar="S", help="of each run (default: simulator.duration)")
    add("--model", metavar="M", help="a model file (default: one made from simulated data)")
    add("--out", type=Path, metavar="DIR", help="write a bag, report.html, junit.xml and plot.png here")
    add(
        "--baseline",
        choices=get_args(Baseline),
        help="in place of the filter: none, or a plain barrier on the unlearned model or the learned mean",
    )
    add("--runs", type=common.count, metavar="N", help="run N seeds in parallel; --out then gets junit.xml")
    add("--jobs", type=common.count, metavar="N", help="processes for --runs (default: one per core)")
    add("--scheduler", metavar="ADDRESS", help="run --runs on the Dask cluster at this address")


def run(arguments: argparse.Namespace) -> int:
    scenario = common.load_scenario(arguments)
    duration = _checked_duration(arguments, scenario)
    ball = scenario.ball(arguments.model) if arguments.model else None
    if arguments.out and (moved := clear_folder(arguments.out)):
        print(moved, file=sys.stderr)
    outcome = (_many if arguments.runs else _once)(arguments, scenario, ball, duration)
    common.show(arguments, outcome.result, outcome.text)
    return outcome.exit_code


def replay_command(arguments: argparse.Namespace, seed: int) -> str:
    """The shell command that repeats one run of a batch, from the same working directory."""
    options = [f"--set={override}" for override in arguments.overrides]
    for name in ("duration", "model", "baseline"):
        if (value := getattr(arguments, name)) is not None:
            options.append(f"--{name}={value}")
    scenario = f"./{arguments.scenario}" if arguments.scenario.startswith("-") else arguments.scenario
    return shlex.join(["safelin", "sim", scenario, f"--seed={seed}", *options])


def _checked_duration(arguments: argparse.Namespace, scenario: Scenario) -> float:
    """Refuse what cannot run before an earlier run is moved aside for it."""
    usual = scenario.simulator_settings.duration
    duration: float = arguments.duration or usual
    scenario.policy()
    if duration > MAX_STEPS * scenario.plant.dt:
        raise InputError(f"{duration:g} s is over the limit of {MAX_STEPS} steps a run: use --runs for more")
    if (arguments.runs or 0) > MAX_RUNS:
        raise InputError(f"--runs is over the limit of {MAX_RUNS}")
    if (arguments.scheduler or arguments.jobs) and not arguments.runs:
        raise InputError("--scheduler and --jobs share out several runs: add --runs N")
    return duration


def _once(arguments: argparse.Namespace, scenario: Scenario, ball: Ball | None, duration: float) -> Outcome:
    record = Loop(scenario, arguments.seed, ball, arguments.baseline).run(duration=duration)
    name = title(scenario, arguments.baseline)
    record = replace(record, outline=record.outline.model_copy(update={"name": name}))
    if arguments.out is None:
        return summarise(record)
    from safelin_ros.recording.export import export_bag

    export_bag(arguments.out / BAG, scenario, record)
    return summarise(
        record, None, arguments.out, compare(scenario, record, arguments.seed, arguments.baseline)
    )


def _many(arguments: argparse.Namespace, scenario: Scenario, ball: Ball | None, duration: float) -> Outcome:
    from safelin_ros.runs.batch import run_batch
    from safelin_ros.runs.batch_summary import summarise_batch

    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    batch = run_batch(
        scenario, seeds, ball, duration, arguments.baseline, arguments.jobs, arguments.scheduler
    )
    name, replay = title(scenario, arguments.baseline), partial(replay_command, arguments)
    return summarise_batch(name, scenario, batch, duration, replay, arguments.out)
