"""How a run ends: a verdict, a summary, and the files of `--out`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from safelin_ros.errors import InputError, SafelinError
from safelin_ros.recording.folder import BAG, JUNIT, PLOT, REPORT
from safelin_ros.recording.outline import Outline
from safelin_ros.recording.record import Record
from safelin_ros.reports.facts import as_text, figures, in_words
from safelin_ros.reports.junit import junit
from safelin_ros.reports.outages import find_outages
from safelin_ros.reports.verdict import judge
from safelin_ros.runs.loop import Baseline, Loop
from safelin_ros.scenario import Scenario
from safelin_ros.storage import atomic_write

LABELS: dict[Baseline | None, str] = {
    None: "safelin",
    "unfiltered": "unfiltered",
    "unlearned": "unlearned model",
    "mean": "learned mean",
}
BASELINE_STEPS = 2000  # the baselines of a longer run cover only its start


class Outcome(NamedTuple):
    text: str
    result: dict[str, Any]
    exit_code: int


class Comparison(NamedTuple):
    plot: bytes  # PNG
    baselines: Mapping[str, Record] = {}


def title(scenario: Scenario, baseline: Baseline | None) -> str:
    """A baseline's result must not be taken for the filter's."""
    return f"{scenario.name} ({LABELS[baseline]})" if baseline else scenario.name


def conclude(
    directory: str | Path, scenario: Scenario, write_files: bool, problem: str | None = None, seed: int = 0
) -> Outcome:
    """Judge what the recorder left in `directory`. `problem` says why the run proves nothing."""
    from safelin_ros.recording.metadata import note_problem
    from safelin_ros.recording.rebuild import read_recording

    bag = Path(directory) / BAG
    try:
        if not bag.is_dir():
            raise InputError("the recorder left no recording")
        record, flaw = read_recording(bag, Outline.of(scenario))
    except InputError as error:
        record, flaw = Record.of(scenario, []), str(error)
    else:
        if problem and write_files:
            note_problem(bag, problem)
    problem = problem or flaw
    if not write_files:
        return summarise(record, problem)
    # The simulated runs would not suffer a cut in the real link, so they would not be the same run.
    cut = find_outages(record) and not record.outline.longest_freeze
    return summarise(record, problem, Path(directory), None if cut else compare(scenario, record, seed))


def compare(
    scenario: Scenario, record: Record, seed: int, baseline: Baseline | None = None
) -> Comparison | None:
    """Simulate the same run unfiltered and on the unlearned model, if the scenario and the record allow."""
    if (
        scenario.hardware
        or scenario.settings.policy is None
        or not (record.true_states and len(record.times))
    ):
        return None
    from safelin_ros.reports.comparison import comparison_plot

    duration = min(record.duration, BASELINE_STEPS * scenario.plant.dt)
    others: list[Baseline] = ["unfiltered", "unlearned"]
    try:
        with np.errstate(all="ignore"):  # with no filter, a plant may well diverge
            baselines = {
                LABELS[kind]: Loop(scenario, seed, scenario.ball(), kind).run(duration=duration, detail=False)
                for kind in others
                if kind != baseline
            }
    except SafelinError:  # the controller's computer need not have the simulator's files or libraries
        return None
    return Comparison(comparison_plot(LABELS[baseline], record, baselines), baselines)


def summarise(
    record: Record, problem: str | None = None, out: Path | None = None, comparison: Comparison | None = None
) -> Outcome:
    """The verdict and the summary. With `out`, the report, the JUnit file and any plot are written there."""
    verdict = judge(record, problem)
    result = figures(record, verdict, comparison.baselines if comparison else {})
    words, files = in_words(result), {}
    if out is not None:
        from safelin_ros.reports.page import page

        plot = comparison.plot if comparison else None
        files[out / REPORT] = page(record, verdict, words, plot).encode(errors="replace")
        files[out / JUNIT] = junit(record.outline.name, verdict.checks, record.duration)
        if plot is not None:
            files[out / PLOT] = plot
    for path, contents in files.items():
        with atomic_write(path) as file:
            file.write(contents)
    result["files"] = [str(path) for path in files]
    notes = [f"{reason[:1].upper()}{reason[1:]}." for reason in verdict.reasons]
    if files:
        notes.append(f"Wrote {', '.join(result['files'])}")
    heading = f"{record.outline.name}: {verdict.grade.name}"
    return Outcome(as_text(heading, words, notes), result, int(verdict.grade))
