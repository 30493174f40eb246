"""Whether the plant can brake for each limit, and how far from it the filter will stay."""

import math
from dataclasses import dataclass, replace

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.state_tracker import StateTracker
from safelin_ros.filter.balancing import Balancing
from safelin_ros.filter.braking import Braking
from safelin_ros.filter.certificate import Situation
from safelin_ros.filter.condition import Condition, MeanCondition
from safelin_ros.filter.core import Core
from safelin_ros.filter.decision import Status
from safelin_ros.filter.one_step import OneStep
from safelin_ros.learning.ball import Ball
from safelin_ros.learning.response import LOOKAHEAD_HEADROOM
from safelin_ros.limits import Barrier
from safelin_ros.limits.base import LinearBarrier
from safelin_ros.limits.scan import Scan
from safelin_ros.runs.check_backup import backup_findings, unheld_limits
from safelin_ros.runs.check_edges import Edges
from safelin_ros.scenario import Scenario
from safelin_ros.world.sweep import Mount, Sweep

LONGER = (1.25, 1.5, 2.0, 3.0, 5.0, 10.0)  # multiples of a look-ahead that is too short, tried in turn
TRIAL = 4.0  # [s]
SHORT = 1e-6  # a slack below minus this is a real shortfall, not rounding


@dataclass(frozen=True)
class Finding:
    barrier: str
    certificate: str
    lookahead: float | None  # [s]; None for a limit that needs none
    distance: float  # kept from the limit at rest, in the barrier's unit
    problem: str | None  # with what to change
    lapses: bool = False  # some allowed states are infeasible, and there the promise lapses


def check_barriers(scenario: Scenario, ball: Ball) -> list[Finding]:
    """One finding per barrier, under the learned mean of `ball`."""
    if scenario.brakes:
        return _under_braking(scenario)
    if not ball.samples:  # the prior's doubt is gone within a few ticks, so it says little about the distance
        ball = replace(ball, current=replace(ball.current, root=1e-4 * ball.current.root))
    if scenario.room:
        return _under_backup(scenario, ball)
    findings, unheld = _under_one_step(scenario, ball), unheld_limits(scenario, ball)
    return [replace(each, problem=unheld.get(each.barrier, each.problem)) for each in findings]


def stopping_distances(scenario: Scenario, ball: Ball) -> dict[str, float]:
    """For each command of a built-in drive, the travel that the filter plans on from its top speed."""
    if not scenario.brakes:
        return {}
    core, plant = scenario.core(ball, timeouts=False), scenario.plant
    assert isinstance(core.certificate, Braking)
    full, rest = plant.full_command, np.zeros(len(plant.states))
    core.tracker.log.add(0.0, full.tolist())
    core.tracker.skip(rest, 10 * TRIAL)
    situation = Situation(core.tracker.belief, core.tracker.log.sent, ([], []), [], False)
    travel = np.abs(core.certificate.reach(situation, full[None])[:2, 0]).max(axis=(0, 1))
    # A car turns as far as it drives.
    return dict(zip(plant.commands, travel[: 1 if plant.most_curvature else None].tolist(), strict=False))


def _under_braking(scenario: Scenario) -> list[Finding]:
    """A drive can always brake. What is left to ask is whether it may rest anywhere."""
    plant, findings = scenario.plant, []
    braking = Braking(plant, scenario.barriers(), scenario.settings.safety)
    for barrier in braking.barriers:
        distance, problem = braking.stand_off(barrier), None
        if isinstance(barrier, LinearBarrier):
            speeds_only = ~barrier.normals[scenario.dynamics.positions].any(axis=0)
            if (barrier.offsets[speeds_only] < 0).any():
                problem = (
                    "a robot at rest breaks this limit, so it could never stop. Let it allow a speed of zero"
                )
        problem = problem or _no_room(barrier, [], distance)
        findings.append(Finding(barrier.name, braking.name, barrier.lookahead, distance, problem))
    return findings


def _under_backup(scenario: Scenario, ball: Ball) -> list[Finding]:
    distances, problems = backup_findings(scenario, ball)
    return [Finding(name, Balancing.name, None, kept, problems.get(name)) for name, kept in distances.items()]


def _under_one_step(scenario: Scenario, ball: Ball) -> list[Finding]:
    condition, plain = scenario.condition(ball), scenario.condition(ball, MeanCondition)
    for barrier in (*condition.barriers, *plain.barriers):
        if isinstance(barrier, Scan):  # shown a round room, so that it has limits to keep
            barrier.follow(0.0, np.zeros(len(scenario.plant.states)))
            barrier.sense(Sweep(0.0, np.full(360, 2.0), -math.pi, math.pi / 180, 0.0, 10.0), Mount(0, 0, 0))
    condition.follow(condition.settings, condition.noise, condition.delay)
    findings = {}
    for barrier, twin in zip(condition.barriers, list(plain.barriers), strict=True):
        edges = Edges(plain, twin)
        resting = edges.at_rest()
        touching = resting or edges.moving()
        distance = _distance(condition, barrier, touching)
        problem = _no_room(barrier, touching, distance) or _cannot_brake(plain, twin, resting)
        lookahead = condition.lookahead(barrier) if condition.looks_ahead(barrier) else None
        lapses = not scenario.plant.velocity_commanded and bool(_infeasible_states(edges))
        findings[barrier.name] = Finding(barrier.name, OneStep.name, lookahead, distance, problem, lapses)
    return [findings[name] for name in scenario.settings.barriers]


def _distance(condition: Condition, barrier: Barrier, touching: list[Array]) -> float:
    plant = condition.plant
    states = touching[:20] or [np.zeros(len(plant.states))]
    return float(np.median([condition.margins(x, plant.stop_command)[barrier.name] for x in states]))


def _no_room(barrier: Barrier, touching: list[Array], distance: float) -> str | None:
    plant = barrier.plant
    states = plant.sample(np.random.default_rng(0), 200)[0]
    if barrier.sensed:
        return None
    if touching:
        states = np.vstack([states, (np.array(touching) + touching[::-1]) / 2])
    room = max(barrier.values(state).min() for state in states)
    if barrier.count > 1 and room <= distance:
        return (
            f"the filter needs {distance:.3g} on each side and there is {room:.3g}, so no command will pass. "
            "Fit a model on more data, widen the limits, or raise safety.risk or safety.decay_rate"
        )
    return None


def _cannot_brake(condition: Condition, barrier: Barrier, resting: list[Array]) -> str | None:
    key, lookahead = f"barriers.{barrier.name}.lookahead", condition.lookahead(barrier)
    if condition.plant.velocity_commanded:
        needed = condition.needed_lookahead()
        if condition.looks_ahead(barrier) and lookahead < needed / LOOKAHEAD_HEADROOM:
            return f"the drive may not stop within {lookahead:g} s. Set {key} to {needed:.2f}, or omit it"
        return None
    edges = Edges(condition, barrier)
    held = min(resting, key=edges.best_slack, default=None)
    if held is not None and edges.best_slack(held) < -SHORT:
        return (
            f"no command holds the plant at rest at {_describe(condition, held)}. "
            "Tighten this limit, or raise plant.command_limits"
        )
    state = _too_fast(condition, barrier)
    if state is None:
        return None
    problem = f"the plant cannot brake from {_describe(condition, state)}. "
    enough = _enough_lookahead(condition, barrier)
    if enough is None:
        return (
            problem
            + "Bound the speed, raise the command or rate limits, or name its velocity in the plant's `rates`"
        )
    return problem + f"Set {key} to {enough:.2f} or more, or bound the speed lower"


def _enough_lookahead(condition: Condition, barrier: Barrier) -> float | None:
    given, present, barriers = barrier.lookahead, condition.lookahead(barrier), condition.barriers
    try:
        for factor in LONGER:
            barrier.lookahead = math.ceil(100 * factor * present) / 100
            condition.use_barriers(barriers)
            if _too_fast(condition, barrier, must_cross=False) is None:
                return barrier.lookahead
        return None
    finally:
        barrier.lookahead = given
        condition.use_barriers(barriers)


def _infeasible_states(edges: Edges) -> list[Array]:
    """States that the filter would allow, and at which no command meets the condition; the worst first."""
    return [
        state for state in sorted(edges.moving(), key=edges.best_slack) if edges.best_slack(state) < -SHORT
    ]


def _too_fast(condition: Condition, barrier: Barrier, must_cross: bool = True) -> Array | None:
    """A state that the filter would allow, and from which it cannot keep this limit."""
    edges = Edges(condition, barrier)
    for state in _infeasible_states(edges):
        if not must_cross or _crosses(condition, barrier, edges, state):
            return state
    rate_limited = np.isfinite(condition.plant.command_step).any()
    return _overrun(condition, barrier, edges) if rate_limited else None


def _crosses(condition: Condition, barrier: Barrier, edges: Edges, state: Array) -> bool:
    """Whether full braking from `state` fails. A weak motor that lets a pendulum fall may still catch it."""
    plant, model = condition.plant, condition.model
    for _ in range(round(TRIAL / plant.dt)):
        state = model.dynamics.step(model.weights, state, edges.best_command(state))
        if barrier.values(state).min() < 0:
            return True
        if edges.best_slack(state) >= 0 and condition.inside():
            return False
    return True


def _overrun(condition: Condition, barrier: Barrier, edges: Edges) -> Array | None:
    """Where a full command from rest first outruns the ramp, in a run that then crosses the limit."""
    plant, model, resting = condition.plant, condition.model, edges.at_rest()
    for edge in resting[:6]:
        core, outrun = Core(StateTracker(model), OneStep(condition), timeouts=False), None
        away = edges.best_command(edge)
        ahead = plant.command_low + plant.command_high - away
        state = max(((edge + other) / 2 for other in resting), key=lambda x: barrier.values(x).min())
        for step in range(round(TRIAL / plant.dt)):
            now = step * plant.dt
            core.read(now, now, state, follows=False)
            core.on_nominal(now, ahead if now % 2 < 1.5 else away)
            if core.decide(now).status is Status.INFEASIBLE and outrun is None:
                outrun = state
            acting = core.tracker.log.sent.at(
                np.array(core.tracker.time + (0.5 - condition.delay) * plant.dt)
            )
            state = model.dynamics.step(model.weights, state, acting)
            if (
                outrun is not None
                and barrier.values(state).min() < -0.01 * np.abs(barrier.values(edge)).max()
            ):
                return outrun
    return None


def _describe(condition: Condition, state: Array) -> str:
    return ", ".join(
        f"{name} {value + 0.0:.2f}" for name, value in zip(condition.plant.states, state, strict=True)
    )
