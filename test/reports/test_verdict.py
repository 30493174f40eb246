from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.recording.record import Record
from safelin_ros.reports.verdict import Grade, judge
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario
from safelin_ros.scenario.expect import ExpectSettings

# The point mass coasts through a freeze, where the pendulum would fall.
FREEZE = ("simulator.faults.freezes=[{time: 0.4, duration: 0.4}]", "simulator.missing_command=zero")


@cache
def run(*overrides, name="pendulum", baseline=None, duration=2.0):
    return Loop(Scenario.load(name, overrides), baseline=baseline).run(duration=duration, detail=False)


def expecting(record, **expect):
    return replace(record, outline=record.outline.model_copy(update={"expect": ExpectSettings(**expect)}))


def test_the_filtered_run_passes_and_the_unfiltered_one_fails():
    assert judge(run()).grade == 0 and not judge(run()).reasons
    verdict = judge(run(baseline="unfiltered"))
    assert verdict.grade == 1 and "'swing' was crossed" in verdict.reasons[0]


def test_a_false_reading_beyond_the_limit_is_no_crossing():
    record = run("simulator.faults.spikes=[{time: 0.1, size: {angle: 2.0}}]")
    assert judge(record).grade is Grade.PASSED


@pytest.mark.parametrize(
    ("met", "missed"),
    [
        ({"max_latency": 1.0}, {"max_latency": 1e-7}),
        ({"min_travel": {"angle": 0.5}}, {"min_travel": {"angle": 1.2}}),
        ({"final_state": {"angle": (0.7, 1.0)}}, {"final_state": {"angle": (1.4, 1.6)}}),
    ],
)
def test_a_missed_threshold_fails_and_is_named(met, missed):
    assert judge(expecting(run(), **met)).grade is Grade.PASSED
    verdict = judge(expecting(run(), **missed))
    assert verdict.grade is Grade.FAILED and f"expect.{next(iter(missed))}" in verdict.reasons[0]


def test_the_latency_percentile_forgives_only_its_share_of_ticks():
    record = replace(run(), seconds=np.array([1e-4] * 97 + [0.1] * 3))
    assert judge(expecting(record, max_latency=1e-3, latency_percentile=95)).grade is Grade.PASSED
    assert judge(expecting(record, max_latency=1e-3)).grade is Grade.FAILED


def test_infeasible_ticks_are_held_to_their_threshold():
    record = replace(run(), statuses=np.array(["corrected"] * 95 + ["infeasible"] * 5))
    grades = [judge(expecting(record, max_infeasible=share)).grade for share in (0.05, 0.04)]
    assert grades == [Grade.PASSED, Grade.FAILED]


def test_a_freeze_is_one_stop_and_is_named_even_when_the_run_passes():
    record = run(*FREEZE, name="point_mass", duration=1.2)
    verdict = judge(expecting(record, max_stops=1))
    assert verdict.grade is Grade.PASSED and "was cut, or the state froze" in verdict.reasons[0]
    (outage,) = verdict.outages
    assert outage.restored and (outage.start, outage.end) == pytest.approx((0.4, 0.8), abs=0.03)
    assert judge(expecting(record, max_stops=0)).grade is Grade.FAILED
    assert judge(expecting(record, max_outage=0.3)).grade is Grade.FAILED


def test_a_filter_that_falls_silent_for_good_proves_nothing_unless_that_is_expected():
    record = run()
    columns = ("tick_times", "nominal", "commands", "statuses", "promised", "seconds", "widths")
    record = replace(record, **{name: getattr(record, name)[:30] for name in columns})
    verdict = judge(record)
    assert verdict.grade == 3 and "never came back" in verdict.reasons[0]
    assert judge(expecting(record, max_outage=2.0)).grade is Grade.PASSED


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"nominal": np.full((100, 1), np.nan)}, "too few ticks: 0"),
        ({"statuses": np.full(100, "stopped")}, "too few ticks: 0"),
        ({"seconds": np.full(100, np.nan)}, "too few ticks: 0"),
        ({"commands": np.zeros((100, 1))}, "every command was the stop command"),
        ({"states": np.full((100, 2), 0.5)}, "the plant did not move"),
        ({"states": np.full((100, 2), np.nan)}, "NaN"),
        ({"clearances": {"swing": np.full(100, np.nan)}}, "never known"),
    ],
)
def test_a_run_in_which_nothing_happened_proves_nothing(changes, reason):
    verdict = judge(replace(run(), **changes))
    assert verdict.grade == 3 and reason in verdict.reasons[0]


def test_an_empty_record_proves_nothing():
    assert judge(Record.of(Scenario.load("pendulum"), [])).grade == 3


def test_a_problem_spoils_a_pass_but_does_not_hide_a_crossing():
    assert judge(run(), "a node died").grade == 3
    verdict = judge(run(baseline="unfiltered"), "a node died")
    assert verdict.grade == 1 and verdict.reasons[-1] == "a node died"


def test_a_misspelt_state_under_expect_is_refused_at_start():
    with pytest.raises(InputError, match=r"expect\.min_travel.*did you mean 'angle'"):
        Scenario.load("pendulum", ["expect.min_travel={angel: 1}"])
