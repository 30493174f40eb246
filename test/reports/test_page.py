import base64
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from safelin_ros.filter.decision import Event
from safelin_ros.reports.drawing import BINS, line, panels, thinned
from safelin_ros.runs.loop import Loop
from safelin_ros.runs.summary import conclude, summarise
from safelin_ros.scenario import Scenario

HOSTILE = "<script>alert(1)</script> $\\bad{$ \x1b[2J"
SIZE_LIMIT = 1_500_000


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """An hour at 50 Hz with 20,000 events, a crossing, and markup in every name."""
    record, rng, count = Loop(Scenario.load("pendulum")).run(duration=0.2), np.random.default_rng(0), 180_000
    noise = rng.uniform(0.1, 1, count)
    noise[12_345] = -0.1
    events = [Event(0.1 * index, "infeasible", HOSTILE) for index in range(20_000)]
    columns = dict.fromkeys(["times", "tick_times"], 0.02 * np.arange(count))
    columns |= dict.fromkeys(["seconds", "widths", "promised"], np.abs(noise))
    columns |= dict.fromkeys(["nominal", "commands"], noise[:, None])
    columns |= {"clearances": {HOSTILE: noise}, "margins": {HOSTILE: noise}}
    record = replace(
        record,
        outline=record.outline.model_copy(update={"name": HOSTILE, "barriers": [HOSTILE]}),
        states=rng.normal(size=(count, 2)),
        statuses=np.full(count, "passed"),
        events=[*events, Event(3000.0, "change", "the one that matters")],
        **columns,
    )
    folder = tmp_path_factory.mktemp("long")
    return summarise(record, None, folder), (folder / "report.html").read_text(), folder / "junit.xml"


def test_the_page_has_every_section_and_needs_no_other_file(long_run):
    page = long_run[1]
    sections = ["summary", "checks", "states", "commands", "barriers", "ball", "latency", "events"]
    assert re.findall(r'<section id="(\w+)"', page) == sections
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == 5
    for source in sources:
        svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        assert ElementTree.fromstring(svg).tag.endswith("svg")


def test_a_long_run_gives_a_small_page_that_keeps_the_rare_event(long_run):
    page = long_run[1]
    assert len(page) < SIZE_LIMIT and "the one that matters" in page and "1000 of 20001" in page


def test_user_text_stays_text_on_the_page_the_terminal_and_in_junit(long_run):
    outcome, page, junit = long_run
    assert "<script" not in page and "&lt;script&gt;" in page and "\x1b" not in outcome.text
    suite = ElementTree.parse(junit).find("testsuite")
    assert suite.get("failures") == "1" and "<script>" in suite.find("testcase/failure").get("message")


def test_thinning_keeps_single_spikes_beside_unknown_values():
    values = np.zeros(100_003)
    values[[500, 501, 100_001]] = np.nan, 7.0, -7.0
    kept = thinned(values)
    assert {501, 100_001} <= set(kept) and len(kept) <= 2 * BINS + 2 and kept.max() == len(values) - 1


def test_a_line_breaks_where_nothing_was_recorded():
    (axes,), times = panels(["a"])[1], np.r_[0:50, 100:150].astype(float)
    line(axes, times, times, "black", "a")
    np.testing.assert_equal(axes.lines[0].get_ydata()[49:52], [49, np.nan, 100])


def test_with_no_recording_the_run_proves_nothing_and_junit_has_an_error(tmp_path):
    outcome = conclude(tmp_path, Scenario.load("pendulum"), True, None)
    assert outcome.exit_code == 3 and "left no recording" in (tmp_path / "report.html").read_text()
    assert ElementTree.parse(tmp_path / "junit.xml").find("testsuite/testcase/error") is not None
