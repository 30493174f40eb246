"""What logs show of a built-in drive. The filter's own tracker follows them."""

from collections.abc import Iterator, Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.drive_fit import Motion, track
from safelin_ros.estimation.drive_tracker import DriveTracker
from safelin_ros.fitting.samples import Samples, by_log
from safelin_ros.recording.logs.steps import Steps
from safelin_ros.scenario import Scenario

LARGEST_SAMPLE = 12_000  # steps
MOST_SHIFTS = 3  # of the candidates' delays, toward a longer one


def fit_drives(scenario: Scenario, logs: Sequence[Steps], samples: Samples) -> DriveTracker:
    """The tracker after it has followed the logs."""
    plant, risk = scenario.plant, scenario.settings.safety.risk
    motions = list(_motions(logs, samples.telling_rows(plant, np.arange(len(samples)), LARGEST_SAMPLE)))
    tracker = track(scenario.dynamics, motions, risk)
    for _ in range(MOST_SHIFTS):
        if tracker.delay < tracker.longest_delay:
            break
        tracker = track(scenario.dynamics, motions, risk, tracker.delay)
    return tracker


def _motions(logs: Sequence[Steps], rows: Array) -> Iterator[Motion]:
    """Each unbroken run of `rows`, with every tick in it however unevenly stamped."""
    for steps, own in by_log(logs, rows):
        log = steps.log
        for run in filter(len, np.split(own, np.flatnonzero(np.diff(own) > 1) + 1)):
            start = max(steps.starts[run[0]], log.command_times[0])
            ticks = (steps.ticks >= start) & (steps.ticks <= steps.finishes[run[-1]])
            if ticks.any():
                yield Motion(steps.ticks[ticks], steps.tick_states[ticks], log.command_times, log.commands)
