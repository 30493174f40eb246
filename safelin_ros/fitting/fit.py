"""From logs to Ball_0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.estimation.candidates import Figures
from safelin_ros.fitting.delay import Delay, find_delay, longest_delay, stated_delay
from safelin_ros.fitting.drives import fit_drives
from safelin_ros.fitting.estimates import smoothed
from safelin_ros.fitting.quality import CommandUse, HeldOut, command_use, held_out
from safelin_ros.fitting.samples import Samples, learn_with_sensor
from safelin_ros.fitting.screen import GLITCH, IGNORED, KEPT, REASONS, UNKNOWN, long_runs, screen
from safelin_ros.learning.ball import SAMPLES_TO_TRUST_NOISE, Ball
from safelin_ros.learning.confidence import ConfidenceSet
from safelin_ros.learning.response import LEAST_GAIN
from safelin_ros.recording.logs.log import Log
from safelin_ros.recording.logs.steps import Steps
from safelin_ros.scenario import Scenario


@dataclass(frozen=True)
class Fit:
    ball: Ball
    logs: Sequence[Steps]
    delay: Delay
    left_out: dict[str, int]  # how many steps, by reason
    held_out: HeldOut
    commands: list[CommandUse]
    drives: list[Figures]  # the likeliest for each command of a built-in drive


def fit_logs(scenario: Scenario, logs: Sequence[Log]) -> Fit:
    """Pair, find the delay, screen, fit, and test the fit on held-out steps."""
    dynamics = scenario.dynamics
    steps = [Steps(log, dynamics) for log in logs]
    samples = Samples.of(steps, stated_delay(dynamics))
    verdicts = screen(scenario, samples)
    tracker = fit_drives(scenario, steps, samples) if scenario.brakes else None
    # Under the wrong delay, the steps that reveal the right one look like glitches and ignored commands.
    held = long_runs(verdicts == IGNORED, longest_delay(dynamics) + 1)
    usable = np.isin(verdicts, (KEPT, UNKNOWN, GLITCH, IGNORED)) & ~held
    delay = find_delay(dynamics, steps, samples, usable, tracker.delays if tracker else (0.0, np.inf))
    if delay.steps != stated_delay(dynamics):
        samples = Samples.of(steps, delay.steps)
        verdicts = screen(scenario, samples)
    left_out, samples = _left_out(steps, verdicts), samples[verdicts == KEPT]
    if len(samples) < SAMPLES_TO_TRUST_NOISE:
        reasons = "".join(f"; {count} {reason}" for reason, count in left_out.items())
        raise InputError(
            f"only {len(samples)} steps can be used, and a fit needs {SAMPLES_TO_TRUST_NOISE}{reasons}. "
            "Check the logs' units, or log the robot for longer while it follows its commands"
        )
    estimates = None if scenario.brakes else smoothed(dynamics, samples)
    ball = learn_with_sensor(
        scenario, samples, estimates, delay.steps * dynamics.plant.dt if delay.measured else None
    )
    uses = command_use(dynamics, ConfidenceSet(dynamics, ball, scenario.settings.safety.delta), samples)
    # A drive that ramps shows little of a command's effect in any one step, and all of it in the end.
    fastest = np.abs(samples.ends[:, dynamics.driven]).max(axis=0) * scenario.brakes
    for name, use, speed in zip(dynamics.plant.commands, uses, fastest, strict=True):
        _check_effect(name, use, speed > LEAST_GAIN * max(use.high, -use.low))
    scores = held_out(scenario, samples, estimates)
    bank, drives = (tracker.test.bank, tracker.likeliest()) if tracker else (None, [])
    return Fit(replace(ball, bank=bank), steps, delay, left_out, scores, uses, drives)


def _check_effect(name: str, use: CommandUse, gets_there: bool) -> None:
    """The filter would brake the wrong way, or take full speed for safe."""
    if use.gain + use.doubt < 0:
        raise InputError(
            f"in the logs, '{name}' moves the robot the opposite way to the plant's model. Check the signs "
            "of that command and of the states"
        )
    if use.gain + use.doubt < LEAST_GAIN and not gets_there:
        raise InputError(
            f"in the logs, '{name}' has less than {LEAST_GAIN:.0%} of the effect that the plant's model "
            "gives it. Check that the drive was on, the logs' columns and units, and plant.parameters"
        )


def _left_out(steps: Sequence[Steps], verdicts: Array) -> dict[str, int]:
    counts = {"at a gap, a clock jump or uneven stamps": sum(each.irregular for each in steps)}
    counts |= {reason: int((verdicts == verdict).sum()) for verdict, reason in REASONS.items()}
    return {reason: count for reason, count in counts.items() if count}
