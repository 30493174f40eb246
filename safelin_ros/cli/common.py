"""What the commands share: argument types, loading the scenario, and printing."""

import argparse
import json
import math
from typing import Any

import numpy as np

from safelin_ros.scenario import Scenario


def add_scenario(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a YAML file, or the name of a shipped scenario")


def add_logs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", metavar="LOG", help="a CSV file, a ROS 1 bag or a ROS 2 bag")
    parser.add_argument(
        "--column",
        dest="columns",
        action="append",
        default=[],
        metavar="NAME=HEADING",
        help="the CSV column that holds the time, a state or a command; may be a product, as in "
        "'time=stamp*0.001'; may be repeated",
    )


def load_scenario(arguments: argparse.Namespace) -> Scenario:
    scenario = Scenario.load(arguments.scenario, arguments.overrides)
    scenario.check_all()
    return scenario


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number of seconds")
    return float(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not 1 or more")
    return int(text)


def seed(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError(f"{text} is not 0 or more")
    return int(text)


def show(arguments: argparse.Namespace, result: dict[str, Any], text: str) -> None:
    """Print `text` for people, or `result` under `--json`."""
    print(json.dumps(_plain(result), indent=2) if arguments.json else text)


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so those become null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
