"""Many seeded runs of one scenario, in parallel."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, cpu_count, delayed, parallel_config
from scipy.special import betaincinv
from tqdm import tqdm

from safelin_ros.errors import InputError
from safelin_ros.learning.ball import Ball
from safelin_ros.runs.loop import Baseline, Loop
from safelin_ros.runs.verdict import Grade, judge
from safelin_ros.safety.decision import Status
from safelin_ros.scenario import Scenario

CONFIDENCE = 0.95


class Run(NamedTuple):
    """What is kept of one run."""

    seed: int
    grade: Grade
    reasons: list[str]
    crossed: bool
    closest: dict[str, float]  # to each barrier
    corrected: float  # share of ticks
    infeasible: float


@dataclass(frozen=True)
class Batch:
    runs: list[Run]  # in the order of their seeds

    @property
    def violations(self) -> int:
        return sum(run.crossed for run in self.runs)

    @property
    def rate(self) -> float:
        return self.violations / len(self.runs)

    @property
    def upper_bound(self) -> float:
        return upper_bound(self.violations, len(self.runs))

    @property
    def grade(self) -> Grade:
        return Grade.worst(run.grade for run in self.runs)


def upper_bound(violations: int, runs: int, confidence: float = CONFIDENCE) -> float:
    """Clopper and Pearson's exact one-sided bound: the largest rate that the count does not rule out."""
    return 1.0 if violations >= runs else float(betaincinv(violations + 1, runs - violations, confidence))


def run_batch(
    scenario: Scenario,
    seeds: Iterable[int],
    ball: Ball | None = None,
    duration: float | None = None,
    baseline: Baseline | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Batch:
    """One run per seed, each as `Loop(scenario, seed, ball, baseline)` gives it.

    They use `jobs` processes, by default one per core, or the Dask cluster at `scheduler`. The progress
    bar shows only on a terminal.
    """
    seeds = list(seeds)
    # Workers build the scenario themselves: a user's classes live in modules that they cannot import by name.
    document = scenario.settings.model_dump(mode="json", exclude_unset=True)
    calls = (delayed(_run)(document, scenario.path, seed, ball, duration, baseline) for seed in seeds)
    with _workers(min(jobs or cpu_count(), len(seeds)), scheduler):
        runs = Parallel(return_as="generator")(calls)
        return Batch(
            list(tqdm(runs, total=len(seeds), unit="run", leave=False, disable=None if progress else True))
        )


def _run(
    document: dict[str, Any],
    path: Path | None,
    seed: int,
    ball: Ball | None,
    duration: float | None,
    baseline: Baseline | None,
) -> Run:
    record = Loop(Scenario(document, path), seed, ball, baseline).run(duration=duration, detail=False)
    verdict = judge(record)
    shares = record.share(Status.CORRECTED), record.share(Status.INFEASIBLE)
    return Run(seed, verdict.grade, verdict.reasons, record.crossed, record.closest, *shares)


@contextmanager
def _workers(jobs: int, scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        with parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install safelin_ros with its `dask` extra") from None
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client, parallel_config("dask", n_jobs=-1):
        yield
