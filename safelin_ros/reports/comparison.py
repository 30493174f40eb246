"""The plot of a run beside the same run without the filter, and with a barrier on the unlearned model."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from safelin_ros.arrays import Array
from safelin_ros.recording.record import Record
from safelin_ros.reports.charts import nearest_barriers
from safelin_ros.reports.drawing import BLUE, GREY, ORANGE, encoded, limits, line, panels

PANELS = 4


def comparison_plot(label: str, record: Record, baselines: Mapping[str, Record]) -> bytes:
    """A PNG of each state that has a limit, and of the distance to each other barrier."""
    outline = record.outline
    runs = [*zip(baselines, baselines.values(), (GREY, ORANGE), strict=False), (label, record, BLUE)]
    states = [name for name in outline.states if name in outline.state_limits]
    by_state = len(outline.barriers) == len(states) <= PANELS
    names = states if by_state else nearest_barriers(record, PANELS)
    titles = names if by_state else [f"distance to '{name}'" for name in names]
    figure, grid = panels(titles, height=2.3)
    for axes, name in zip(grid, names, strict=True):
        for run_label, run, color in runs:
            values = run.states[:, outline.states.index(name)] if by_state else run.clearances[name]
            line(axes, run.times, values, color, run_label, linewidth=2.0 if run is record else 1.3)
        bounds = outline.state_limits[name] if by_state else [0.0]
        limits(axes, bounds)
        _frame(axes, np.append(values, bounds))
    return encoded(figure, "png")


def _frame(axes: Axes, values: Array) -> None:
    """Keep our run and its limits large, even where a baseline flies off."""
    values = values[np.isfinite(values)]
    (low, high), room = axes.get_ylim(), 0.6 * np.ptp(values)
    if room > 0:
        axes.set_ylim(max(low, values.min() - room), min(high, values.max() + room))
