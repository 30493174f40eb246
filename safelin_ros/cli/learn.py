"""`safelin learn`: episodes of the scenario's task in simulation, beside an oracle."""

import argparse
import sys
from functools import partial
from pathlib import Path

from tqdm import tqdm

from safelin_ros.cli import common
from safelin_ros.learning.model_file import save_model
from safelin_ros.recording.folder import set_aside
from safelin_ros.runs.learn import Episode, Training
from safelin_ros.runs.learn_oracle import oracle_costs
from safelin_ros.runs.learn_summary import LearningCurve

MODEL, _, PLOT = OUTPUTS = "model.npz", "model.routes.npz", "learning.png"
_progress = partial(tqdm, unit="episode", leave=False, disable=None)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_scenario(parser)
    add = parser.add_argument
    add("--episodes", type=common.count, metavar="N", help="how many to run (default: policy.episodes)")
    add("--seed", type=common.seed, default=0, metavar="N", help="of the run (default: 0)")
    add("--model", type=Path, metavar="M", help="carry on from this model file")
    add("--out", type=Path, metavar="DIR", help=f"write {MODEL} and {PLOT} here")
    add("--no-oracle", action="store_true", help="skip the runs that regret is measured against")


def run(arguments: argparse.Namespace) -> int:
    scenario = common.load_scenario(arguments)
    training = Training(scenario, arguments.seed, arguments.model and scenario.ball(arguments.model))
    learner, out = training.learner, arguments.out
    if arguments.model:
        learner.resume_beside(arguments.model)
    first = training.episodes_run = learner.earlier_episodes()
    numbers = range(first, first + (arguments.episodes or learner.planned_episodes()))
    if out and (moved := set_aside(out, OUTPUTS, "training run")):
        print(moved, file=sys.stderr)
    try:
        episodes = _train(training, numbers)
    finally:  # an interrupted run can be resumed too
        if out:
            save_model(out / MODEL, scenario.dynamics, training.ball)
            learner.save_beside(out / MODEL)
    if warning := learner.warning():
        print(f"safelin learn: {warning}", file=sys.stderr)
    if arguments.no_oracle:
        curve = LearningCurve(episodes, None, "the oracle was skipped")
    else:
        progress = partial(_progress, desc="oracle")
        curve = LearningCurve(episodes, *oracle_costs(training, arguments.seed, numbers, progress))
    result, text = curve.result(), curve.text()
    if out:
        curve.plot(out / PLOT)
        result |= {"model": str(out / MODEL), "plot": str(out / PLOT)}
        text += f"\nWrote {out / MODEL} and {out / PLOT}"
    common.show(arguments, result, text)
    return 1 if curve.violations else 0


def _train(training: Training, numbers: range) -> list[Episode]:
    episodes = []
    with _progress(numbers, desc="learning") as bar:
        for _ in bar:
            episodes.append(training.episode())
            bar.set_postfix(cost=episodes[-1].cost, refresh=False)
    return episodes
