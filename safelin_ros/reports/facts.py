"""The figures of a run, for scripts and in words."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from safelin_ros.filter.decision import Status
from safelin_ros.recording.record import Record
from safelin_ros.reports.verdict import Verdict, count_stops


def figures(record: Record, verdict: Verdict, baselines: Mapping[str, Record]) -> dict[str, Any]:
    """Times are in seconds, and shares run from 0 to 1. NaN stands for what is unknown."""
    widths = record.widths[np.isfinite(record.widths)].tolist() or [math.nan]
    running = record.tick_times[record.statuses != Status.STOPPED.value]
    started = running[0] - record.outline.dt / 2 if len(running) else -math.inf
    return {
        "scenario": record.outline.name,
        "verdict": str(verdict.grade),
        "exit_code": int(verdict.grade),
        "reasons": verdict.reasons,
        "checks": [{**check._asdict(), "grade": str(check.grade)} for check in verdict.checks],
        "judged_on": "true state" if record.true_states else "measured state",
        "duration": record.duration,
        "ticks": int(np.isfinite(record.seconds).sum()),
        "crossed": record.crossed,
        "closest": record.closest,
        "final_state": dict(zip(record.outline.states, record.states[-1:].ravel().tolist(), strict=False)),
        "shares": {status.value: record.share(status) for status in Status},
        "promised": float(record.promised.mean()) if len(record.promised) else 0.0,
        "stops": count_stops(record),
        "outages": [outage._asdict() for outage in verdict.outages],
        "events": dict(Counter(event.kind for event in record.events if event.time > started)),
        "ball_width": {"first": widths[0], "last": widths[-1]},
        "tick_time": {"median": record.latency(50), "p99": record.latency(99), "max": record.latency(100)},
        "baselines": {
            name: {"closest": run.closest, "crossed": run.crossed, "duration": run.duration}
            for name, run in baselines.items()
        },
    }


def in_words(result: Mapping[str, Any]) -> dict[str, str]:
    """A line for each heading. What is unknown is left out."""
    if not result["ticks"]:
        return {"Run": "no tick was recorded"}
    words = {
        "Run": f"{result['duration']:.1f} s, {result['ticks']} ticks, judged on the {result['judged_on']}",
        "Closest approach": approaches(result["closest"]),
        **{
            name.capitalize(): _baseline(run, result["duration"]) for name, run in result["baselines"].items()
        },
        "Commands": ", ".join(f"{share:.1%} {name}" for name, share in result["shares"].items()),
        "Promise": f"the scenario's risk was in force on {result['promised']:.1%} of ticks",
    }
    first, last = result["ball_width"].values()
    if first > 0:
        change = f"shrank by {1 - last / first:.1%}" if last <= first else f"grew {last / first:.3g} times"
        words["Ball"] = f"{change}, from {first:.3g} to {last:.3g} of the prior's bound"
    median, high, longest = (f"{1e6 * seconds:,.0f} us" for seconds in result["tick_time"].values())
    words["Tick time"] = f"median {median}, 99th percentile {high}, longest {longest}"
    if notable := {kind: count for kind, count in result["events"].items() if kind != "resumed"}:
        words["Events"] = ", ".join(f"{count} {kind}" for kind, count in notable.items())
    return words


def _baseline(run: Mapping[str, Any], duration: float) -> str:
    part = f", in the first {run['duration']:.0f} s" if run["duration"] < 0.99 * duration else ""
    return approaches(run["closest"]) + part


def approaches(closest: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.3g}{' (crossed)' * (value < 0)}" for name, value in closest.items())


def as_text(title: str, words: Mapping[str, str], notes: list[str]) -> str:
    width = max(map(len, words), default=0)
    lines = [title, *(f"  {name:<{width}}  {text}" for name, text in words.items()), *notes]
    return "\n".join(map(printable, lines))


def printable(text: str) -> str:
    """Without control characters, by which a name in a recording could drive a terminal or break XML."""
    return "".join(character if character.isprintable() else "?" for character in text)
