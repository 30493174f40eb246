"""A fit in words, and as data for scripts."""

from typing import Any

import numpy as np

from safelin_ros.fitting.fit import Fit
from safelin_ros.fitting.screen import is_beyond_limits
from safelin_ros.plants import Plant

LEAST_COVERAGE = 0.97
LARGEST_DOUBT = 0.5  # of a command's effect
SURPRISING_GAIN = 5.0


def fit_result(plant: Plant, fit: Fit) -> dict[str, Any]:
    delay, scores = fit.delay, fit.held_out._asdict()
    return {
        "logs": [
            {"name": each.log.name, "read": each.log.source, "steps": len(each.states), "period": each.period}
            for each in fit.logs
        ],
        "samples": fit.ball.samples,
        "left_out": fit.left_out,
        "delay": {
            "seconds": delay.steps * plant.dt,
            "steps": delay.steps,
            "measured": delay.measured,
            "plausible_steps": delay.plausible,
        },
        "states": {
            name: {"noise": fit.ball.raw_noise[index], **{key: each[index] for key, each in scores.items()}}
            for index, name in enumerate(plant.states)
        },
        "commands": {name: use._asdict() for name, use in zip(plant.commands, fit.commands, strict=True)},
        "drives": {name: each._asdict() for name, each in zip(plant.commands, fit.drives, strict=False)},
        "warnings": [*_command_warnings(plant, fit), *_model_warnings(plant, fit)],
    }


def fit_text(result: dict[str, Any]) -> str:
    width = max(map(len, [*result["states"], *result["commands"], "command"]))
    lines = [
        *(
            f"{log['name']}: {log['steps']} steps of {log['period']:.3g} s ({log['read']})"
            for log in result["logs"]
        ),
        *(f"Left out {count} {reason}." for reason, count in result["left_out"].items()),
        f"Fitted {result['samples']} steps. {_delay_text(result['delay'])}",
        "",
        f"{'state':{width}}  {'noise':>9}  {'held-out error':>14}  {'nominal model':>13}  99% bound covers",
    ]
    for name, each in result["states"].items():
        errors = f"{each['noise']:9.3g}  {each['error']:14.3g}  {each['nominal_error']:13.3g}"
        lines.append(f"{name:{width}}  {errors}  {each['coverage']:16.1%}")
    lines += ["", f"{'command':{width}}  {'logged range':>18}  effect, over the nominal model's"]
    for name, use in result["commands"].items():
        effect = f"{use['gain']:.2f} +- {use['doubt']:.2f}" if use["exercised"] else "never exercised"
        lines.append(f"{name:{width}}  {use['low']:8.3g} to {use['high']:<6.3g}  {effect}")
    if result["drives"]:
        lines += ["", "The likeliest of the drives that the logs leave possible:"]
        lines += [f"{name:{width}}  {_drive_text(each)}" for name, each in result["drives"].items()]
    return "\n".join([*lines, "", *(f"Warning: {warning}" for warning in result["warnings"])])


def _drive_text(drive: dict[str, Any]) -> str:
    return (
        "{delay:.2g} s late, ramps up at {acceleration:.3g} and down at {deceleration:.3g} per s, "
        "lags by {lag:.2g} s{more}, tops out at {top_speed:.2g}"
    ).format(**drive, more=" and overshoots" * drive["overshoots"])


def _delay_text(delay: dict[str, Any]) -> str:
    size, (low, high) = f"{1000 * delay['seconds']:g} ms", delay["plausible_steps"]
    if not delay["measured"]:
        return f"Command delay: not measurable; the scenario's {size} stays."
    others = f"; {low} to {high} fit as well" if low < high else ""
    return f"Command delay: {size} ({delay['steps']} x dt{others})."


def _command_warnings(plant: Plant, fit: Fit) -> list[str]:
    warnings = []
    for index, (name, use) in enumerate(zip(plant.commands, fit.commands, strict=True)):
        stop, low, high = plant.stop_command[index], plant.command_low[index], plant.command_high[index]
        if not use.exercised:
            warnings.append(f"the logs never exercised '{name}'. Drive with it varying, and fit again.")
        elif not fit.drives and use.doubt > LARGEST_DOUBT * abs(use.gain):
            warnings.append(f"the logs show little of what '{name}' does. Add sudden, large changes of it.")
        elif not fit.drives and not 1 / SURPRISING_GAIN < use.gain < SURPRISING_GAIN:
            warnings.append(
                f"'{name}' has {use.gain:.2g} times the effect that the plant's model gives it. Check the "
                "logs' units and plant.parameters."
            )
        elif use.low - stop > 0.02 * (low - stop) and low < stop:
            warnings.append(f"'{name}' never went below {use.low:.3g}; its effect there is extrapolated.")
        elif use.high - stop < 0.02 * (high - stop) and high > stop:
            warnings.append(f"'{name}' never went above {use.high:.3g}; its effect there is extrapolated.")
    return warnings


def _model_warnings(plant: Plant, fit: Fit) -> list[str]:
    warnings, scores = [], fit.held_out
    if not fit.delay.measured:
        warnings.append("to measure the delay, log sudden changes of command that are not feedback alone.")
    elif fit.delay.plausible[1] == fit.delay.longest_tried:
        warnings.append("the delay may be longer than any that was tried. Raise plant.command_delay.")
    if is_beyond_limits(plant, np.array([(use.low, use.high) for use in fit.commands]).T).any():
        warnings.append(
            "many commands are beyond plant.command_limits, and were fitted as logged. If the drive "
            "saturated on them, log again within the limits."
        )
    if (slowest := max(each.period for each in fit.logs)) > 1.45 * plant.dt:
        warnings.append(f"states come every {slowest:.3g} s; a plant.dt near that would fit them better.")
    for index, name in enumerate(plant.states):
        if scores.error[index] > 1.2 * max(scores.nominal_error[index], fit.ball.raw_noise[index]):
            warnings.append(
                f"the fit predicts '{name}' worse than the nominal model. Log more varied driving."
            )
        elif scores.coverage[index] < LEAST_COVERAGE:
            warnings.append(f"'{name}' leaves its bound too often: the plant's features miss something.")
    return warnings
