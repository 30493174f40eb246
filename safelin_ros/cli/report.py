"""`safelin report`: the verdict and report.html for a recorded run."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from safelin_ros.cli import common
from safelin_ros.errors import InputError, unknown_name
from safelin_ros.recording.folder import BAG, JUNIT, PLOT, REPORT, set_aside
from safelin_ros.recording.outline import Outline
from safelin_ros.recording.reader import locate_bag
from safelin_ros.recording.rebuild import read_recording
from safelin_ros.runs.summary import Comparison, summarise
from safelin_ros.scenario.document import apply_overrides
from safelin_ros.settings import validate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", type=Path, metavar="DIR_OR_BAG", help="a --out folder, or a bag from `ros2 bag record`")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="where to write report.html and junit.xml (default: beside it)",
    )
    add("--scenario", help="take the limits and `expect:` from this scenario, and not from the bag's copy")
    add("--namespace", metavar="NAME", help="which filter to report on, if the bag holds several")


def run(arguments: argparse.Namespace) -> int:
    bag = locate_bag(arguments.recording)
    scenario = common.load_scenario(arguments) if arguments.scenario else None
    if scenario is None:
        record, problem = read_recording(bag, None, arguments.namespace)
        record = replace(record, outline=_overridden(record.outline, arguments.overrides))
    else:
        record, problem = read_recording(bag, Outline.of(scenario), arguments.namespace)
        record = record.judged_by(scenario.barriers())
    own = bag == arguments.recording / BAG  # a --out folder
    plot = bag.parent / PLOT
    comparison = Comparison(plot.read_bytes()) if own and plot.is_file() else None
    out = arguments.out or (
        arguments.recording if arguments.recording.is_dir() else arguments.recording.parent
    )
    if moved := set_aside(out, [REPORT, JUNIT, *([PLOT] if comparison and arguments.out else [])], "report"):
        print(moved, file=sys.stderr)
    outcome = summarise(record, problem, out, comparison)
    common.show(arguments, outcome.result, outcome.text)
    return outcome.exit_code


def _overridden(outline: Outline, overrides: list[str]) -> Outline:
    for override in overrides:
        if not override.strip().startswith(("expect.", "expect=")):
            raise InputError(f"--set {override}: the run is over, so only keys under `expect.` can change")
    document = outline.model_dump()
    apply_overrides(document, overrides)
    outline = validate(Outline, document)
    for where, names in outline.expect.named_states().items():
        for name in names.keys() - set(outline.states):
            raise InputError(f"{where}: {unknown_name('state', name, outline.states)}")
    return outline
