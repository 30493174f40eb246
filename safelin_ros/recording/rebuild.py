"""A Record from a bag. Nothing that the bag names is imported, opened or run."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from safelin_ros.errors import InputError, unknown_name
from safelin_ros.filter.decision import Event, Status
from safelin_ros.messages.events import read_events
from safelin_ros.messages.numbers import STATUSES
from safelin_ros.recording.columns import Columns
from safelin_ros.recording.contents import Contents, ends_run
from safelin_ros.recording.metadata import read_notes
from safelin_ros.recording.outline import Outline
from safelin_ros.recording.reader import BagReader
from safelin_ros.recording.record import Record
from safelin_ros.recording.timeline import Timeline
from safelin_ros.scenario.schema import ScenarioSettings
from safelin_ros.settings import validate

CUT_SHORT = "the recording breaks off, so the end of the run is unknown"
NO_STATE_YET = "waiting for the first state"  # so that event has no stamp to be timed by


class Recording(NamedTuple):
    record: Record
    problem: str | None  # why the run proves nothing


def read_recording(bag: Path, outline: Outline | None = None, namespace: str | None = None) -> Recording:
    """`outline` takes the place of the bag's own. `namespace` picks one of several filters."""
    notes, reader = read_notes(bag), BagReader(bag)
    contents = Contents(reader)
    prefix = _prefix(contents, namespace)
    if notes is None and not contents.tables[f"{prefix}/safety"].names:
        raise InputError(f"{bag} holds no `safety` messages: record safety, scenario and /diagnostics")
    outline = outline or (notes.outline if notes else _published_outline(bag, contents, prefix))
    cut_short = reader.cut_short or (notes is not None and not notes.finished)
    problem = (notes.problem if notes else None) or (CUT_SHORT if cut_short else None)
    return Recording(_record(outline, contents, prefix), problem)


def _prefix(contents: Contents, namespace: str | None) -> str:
    found = sorted({topic.rpartition("/")[0] for topic in contents.tables})
    filters = [prefix for prefix in found if f"{prefix}/safety" in contents.tables] or found
    if namespace is not None:
        prefix = f"/{namespace.strip('/')}".rstrip("/")
        if prefix not in filters:
            raise unknown_name("namespace", namespace, [each or "/" for each in filters])
        return prefix
    if len(filters) > 1:
        names = ", ".join(each or "/" for each in filters)
        raise InputError(f"the bag holds several filters: pick one with --namespace ({names})")
    return filters[0] if filters else ""


def _published_outline(bag: Path, contents: Contents, prefix: str) -> Outline:
    text, ticks = contents.documents.get(f"{prefix}/scenario"), contents.tables[f"{prefix}/safety"]
    if text is None:
        raise InputError(f"{bag} lacks the `scenario` topic: name the scenario's file with --scenario")
    try:
        settings = validate(ScenarioSettings, json.loads(text))
        return Outline.of_settings(bag.stem, settings, ticks.under("state"), ticks.under("command"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"cannot use the scenario in {bag}; name its file with --scenario: {error}"
        ) from error


def _record(outline: Outline, contents: Contents, prefix: str) -> Record:
    ticks, truth = (Columns(contents.tables[f"{prefix}/{name}"]) for name in ("safety", "truth"))
    if not np.isin(ticks["status"], range(len(STATUSES))).all():
        raise InputError("the `safety` topic holds an unknown status")
    plant = truth if len(truth.rows) else ticks
    running = ticks["status"] != STATUSES.index(Status.STOPPED)
    if plant is truth and running.any():
        # Across a link, the first of the truth may be missed. The measured state is better than none.
        truth.extend_back(ticks, running, outline.dt, outline.state_timeout)
    # A stop on the timer has no state to take its stamp from, so only the other ticks set the clock.
    leading = truth.rows if plant is truth else ticks.rows[running]
    arrivals, stamps = leading[:, :2].T if len(leading) else np.zeros((2, 1))
    timeline = Timeline(arrivals, stamps, outline.dt)
    # Before the simulator starts and after it has finished, silence is no cut link.
    finished = plant is truth and any(ends_run(each, prefix) for each in contents.endings)
    start, end = -2 * outline.dt, truth.times(timeline)[-1] + outline.dt / 2 if finished else math.inf
    times = ticks.times(timeline)
    ticks.rows = ticks.rows[np.maximum.accumulate(running & (times >= start)) & (times <= end)]
    events = _events(contents, prefix, timeline)
    if len(ticks.rows):
        events = list(_during(events, start, end))
    else:  # they have no clock to go by, but tell why the filter never ran
        events = [event._replace(time=0.0) for event in events]
    scenes = contents.scenes[f"{prefix}/scene"].kept
    scene_times = timeline.place(*np.array([each[:2] for each in scenes]).reshape(-1, 2).T).tolist()
    return Record(
        outline,
        plant.times(timeline),
        plant.matrix("state", outline.states),
        plant.named("value", outline.barriers),
        ticks.times(timeline),
        ticks.matrix("nominal", outline.commands),
        ticks.matrix("command", outline.commands),
        np.array([status.value for status in STATUSES])[ticks["status"].astype(int)],
        ticks["promised"] > 0,
        ticks["seconds"],
        ticks.named("margin", outline.barriers),
        ticks["width"],
        events,
        true_states=plant is truth,
        scenes=[(time, each[2]) for time, each in zip(scene_times, scenes, strict=True)],
    )


def _during(events: list[Event], start: float, end: float) -> Iterator[Event]:
    """Those within the run, and those from before it that still bear on it."""
    for event in events:
        if start <= event.time <= end and event.text != NO_STATE_YET:
            yield event
        elif event.kind == "bypassed" or (event.time < start and event.kind in ("fault", "recovered")):
            yield event._replace(time=0.0)


def _events(contents: Contents, prefix: str, timeline: Timeline) -> list[Event]:
    found = []
    shared = [
        each for topic, held in contents.events.items() if topic.endswith("/diagnostics") for each in held
    ]
    for arrival, message in contents.events.get(f"{prefix}/events", shared):
        message.status = [each for each in message.status if each.name.rpartition("/")[0] == prefix]
        try:
            found += [(arrival, event) for event in read_events(message)]
        except ValueError as error:
            raise InputError(f"an event on /diagnostics has no usable time: {error}") from error
    arrivals, stamps = np.array([(arrival, event.time) for arrival, event in found]).reshape(-1, 2).T
    times = timeline.place(arrivals, stamps).tolist()
    return [event._replace(time=time) for (_, event), time in zip(found, times, strict=True)]
