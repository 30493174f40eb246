"""`safelin fit`: a model file from CSV files or bags."""

import argparse
from pathlib import Path

from safelin_ros.cli.common import add_logs, add_scenario, load_scenario, show
from safelin_ros.fitting.fit import fit_logs
from safelin_ros.fitting.summary import fit_result, fit_text
from safelin_ros.learning.model_file import check_replaceable, save_model
from safelin_ros.recording.logs.read import read_log


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    add_logs(parser)
    parser.add_argument("--out", required=True, metavar="MODEL", help="the model file to write")


def run(arguments: argparse.Namespace) -> int:
    scenario, out = load_scenario(arguments), Path(arguments.out).expanduser()
    check_replaceable(out, scenario.dynamics)
    # A log that is named twice would make the ball claim twice the evidence.
    paths = {Path(name).expanduser().resolve(): name for name in arguments.logs}.values()
    fit = fit_logs(scenario, [read_log(path, scenario, arguments.columns) for path in paths])
    save_model(out, scenario.dynamics, fit.ball)
    result = {"model": str(out), **fit_result(scenario.plant, fit)}
    show(arguments, result, f"{fit_text(result)}\nWrote {out}")
    return 0
