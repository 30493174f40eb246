"""How a batch ends: the violation rate, and how to replay each run that did not pass."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from safelin_ros.recording.folder import JUNIT
from safelin_ros.reports.facts import approaches, as_text
from safelin_ros.reports.junit import junit
from safelin_ros.reports.verdict import Check, Grade
from safelin_ros.runs.batch import CONFIDENCE, Batch
from safelin_ros.runs.summary import Outcome
from safelin_ros.scenario import Scenario
from safelin_ros.storage import atomic_write

MAX_LISTED = 5


def summarise_batch(
    name: str,
    scenario: Scenario,
    batch: Batch,
    duration: float,
    replay: Callable[[int], str],
    out: Path | None = None,
) -> Outcome:
    """`replay` gives the command that repeats a seed's run. With `out`, the JUnit file is written there."""
    runs, risk = batch.runs, scenario.settings.safety.risk_within(duration)
    closest = {key: float(np.fmin.reduce([run.closest[key] for run in runs])) for key in runs[0].closest}
    failed = sorted((run for run in runs if run.grade), key=lambda run: (not run.crossed, run.grade))
    grades, corrected = [run.grade for run in runs], float(np.mean([run.corrected for run in runs]))
    words = {
        "Runs": f"{len(runs)} of {duration:g} s: " + ", ".join(f"{grades.count(g)} {g!s}" for g in Grade),
        "Violation rate": f"{batch.rate:.2%} ({batch.violations} crossed a limit); "
        f"at most {batch.upper_bound:.2%} with {CONFIDENCE:.0%} confidence",
        "Allowed risk": f"{risk:.2%} per run",
        "Closest approach": approaches(closest),
        "Commands": f"{corrected:.1%} corrected",
    }
    notes = []
    for run in failed[:MAX_LISTED]:
        notes += [f"Seed {run.seed}: {run.reasons[0]}. Replay it with:", f"  {replay(run.seed)}"]
    if len(failed) > MAX_LISTED:
        notes.append(f"{len(failed) - MAX_LISTED} more did not pass; --json lists them all.")
    if out is not None:
        checks = [Check(f"seed {r.seed}", r.grade, "\n".join([*r.reasons, replay(r.seed)])) for r in runs]
        with atomic_write(out / JUNIT) as file:
            file.write(junit(name, checks, duration * len(runs)))
        notes.append(f"Wrote {out / JUNIT}")
    result = {
        "scenario": name,
        "verdict": str(batch.grade),
        "exit_code": int(batch.grade),
        "runs": len(runs),
        "duration": duration,
        "violations": batch.violations,
        "violation_rate": batch.rate,
        "upper_bound": batch.upper_bound,
        "confidence": CONFIDENCE,
        "risk": risk,
        "closest": closest,
        "corrected": corrected,
        "failed": [{**run._asdict(), "grade": str(run.grade), "replay": replay(run.seed)} for run in failed],
    }
    return Outcome(as_text(f"{name}: {batch.grade.name}", words, notes), result, int(batch.grade))
