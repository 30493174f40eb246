"""A log through the filter, which only watches: the robot in it got its controller's commands."""

import heapq
import math
import time
from collections.abc import Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.filter.core import FIRST_TIMER, Core
from safelin_ros.filter.decision import Decision, Event, Status
from safelin_ros.filter.in_process import InProcessEstimator
from safelin_ros.fitting.forecasts import Forecasts
from safelin_ros.learning.ball import Ball
from safelin_ros.limits.sensed import Sensed
from safelin_ros.recording.logs.log import Log
from safelin_ros.recording.record import Sample
from safelin_ros.scenario import Scenario

COMMAND, STATE, SCAN = range(3)  # the order in which messages of one moment are taken


class Replay(NamedTuple):
    """Times count from the log's first state [s]."""

    name: str
    samples: list[Sample]
    decisions: list[Decision]  # one for each sample
    events: list[Event]
    forecasts: Forecasts


def replay(scenario: Scenario, ball: Ball, log: Log, detail: bool = False) -> Replay:
    """What the filter node would have reported under `safety.monitor_only`. `detail` adds the margins."""
    core, dt = scenario.core(ball), scenario.plant.dt
    core.configure(core.settings.model_copy(update={"monitor_only": True}))
    if core.sensed and log.scans is None:
        raise InputError(f"{log.name} holds no scans, and barrier '{core.sensed[0].name}' needs them")
    learning, due = InProcessEstimator(core, scenario.ball_steps), math.inf
    result = Replay(log.name, [], [], [], Forecasts(scenario.dynamics, log))

    def keep(now: float, state: Array, seconds: float) -> None:
        result.samples.append(Sample.of(now, state, _clearances(core, state), core, seconds, detail))
        result.decisions.append(core.decision)
        while core.events:
            result.events.append(core.events.popleft())

    for now, kind, message in heapq.merge(*_streams(log, core.sensed), key=itemgetter(0, 1)):
        while due < now and core.state is not None:
            if core.on_timer(due) is not None:
                keep(due, core.state, math.nan)
            due = math.inf if core.decision.status is Status.STOPPED else due + dt
        if kind == COMMAND:
            core.on_nominal(now, message)
        elif kind == SCAN:
            core.on_scan(now, *message)
        else:
            started = time.perf_counter()
            state, arrival = message
            if core.on_state(now, now, state, arrival) is not None:
                keep(now, state, time.perf_counter() - started)
                learning.learn(len(result.samples))
                result.forecasts.try_at(now, core.tracker)
                due = now + FIRST_TIMER * dt
    return result


def _streams(log: Log, sensed: list[Sensed]) -> Iterator[Iterator[tuple[float, int, Any]]]:
    yield ((now, COMMAND, each) for now, each in zip(log.command_times.tolist(), log.commands, strict=True))
    arrivals = (log.state_times if log.arrivals is None else log.arrivals).tolist()
    states = zip(log.state_times.tolist(), log.states, arrivals, strict=True)
    yield ((now, STATE, each) for now, *each in states)
    if sensed and log.scans is not None:
        yield ((scan.time, SCAN, scan[1:]) for scan in log.scans(sensed))


def _clearances(core: Core, state: Array) -> dict[str, float]:
    """A sensed barrier's is the gap to what it has seen, and unknown while it has seen nothing."""
    sees = {name for name, (_, fault) in core.watch.sensors.items() if not fault}
    return {
        each.name: float(each.values(state).min()) + each.stand_off
        if each.name in sees or not each.sensed
        else math.nan
        for each in core.barriers
    }
