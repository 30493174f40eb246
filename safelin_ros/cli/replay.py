"""`safelin replay`: what the filter would have done in a recording."""

import argparse
import math
import sys
from dataclasses import replace
from pathlib import Path

from safelin_ros.cli import common
from safelin_ros.fitting.interventions import replay_result, replay_words
from safelin_ros.fitting.replay import Replay, replay
from safelin_ros.recording.folder import JUNIT, REPORT, set_aside
from safelin_ros.recording.logs.read import read_log
from safelin_ros.recording.record import Record
from safelin_ros.reports.facts import printable
from safelin_ros.runs.summary import summarise
from safelin_ros.scenario import Scenario


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_scenario(parser)
    common.add_logs(parser)
    parser.add_argument("--model", metavar="MODEL", help="a model file to start from; by default, the prior")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write report.html and junit.xml here")


def run(arguments: argparse.Namespace) -> int:
    scenario, out = common.load_scenario(arguments), arguments.out
    ball = scenario.ball(arguments.model)
    role = "nominal_command" if scenario.settings.safety.monitor_only else "command"
    logs = [read_log(path, scenario, arguments.columns, role) for path in arguments.logs]
    replays = [replay(scenario, ball, log, detail=out is not None) for log in logs]
    if out and (moved := set_aside(out, (REPORT, JUNIT), "report")):
        print(moved, file=sys.stderr)
    outcome = summarise(_end_to_end(scenario, replays), out=out)
    results = [replay_result(scenario.plant, each) for each in replays]
    lines = [printable(line) for result in results for line in replay_words(result)]
    common.show(arguments, {**outcome.result, "logs": results}, "\n".join([*lines, outcome.text]))
    return outcome.exit_code


def _end_to_end(scenario: Scenario, replays: list[Replay]) -> Record:
    samples, events, start = [], [], 0.0
    for each in replays:
        samples += [sample._replace(time=start + sample.time) for sample in each.samples]
        events += [event._replace(time=start + event.time) for event in each.events]
        start = samples[-1].time + scenario.plant.dt if samples else start
    record = Record.of(scenario, samples, events)
    # A gap in a log is reported, but it is not the filter's link that failed.
    outline = record.outline.model_copy(update={"longest_freeze": math.inf})
    return replace(record, outline=outline, true_states=False)
