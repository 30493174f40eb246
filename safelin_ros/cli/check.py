"""`safelin check`."""

import argparse
import math
from dataclasses import asdict

from safelin_ros.cli.common import add_scenario, load_scenario, show
from safelin_ros.learning.ball import Ball, data_noise
from safelin_ros.learning.confidence import paper_sample_size
from safelin_ros.limits.base import interval
from safelin_ros.reports.facts import printable
from safelin_ros.runs.check import Finding, check_barriers, stopping_distances
from safelin_ros.scenario import Scenario

MOST_LISTED = 100  # limits of one barrier
LEMMA_ERROR = 0.1
MEASURED = "Risk: under the braking certificate it is measured, not proved. See docs/guarantee.md."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("--model", metavar="M", help="a model file; by default simulated data, or the prior")


def run(arguments: argparse.Namespace) -> int:
    scenario = load_scenario(arguments)
    if scenario.hardware:
        scenario.check_for_hardware()
    simulated = arguments.model is None and not scenario.hardware
    ball = scenario.simulated_ball() if simulated else scenario.ball(arguments.model)
    findings, stopping = check_barriers(scenario, ball), stopping_distances(scenario, ball)
    safety = scenario.settings.safety
    fine = not any(finding.problem for finding in findings)
    risk = safety.risk_within(3600) if safety.rule == "robust" and not (stopping or scenario.room) else None
    lemma = _lemma_1(scenario, ball)
    limits = {barrier.name: barrier.describe() for barrier in scenario.barriers()}
    lines = [
        f"{scenario.name} is valid. Model: {_source(arguments, ball)}.",
        *(line for each in findings for line in (_line(each), *_listed(limits[each.barrier]))),
        *_commands(scenario),
        f"  The paper's Lemma 1 asks for about {lemma:.2g} initial samples, to predict within "
        f"{LEMMA_ERROR:.0%} of a full command's effect. The filter can start with none.",
        *([_stopping(stopping)] if stopping else []),
        MEASURED if stopping or scenario.room else _risk(scenario, risk),
    ]
    result = {
        "ok": fine,
        "samples": ball.samples,
        "lemma_1_samples": lemma,
        "risk_per_hour": risk,
        "barriers": list(map(asdict, findings)),
        "stopping": stopping,
        "limits": limits,
    }
    show(arguments, result, "\n".join(lines))
    return 0 if fine else 1


def _source(arguments: argparse.Namespace, ball: Ball) -> str:
    if not ball.samples:
        return "the prior. These distances guess the noise, and hold once the first moves are learned"
    return f"{ball.samples} {'samples in ' + arguments.model if arguments.model else 'simulated samples'}"


def _line(finding: Finding) -> str:
    ahead = "" if finding.lookahead is None else f", looks {finding.lookahead:.2f} s ahead"
    verdict = f"PROBLEM: {finding.problem}." if finding.problem else "The plant can brake in time."
    if finding.lapses and not finding.problem:
        verdict = "Full braking keeps it, but some ticks will be infeasible, and there the promise lapses."
    kept = f"keeps a distance of {finding.distance:.3g}{ahead}"
    return f"  {finding.barrier}: {finding.certificate} certificate; {kept}. {verdict}"


def _listed(limits: list[str]) -> list[str]:
    more = [f"and {len(limits) - MOST_LISTED} more, which --json lists"] * (len(limits) > MOST_LISTED)
    return [f"    {printable(text)}" for text in (*limits[:MOST_LISTED], *more)]


def _commands(scenario: Scenario) -> list[str]:
    plant, safety, limits = scenario.plant, scenario.settings.safety, []
    for name, low, high, step in zip(
        plant.commands, plant.command_low, plant.command_high, plant.command_step, strict=True
    ):
        rate = f", changing by at most {step / plant.dt:g} of that per s" * math.isfinite(step)
        limits.append(
            interval(plant, name, low, high, plant.units.get(plant.rates.get(name, name), "")) + rate
        )
    timeouts = ", ".join(
        f"{key} {getattr(safety, f'{key}_timeout'):g} s" for key in ("state", "command", "scan")
    )
    return [f"  Commands, one every {plant.dt:g} s:", *_listed(limits), f"  Timeouts: {timeouts}."]


def _stopping(distances: dict[str, float]) -> str:
    listed = ", ".join(f"{name} {distance:.3g}" for name, distance in distances.items())
    return f"From top speed it plans to stop within: {listed} [m or rad]. Less, as the drives are learned."


def _lemma_1(scenario: Scenario, ball: Ball) -> int:
    """With each state counted in what a full command does to it in a step."""
    dynamics, delta = scenario.dynamics, scenario.settings.safety.delta
    noise = float((data_noise(dynamics, ball.current, ball.noise_floor) / dynamics.authority).max())
    sizes = len(dynamics.authority), dynamics.features.size
    return paper_sample_size(*sizes, noise, dynamics.settings.prior_scale, LEMMA_ERROR, delta)


def _risk(scenario: Scenario, per_hour: float | None) -> str:
    safety = scenario.settings.safety
    if per_hour is None:
        return "Risk per hour: not bounded. `rule: paper` promises only to stay near the safe set."
    text = f"Risk: at most {safety.risk:g} per {safety.risk_horizon:g} s, and {per_hour:.3g} per hour."
    if per_hour > 0.1:
        text += "\nTo cover an hour, set safety.risk_horizon: 3600. The distances grow only a little."
    return text
