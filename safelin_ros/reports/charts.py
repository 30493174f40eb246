"""The charts of one run."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from safelin_ros.recording.record import Record
from safelin_ros.reports.drawing import BLUE, GREY, MAX_PANELS, ORANGE, RED, limits, line, panels
from safelin_ros.reports.outages import Outage

MAX_SHADED = 20


def states(record: Record, outages: Sequence[Outage]) -> Figure:
    outline = record.outline
    limited = sorted(outline.states, key=lambda name: name not in outline.state_limits)[:MAX_PANELS]
    names = [name for name in outline.states if name in limited]
    figure, grid = panels(names)
    for axes, name in zip(grid, names, strict=True):
        label = "true state" if record.true_states else "measured state"
        line(axes, record.times, record.states[:, outline.states.index(name)], BLUE, label)
        limits(axes, outline.state_limits.get(name, ()))
        _shade(axes, outages)
    return figure


def commands(record: Record, outages: Sequence[Outage]) -> Figure:
    figure, grid = panels(record.outline.commands[:MAX_PANELS])
    for index, axes in enumerate(grid):
        line(axes, record.tick_times, record.nominal[:, index], ORANGE, "nominal")
        line(axes, record.tick_times, record.commands[:, index], BLUE, "applied")
        _shade(axes, outages)
    return figure


def barriers(record: Record, outages: Sequence[Outage]) -> Figure:
    names = nearest_barriers(record, MAX_PANELS)
    figure, grid = panels(names)
    for axes, name in zip(grid, names, strict=True):
        line(axes, record.times, record.clearances[name], BLUE, "barrier value")
        line(axes, record.tick_times, record.margins[name], ORANGE, "margin")
        limits(axes, [0.0])
        _shade(axes, outages)
    return figure


def ball(record: Record, outages: Sequence[Outage]) -> Figure:
    figure, (axes,) = panels(["width, as a share of the prior's bound"])
    line(axes, record.tick_times, record.widths, BLUE, "width")
    known = record.widths[record.widths > 0]
    if len(known) and known.max() > 20 * known.min():
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, 1.15 * known.max() if len(known) and np.isfinite(known.max()) else 1)
    _shade(axes, outages)
    return figure


def latency(record: Record, outages: Sequence[Outage]) -> Figure:
    """Both axes are logarithmic, so that a single slow tick shows."""
    figure, (axes,) = panels(["ticks"], "time for a tick [ms]")
    times = 1e3 * record.seconds[np.isfinite(record.seconds) & (record.seconds > 0)]
    if len(times):
        axes.hist(
            times, np.geomspace(times.min() / 1.3, times.max() * 1.3, 60).tolist(), color=BLUE, log=True
        )
        axes.set_xscale("log")
        axes.set_xticks([tick for tick in _round_numbers() if times.min() / 1.3 <= tick <= times.max() * 1.3])
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.minorticks_off()
        axes.axvline(1e3 * record.latency(50), color=ORANGE, label="median")
        axes.axvline(1e3 * record.latency(99), color=GREY, label="99th percentile")
    if (allowed := record.outline.expect.max_latency) is not None:
        axes.axvline(1e3 * allowed, color=RED, linestyle="--", label="expect.max_latency")
    return figure


def nearest_barriers(record: Record, count: int) -> list[str]:
    """The `count` barriers that were approached most closely, in the scenario's order."""
    closest = {name: np.nan_to_num(value, nan=np.inf) for name, value in record.closest.items()}
    nearest = sorted(closest, key=closest.__getitem__)[:count]
    return [name for name in closest if name in nearest]


def _round_numbers() -> list[float]:
    return [digit * 10.0**power for power in range(-4, 5) for digit in (1, 2, 5)]


def _shade(axes: Axes, outages: Sequence[Outage]) -> None:
    for outage in sorted(outages, key=lambda outage: -outage.duration)[:MAX_SHADED]:
        axes.axvspan(outage.start, outage.end, color=GREY, alpha=0.2, linewidth=0, label="link down")
