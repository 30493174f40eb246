"""What the charts share: panels, thinned lines and limits."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from safelin_ros.arrays import Array
from safelin_ros.reports.facts import printable

BLUE, ORANGE, GREY, RED, GREEN = "#0b66b3", "#e08a00", "#7d8590", "#c62828", "#2e7d32"
WIDTH, PANEL_HEIGHT = 9.6, 1.75  # [in]
BINS = 500  # about one for each two pixels
GAP = 12  # usual steps
MAX_PANELS = 24
LARGEST = 1e12  # beyond this a value has diverged, and would overflow the axes


def panels(
    titles: Sequence[str], x_label: str = "time [s]", height: float = PANEL_HEIGHT
) -> tuple[Figure, list[Axes]]:
    """One panel for each title, on a shared x axis; in two columns if there are many."""
    columns = 1 if len(titles) <= 4 else 2
    rows = -(-len(titles) // columns)
    figure = Figure(figsize=(WIDTH, height * rows + 0.75), constrained_layout=True)
    FigureCanvasAgg(figure)
    grid = list(figure.subplots(rows, columns, sharex=True, squeeze=False).ravel())
    for spare in grid[len(titles) :]:
        spare.remove()
    del grid[len(titles) :]
    for axes, title in zip(grid, titles, strict=True):
        axes.set_title(plain(title), loc="left", fontsize=10)
        axes.grid(alpha=0.25)
        axes.margins(x=0)
        axes.tick_params(labelsize=8.5)
        for side in ("top", "right"):
            axes.spines[side].set_visible(False)
    for axes in grid[-columns:]:
        axes.set_xlabel(x_label, fontsize=9)
        axes.tick_params(labelbottom=True)
    return figure, grid


def plain(text: str) -> str:
    """A name that Matplotlib will draw as it is, and not as mathematics."""
    return printable(text[:60]).replace("$", r"\$")


def line(axes: Axes, times: Array, values: Array, color: str, label: str, **style: Any) -> None:
    values = np.where(np.abs(values) < LARGEST, values, np.nan)
    kept = thinned(values)
    steps = np.diff(times)
    gaps = np.flatnonzero(steps > GAP * (np.median(steps) if len(steps) else 0.0))
    breaks = np.unique(np.searchsorted(kept, gaps, side="right"))  # a line across a gap would invent data
    x, y = (np.insert(each[kept], breaks, np.nan) for each in (times, values))
    axes.plot(x, y, color=color, label=label, **{"linewidth": 1.3, **style})


def thinned(values: Array) -> Array:
    """The indices of the ends, and of the lowest and highest value in each bin, so that no spike is lost."""
    if len(values) <= 2 * BINS:
        return np.arange(len(values))
    size = -(-len(values) // BINS)
    bins = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    unknown, starts = np.isnan(bins), size * np.arange(len(bins))
    low, high = (
        np.where(unknown, np.inf, bins).argmin(axis=1),
        np.where(unknown, -np.inf, bins).argmax(axis=1),
    )
    return np.unique(np.concatenate([[0, len(values) - 1], starts + low, starts + high]))


def limits(axes: Axes, values: Sequence[float]) -> None:
    for value in sorted(set(values))[:8]:
        axes.axhline(value, color=RED, linestyle="--", linewidth=1, label="limit")


def encoded(figure: Figure, kind: str) -> bytes:
    """The figure as `svg` or `png`, under one legend for all its panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    if len(entries) > 1:
        figure.suptitle(" ")  # makes room
        figure.legend(
            list(entries.values()),
            list(entries),
            loc="upper right",
            ncol=len(entries),
            frameon=False,
            fontsize=9,
        )
    file = io.BytesIO()
    # SVG text is left to the browser, which has fonts for every script.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, dpi=100)
    return file.getvalue()
