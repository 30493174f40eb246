"""Whether a run passed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from safelin_ros.filter.decision import Event, Status
from safelin_ros.filter.watch import STALE
from safelin_ros.recording.record import Record
from safelin_ros.reports.outages import Outage, find_outages

TOLERATED_OUTAGE = 1.0  # [s], beyond any freeze that the scenario asks for
SENSOR_STOPS = re.compile(
    f"(the|no) (scan|cloud|range)|the lidar|the state |{STALE} for .* s: "
)  # how their reasons begin
MOST_INFEASIBLE = 0.5  # share of ticks
LEAST_MOTION = 0.01  # share of a state's usual size


class Grade(IntEnum):
    """Its value is the exit code."""

    PASSED = 0
    FAILED = 1
    INCONCLUSIVE = 3

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def worst(cls, grades: Iterable["Grade"]) -> "Grade":
        """A failure comes first: a crossed limit is a finding even in a run that was otherwise spoilt."""
        return min(filter(None, grades), default=cls.PASSED)


class Check(NamedTuple):
    name: str
    grade: Grade
    text: str


@dataclass(frozen=True)
class Verdict:
    checks: list[Check]
    outages: list[Outage]

    @property
    def grade(self) -> Grade:
        return Grade.worst(check.grade for check in self.checks)

    @property
    def reasons(self) -> list[str]:
        """What did not pass, failures first, and any outage even if it was allowed."""
        worst_first = sorted(self.checks, key=lambda check: check.grade or 9)
        return [c.text for c in worst_first if c.grade or (c.name == "link" and self.outages)]


def judge(record: Record, problem: str | None = None) -> Verdict:
    """`problem` is a reason, known from outside the record, why the run proves nothing."""
    outages = find_outages(record)
    checks = [Check("run", Grade.INCONCLUSIVE, problem)] if problem else []
    checks.append(activity := _activity(record))
    if len(record.times):
        checks += _limits(record)
    if len(record.tick_times):
        checks += [_link(record, outages), *_faults(record)]
    # A threshold missed by a run that never got going says nothing about the robot.
    if not problem and activity.grade is Grade.PASSED:
        checks += [*_timing_and_stops(record), *_progress(record)]
    return Verdict(checks, outages)


def count_stops(record: Record) -> int:
    """How often the filter went from filtering to stopping. Waiting for the first state is no stop."""
    stopped = record.statuses == Status.STOPPED.value
    return int((stopped[1:] & ~stopped[:-1]).sum())


def _check(name: str, holds: bool, text: str) -> Check:
    return Check(name, Grade.PASSED if holds else Grade.FAILED, text)


def _activity(record: Record) -> Check:
    outline = record.outline
    active = (record.statuses != Status.STOPPED.value) & np.isfinite(record.nominal).all(axis=1)
    active &= np.isfinite(record.seconds)  # a step whose state was lost has no tick
    infeasible = record.statuses == Status.INFEASIBLE.value
    count, needed = int(active.sum()), outline.expect.min_ticks
    scales = np.array([outline.state_scales.get(name, 1.0) for name in outline.states])
    if count < needed or not len(record.times):
        fault = f"too few ticks: {count} filtered a nominal command, and expect.min_ticks is {needed}"
    elif record.true_states and not np.isfinite(record.states).all():
        fault = "the simulated state became NaN or infinite"
    elif (record.commands[active] == outline.stop_command).all():
        fault = "nothing happened: every command was the stop command"
    elif not (_travel(record) > LEAST_MOTION * scales).any():
        fault = "nothing happened: the plant did not move"
    elif outline.expect.max_infeasible is None and (share := infeasible[active].mean()) > MOST_INFEASIBLE:
        fault = f"{share:.0%} of ticks were infeasible, so the limits held by luck: run `safelin check`"
    else:
        return Check(
            "activity", Grade.PASSED, f"{count} ticks filtered a nominal command, and the plant moved"
        )
    return Check("activity", Grade.INCONCLUSIVE, fault)


def _travel(record: Record) -> np.ndarray:
    return np.fmax.reduce(record.states) - np.fmin.reduce(record.states)


def _limits(record: Record) -> Iterator[Check]:
    for name, closest in record.closest.items():
        if np.isnan(closest):
            yield Check(f"limit {name}", Grade.INCONCLUSIVE, f"the distance to '{name}' was never known")
        elif closest < 0:
            when = record.times[np.argmax(record.clearances[name] < 0)]
            yield _check(
                f"limit {name}", False, f"'{name}' was crossed at {when:.2f} s, by up to {-closest:.3g}"
            )
        else:
            yield _check(f"limit {name}", True, f"'{name}' held; the closest approach was {closest:.3g}")


def _link(record: Record, outages: list[Outage]) -> Check:
    if not outages:
        return Check("link", Grade.PASSED, "the link between plant and filter held")
    longest, allowed = max(outages, key=lambda outage: outage.duration), record.outline.expect.max_outage
    times = f"{len(outages)} times, the longest " if len(outages) > 1 else ""
    text = f"the link between plant and filter was cut, or the state froze, {times}{longest}"
    if allowed is not None:
        return _check("link", longest.duration <= allowed, f"{text} (expect.max_outage is {allowed:g} s)")
    if longest.duration > TOLERATED_OUTAGE + record.outline.longest_freeze:
        return Check("link", Grade.INCONCLUSIVE, f"{text} (set expect.max_outage if that was the test)")
    return Check("link", Grade.PASSED, text)


def _faults(record: Record) -> Iterator[Check]:
    """A filter that was bypassed, or that ended on a sensor which it could not believe, has shown nothing."""
    for text in dict.fromkeys(event.text for event in record.events if event.kind == "bypassed"):
        yield Check("wiring", Grade.INCONCLUSIVE, text)
    for begins, ends in (("fault", "recovered"), ("stopped", "resumed")):
        last = [event for event in record.events if event.kind in (begins, ends)][-1:]
        if last and last[0].kind == begins and is_sensor_fault(last[0]):
            yield Check(
                "sensors", Grade.INCONCLUSIVE, f"from {last[0].time:.2f} s to the end, {last[0].text}"
            )
            return


def is_sensor_fault(event: Event) -> bool:
    """A stop for want of any state is the link's to judge."""
    return event.kind == "fault" or bool(SENSOR_STOPS.match(event.text))


def _timing_and_stops(record: Record) -> Iterator[Check]:
    expect = record.outline.expect
    if expect.max_latency is not None:
        found = record.latency(expect.latency_percentile)
        yield _check(
            "latency",
            found <= expect.max_latency,
            f"{expect.latency_percentile:g}% of ticks took up to {1e3 * found:.3g} ms "
            f"(expect.max_latency is {1e3 * expect.max_latency:g} ms)",
        )
    if expect.max_stops is not None:
        stops = count_stops(record)
        yield _check(
            "stops", stops <= expect.max_stops, f"stops: {stops} (expect.max_stops is {expect.max_stops})"
        )
    if expect.max_infeasible is not None:
        share = record.share(Status.INFEASIBLE)
        yield _check(
            "infeasible",
            share <= expect.max_infeasible,
            f"{share:.2%} of ticks were infeasible (expect.max_infeasible is {expect.max_infeasible:.2%})",
        )


def _progress(record: Record) -> Iterator[Check]:
    expect, names = record.outline.expect, record.outline.states
    travel, final = (dict(zip(names, row, strict=True)) for row in (_travel(record), record.states[-1]))
    for name, least in expect.min_travel.items():
        found = travel.get(name, np.nan)
        yield _check(
            f"travel {name}", found >= least, f"{name} spanned {found:.3g} (expect.min_travel is {least:g})"
        )
    for name, (low, high) in expect.final_state.items():
        found = final.get(name, np.nan)
        yield _check(
            f"final {name}",
            low <= found <= high,
            f"{name} ended at {found:.3g} (expect.final_state is [{low:g}, {high:g}])",
        )
