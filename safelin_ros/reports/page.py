"""report.html: one page that needs no other file and runs no script."""

import base64
from collections import Counter
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from safelin_ros.filter.decision import Event
from safelin_ros.recording.record import Record
from safelin_ros.reports import charts
from safelin_ros.reports.drawing import MAX_PANELS, encoded
from safelin_ros.reports.top_view import top_view
from safelin_ros.reports.verdict import Verdict

MAX_EVENTS = 1000
CHARTS = {
    "states": charts.states,
    "commands": charts.commands,
    "barriers": charts.barriers,
    "ball": charts.ball,
    "latency": charts.latency,
}


def page(record: Record, verdict: Verdict, facts: Mapping[str, str], comparison: bytes | None = None) -> str:
    """Its size does not grow with the run's length. `comparison` is a PNG."""
    images = {}
    if len(record.times):
        for name, chart in CHARTS.items():
            images[name] = _address("svg+xml", encoded(chart(record, verdict.outages), "svg"))
        if record.scenes:
            images["top"] = _address("svg+xml", encoded(top_view(record), "svg"))
    if comparison is not None:
        images["comparison"] = _address("png", comparison)
    environment = Environment(
        loader=PackageLoader("safelin_ros.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.j2").render(
        outline=record.outline,
        verdict=verdict,
        facts=facts,
        images=images,
        events=_rarest(record),
        counts=Counter(event.kind for event in record.events),
        max_panels=MAX_PANELS,
    )


def _rarest(record: Record) -> list[Event]:
    """Up to MAX_EVENTS, in order. One reason repeated thousands of times does not crowd out the others."""
    seen: Counter[str] = Counter()
    repeats = []
    for event in record.events:
        seen[event.text] += 1
        repeats.append(seen[event.text])
    kept = sorted(range(len(repeats)), key=repeats.__getitem__)[:MAX_EVENTS]
    return [record.events[index] for index in sorted(kept)]


def _address(kind: str, image: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
