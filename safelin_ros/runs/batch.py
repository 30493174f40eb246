"""Many seeded runs of one scenario, in parallel."""

from asyncio import TimeoutError as WaitedTooLong
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, cpu_count, delayed, parallel_config
from scipy.special import betaincinv
from tqdm import tqdm

from safelin_ros.errors import InputError
from safelin_ros.filter.decision import Status
from safelin_ros.learning.ball import Ball
from safelin_ros.reports.verdict import Grade, judge
from safelin_ros.runs.loop import Baseline, Loop
from safelin_ros.scenario import Scenario
from safelin_ros.scenario.plugins import code_digest

CONFIDENCE = 0.95
CLUSTER_WAIT = 30  # [s] for the scheduler to answer, and for its first worker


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
    run = partial(
        _run, document, code_digest(document, scenario.directory), scenario.path, ball, duration, baseline
    )
    runs = _locally(run, seeds, jobs) if scheduler is None else _on_cluster(run, seeds, scheduler)
    return Batch(
        list(tqdm(runs, total=len(seeds), unit="run", leave=False, disable=None if progress else True))
    )


def _run(
    document: dict[str, Any],
    digest: str,
    path: Path | None,
    ball: Ball | None,
    duration: float | None,
    baseline: Baseline | None,
    seed: int,
) -> Run:
    scenario = Scenario(document, path)
    if code_digest(document, scenario.directory) != digest:
        raise InputError(
            "a worker's copy of the scenario's Python files differs from this one: make them the same"
        )
    record = Loop(scenario, seed, ball, baseline).run(duration=duration, detail=False)
    verdict = judge(record)
    shares = record.share(Status.CORRECTED), record.share(Status.INFEASIBLE)
    return Run(seed, verdict.grade, verdict.reasons, record.crossed, record.closest, *shares)


def _locally(run: Callable[[int], Run], seeds: list[int], jobs: int | None) -> Iterator[Run]:
    with parallel_config("loky", n_jobs=min(jobs or cpu_count(), len(seeds)), inner_max_num_threads=1):
        yield from Parallel(return_as="generator")(map(delayed(run), seeds))


def _on_cluster(run: Callable[[int], Run], seeds: list[int], address: str) -> Iterator[Run]:
    """Not through joblib, whose Dask backend ignores a cluster of one thread and runs everything here."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask: install safelin_ros with its `dask` extra") from None
    try:
        client = Client(address, timeout=CLUSTER_WAIT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CLUSTER_WAIT)
            for future in client.map(run, seeds, pure=False):
                yield future.result()
        except (OSError, WaitedTooLong, ImportError, RuntimeError, CancelledError, KilledWorker) as error:
            raise InputError(
                f"the Dask cluster at {address} could not run the batch ({error}): it needs a worker, and "
                "this release of safelin_ros on each worker and on the scheduler"
            ) from error
