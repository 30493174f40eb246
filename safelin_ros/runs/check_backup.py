"""Trying the filter on its own model, for limits that commands cannot simply push away from."""

from itertools import islice, product

import numpy as np

from safelin_ros.filter.backups import backup_of
from safelin_ros.filter.balancing import Balancing, resting
from safelin_ros.filter.room import Room
from safelin_ros.filter.suitability import out_of_reach
from safelin_ros.learning.ball import Ball
from safelin_ros.scenario import Scenario

TRIAL, MOST_STEPS, MOST_CORNERS = 4.0, 400, 4  # [s] for each corner of the command limits


def backup_findings(scenario: Scenario, ball: Ball) -> tuple[dict[str, float], dict[str, str]]:
    """By barrier: the distance that is kept from it at rest, and any problem."""
    room, condition = scenario.room, scenario.condition(ball)
    certificate = scenario.certificate(condition)
    assert room and isinstance(certificate, Balancing)
    point = certificate.backup.rest
    situation, command = resting(condition, point), point[len(scenario.plant.states) :]
    slack = certificate.slack(situation, command[None])[0]
    distances = certificate.margins(situation, command)
    whose = "the plant's `backup`" if scenario.plant.has_backup else "the derived backup"
    if slack[-1] < 0:
        problem = f"{whose} does not bring the model to rest inside the limits, so no command will pass"
        return distances, dict.fromkeys(distances, problem)
    owners = np.repeat([each.name for each in room.barriers], [each.count for each in room.barriers])
    problems = {
        name: f"even at rest, {whose} needs {distances[name]:.3g} of room for noise and doubt, "
        "so no command will pass. Fit a model on more data, widen the limits, or raise safety.risk"
        for name in owners[slack[:-1] < 0].tolist()
    }
    crossed = [] if problems else _crossed(scenario, ball, room)
    return distances, problems | dict.fromkeys(crossed, f"{whose} let a full command cross it in a trial")


def unheld_limits(scenario: Scenario, ball: Ball) -> dict[str, str]:
    """For a plant that is left with the one-step condition: the barriers that nothing can hold, and why."""
    barriers = scenario.barriers()
    if scenario.plant.velocity_commanded or any(each.sensed for each in barriers):
        return {}
    room = Room(scenario.dynamics, barriers)
    if not (cause := out_of_reach(room)):
        return {}
    fault = backup_of(room).fault or "`rule: paper` uses none. Remove that"
    problem = f"neither certificate can hold it. One step cannot, as {cause}. Nor can a backup, as {fault}"
    return dict.fromkeys(_crossed(scenario, ball, room), problem)


def _crossed(scenario: Scenario, ball: Ball, room: Room) -> list[str]:
    """The barriers that the learned mean crosses behind the filter, under full commands from the middle."""
    plant, core, crossed = scenario.plant, scenario.core(ball, timeouts=False), set[str]()
    model, tracker, now = core.tracker.model, core.tracker, 0.0
    for corner in islice(product(*zip(plant.command_low, plant.command_high, strict=True)), MOST_CORNERS):
        core.reset()
        state, holding = np.split(room.home, [len(plant.states)])
        tracker.log.add(tracker.time - TRIAL, holding.tolist())
        for _ in range(min(round(TRIAL / plant.dt), MOST_STEPS)):
            now += plant.dt
            core.read(now, now, state, follows=False)
            core.on_nominal(now, corner)
            core.decide(now)
            acting = tracker.log.sent.at(np.array(tracker.time + (0.5 - model.stated_delay) * plant.dt))
            state = model.dynamics.step(model.weights, state, acting)
            if outside := [each.name for each in room.barriers if not each.values(state).min() >= 0]:
                crossed.update(outside)
                break
    return sorted(crossed)
