"""What the filter would have done in a replayed log, for scripts and in words."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.decision import Status
from safelin_ros.fitting.forecasts import Forecasts
from safelin_ros.fitting.replay import Replay
from safelin_ros.plants import Plant

LARGE_CHANGE = 0.2  # share of the nominal command
LEAST_COMMAND = 0.01  # share of its limit, so that a change to next to nothing is not called large
MOST_LISTED = 10


def replay_result(plant: Plant, replay: Replay) -> dict[str, Any]:
    """Times are in seconds, and shares run from 0 to 1."""
    statuses = np.array([sample.status.value for sample in replay.samples])
    changed = changes(plant, replay)
    large = (changed > LARGE_CHANGE) | (statuses == Status.INFEASIBLE.value)
    return {
        "name": replay.name,
        "ticks": len(statuses),
        "intervened": float(large.mean()) if len(large) else 0.0,
        "interventions": list(_interventions(replay, changed)),
        "forecast": _forecast_result(replay.forecasts),
    }


def changes(plant: Plant, replay: Replay) -> Array:
    """At each tick, the change of the command as a share of the nominal one; zero where there was none."""
    shape = -1, len(plant.commands)
    nominal = np.reshape([sample.nominal for sample in replay.samples], shape) / plant.command_scale
    command = np.reshape([sample.command for sample in replay.samples], shape) / plant.command_scale
    size = np.maximum(np.linalg.norm(nominal, axis=1), LEAST_COMMAND)
    return np.nan_to_num(np.linalg.norm(command - nominal, axis=1) / size)


def replay_words(result: Mapping[str, Any]) -> list[str]:
    spans, forecast = result["interventions"], result["forecast"]
    lines = [
        f"{result['name']}: {result['intervened']:.1%} of {result['ticks']} ticks were infeasible, "
        "or changed by more than a fifth"
    ]
    longest = sorted(spans, key=lambda span: -span["ticks"])[:MOST_LISTED]
    for span in sorted(longest, key=lambda span: span["start"]):
        lines.append(
            f"  {span['start']:.2f} to {span['end']:.2f} s: {span['status']}, {span['reason']}; "
            f"changed by up to {span['change']:.0%}"
        )
    if len(spans) > MOST_LISTED:
        lines.append(f"  and {len(spans) - MOST_LISTED} shorter ones, which --json lists")
    if not forecast["count"]:
        return [*lines, "  It is too short to try a forecast on"]
    lines.append(f"  Of {forecast['count']} forecasts over {forecast['horizon']:g} s:")
    return lines + [
        f"    {name} left {each['left']}; median half width {each['half_width']:.3g}, "
        f"99th-percentile error {each['p99_error']:.3g}"
        for name, each in forecast["states"].items()
    ]


def _interventions(replay: Replay, changed: Array) -> Iterator[dict[str, Any]]:
    """Each run of ticks on which the filter overruled its controller for one reason."""

    def cause(row: int) -> tuple[Status, str] | None:
        decision = replay.decisions[row]
        matters = changed[row] > 0 or decision.status is Status.INFEASIBLE
        return (decision.status, decision.reason) if matters else None

    for found, group in itertools.groupby(range(len(changed)), cause):
        rows = list(group)
        if found:
            yield {
                "start": replay.samples[rows[0]].time,
                "end": replay.samples[rows[-1]].time,
                "ticks": len(rows),
                "status": found[0].value,
                "reason": found[1],
                "change": float(changed[rows].max()),
            }


def _forecast_result(forecasts: Forecasts) -> dict[str, Any]:
    states = {
        name: {
            "left": sum(bool(row[column]) for row in forecasts.left),
            "half_width": float(np.median([row[column] for row in forecasts.half_widths])),
            "p99_error": float(np.percentile([row[column] for row in forecasts.errors], 99)),
        }
        for column, name in enumerate(forecasts.names if forecasts.left else ())
    }
    return {"horizon": forecasts.horizon, "count": len(forecasts.left), "states": states}
