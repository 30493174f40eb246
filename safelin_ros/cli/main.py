"""Parses the command line, and hands it to one command's module."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from safelin_ros.errors import InputError
from safelin_ros.threads import use_one_thread

COMMANDS = {
    "up": "Start the ROS 2 nodes of a scenario.",
    "sim": "Run the same loop without ROS, as fast as it can.",
    "fit": "Build a model from CSV files or bags.",
    "replay": "Say what the filter would have done in a recording.",
    "learn": "Learn a task without leaving the safe set.",
    "check": "Validate a scenario, and say whether the plant can brake in time.",
    "report": "Write report.html for a recorded run.",
}
EXIT_CODES = "Exit 0: fine. 1: a limit was crossed. 2: bad input. 3: the run proves nothing."


def main(arguments: Sequence[str] | None = None) -> int:
    use_one_thread()
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    parser = argparse.ArgumentParser(
        prog="safelin", description="A safety filter for robots whose model is wrong.", epilog=EXIT_CODES
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, epilog=EXIT_CODES)
        if arguments[:1] == [name]:  # only the chosen command pays for its imports
            module = import_module(f"safelin_ros.cli.{name}")
            module.add_arguments(command)
            _add_shared_arguments(command)
    parsed = parser.parse_args(arguments)
    try:
        code = int(module.run(parsed))
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # the reader, such as `head`, has left; Python's own last flush must not fail too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 3
    except InputError as error:
        print(f"safelin {parsed.command}: {error}", file=sys.stderr)
        return 2
    except OSError as error:  # a full disk, mostly
        print(f"safelin {parsed.command}: cannot go on: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"safelin {parsed.command}: interrupted", file=sys.stderr)
        return 3


def _add_shared_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--set",
        dest="overrides",
        action="append",
        default=[],
        metavar="KEY.PATH=VALUE",
        help="override a value of the scenario; may be repeated",
    )
    command.add_argument("--json", action="store_true", help="print the result as JSON, for scripts")
