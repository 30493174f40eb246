"""A mobile robot's run from above."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure

from safelin_ros.arrays import Array
from safelin_ros.limits.shape import Shape
from safelin_ros.recording.record import Record
from safelin_ros.reports.drawing import BLUE, GREY, LARGEST, ORANGE, RED, panels

MOMENTS = 16  # at which the robot is drawn
MOST_POINTS = 2000  # of the track, and of what was seen
AROUND = 2.5  # [m] of the track that are shown
STYLES = {"body": (BLUE, "footprint"), "path": (ORANGE, "braking path"), "binding": (RED, "point that binds")}


def top_view(record: Record) -> Figure:
    figure, (axes,) = panels(["y [m]"], "x [m]", height=5.0)
    track = _finite(record.states[:: 1 + len(record.states) // MOST_POINTS, :2])
    low, high = (
        (track.min(axis=0) - AROUND, track.max(axis=0) + AROUND) if len(track) else (-np.ones(2), np.ones(2))
    )
    axes.plot(*track.T, color=BLUE, linewidth=1.6, label="track")
    scenes = [shapes for _, shapes in record.scenes]
    seen = _finite(
        np.vstack([np.zeros((0, 3)), *(s.points for shapes in scenes for s in shapes if s.role == "seen")])
    )
    seen = np.unique((seen[((seen > low) & (seen < high)).all(axis=1)] / 0.03).round(), axis=0) * 0.03
    if len(seen):
        axes.plot(*seen[:: 1 + len(seen) // MOST_POINTS].T, ".", color=GREY, markersize=2.5, label="seen")
    for shape in scenes[0] if scenes else ():
        if not shape.role:
            _draw(axes, shape, GREY, "limit")
    for shapes in _spread(scenes):
        for shape in shapes:
            if shape.role in STYLES:
                _draw(axes, shape, *STYLES[shape.role])
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    return figure


def _spread(scenes: list[list[Shape]]) -> list[list[Shape]]:
    """A few, at even distances along the way, and the last."""
    places = np.array(
        [
            next((s.points[0, :2] for s in each if s.role in STYLES and len(s.points)), (0, 0))
            for each in scenes
        ]
    )
    if len(scenes) < 2:
        return scenes
    come = np.append(0.0, np.hypot(*np.diff(np.nan_to_num(places), axis=0).T).cumsum())
    chosen = come.searchsorted(np.linspace(0, come[-1], MOMENTS)[:-1])
    return [scenes[index] for index in sorted({*np.minimum(chosen, len(scenes) - 1), len(scenes) - 1})]


def _draw(axes: Axes, shape: Shape, color: str, label: str) -> None:
    points = _finite(shape.points)
    if shape.kind in ("outline", "line"):
        points = np.vstack([points, points[:1]]) if shape.kind == "outline" else points
        axes.plot(*points.T, color=color, linewidth=0.8, label=label)
    elif shape.role:
        axes.plot(*points.T, "o", color=color, markersize=4, label=label, zorder=3)
    else:
        size = 2 * shape.radius
        discs = EllipseCollection(
            size, size, 0, units="xy", offsets=points, offset_transform=axes.transData, color=color
        )
        axes.add_collection(discs)


def _finite(points: Array) -> Array:
    return points[(np.abs(points[:, :2]) < LARGEST).all(axis=1), :2]
