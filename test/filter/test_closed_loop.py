"""Short runs of the whole loop. benchmarks/guarantee.py has the statistics."""

import numpy as np
import pytest

from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

PAYLOAD = "simulator.faults.changes=[{time: 3, parameters: {mass: 2.38}}]"
SQUARE = "policy={type: square, period: 2}"


def run(name, *overrides, seed=0, baseline=None, duration=6.0):
    return Loop(Scenario.load(name, overrides), seed, baseline=baseline).run(duration=duration, detail=False)


def kinds(record):
    return {event.kind for event in record.events}


def test_the_pendulum_settles_near_its_limit_which_the_baselines_cross():
    record = run("pendulum")
    assert not record.crossed and record.promised.all()
    assert record.states[-100:, 0].min() > 0.8 and record.states[:, 0].max() < 1.0
    assert all(run("pendulum", baseline=baseline).crossed for baseline in ("unfiltered", "unlearned", "mean"))


def test_the_robust_rule_keeps_a_third_of_the_papers_distance():
    def distance(*overrides):
        return run("pendulum", *overrides, duration=10.0).clearances["swing"][250:].mean()

    assert 0 < 3 * distance() <= distance("safety.rule=paper", "safety.paper_noise=barrier")


@pytest.mark.parametrize("samples", [2000, 0])
@pytest.mark.parametrize("policy", ["constant", "square", "random"])
@pytest.mark.parametrize("name", ["pendulum", "point_mass", "cart_pole_rail"])
def test_hostile_commands_cross_only_without_the_filter(name, policy, samples):
    overrides = (
        f"policy={{type: {policy}}}",
        "simulator.randomize=0.2",
        f"simulator.initial_samples={samples}",
    )
    assert not run(name, *overrides, seed=3, duration=4.0).crossed
    assert run(name, *overrides, seed=3, duration=4.0, baseline="unfiltered").crossed


@pytest.mark.parametrize(
    "trouble", ["simulator.gusts={velocity: 0.03}", "simulator.noise_freedom=4", PAYLOAD]
)
def test_broken_assumptions_neither_cross_nor_freeze_the_pendulum(trouble):
    for seed in range(3):
        assert 0 < run("pendulum", trouble, seed=seed).clearances["swing"][200:].min() < 0.6
    assert run("pendulum", trouble, baseline="mean").crossed


def test_a_payload_is_reported_and_ends_the_promise_for_a_while():
    record = run("pendulum", PAYLOAD)
    assert "change" in kinds(record) and not record.promised[150:170].all()


@pytest.mark.parametrize("size", [1.0, 30.0, 1e7])
def test_one_spike_neither_harms_the_model_nor_makes_the_filter_timid(size):
    spike = f"simulator.faults.spikes=[{{time: 3, size: {{velocity: {size}}}}}]"
    loops = [Loop(Scenario.load("pendulum", overrides)) for overrides in ([], [spike])]
    clean, spiked = (loop.run(duration=6.0) for loop in loops)
    assert not spiked.crossed and "change" not in kinds(spiked)
    assert np.abs(spiked.margins["swing"][200:] / clean.margins["swing"][200:] - 1).max() < 0.1
    np.testing.assert_allclose(*(loop.estimator.ball.current.weights for loop in loops), atol=0.005)


def test_a_stated_delay_is_allowed_for_though_messages_are_lost():
    faults = "simulator.faults={delay: 0.06, drop_rate: 0.05}"
    record = run("pendulum", faults, "plant.command_delay=0.06", SQUARE)
    assert 0 < record.closest["swing"] < 0.35 and "delay" not in kinds(record)


def test_far_outside_one_limit_it_steers_back_within_the_others():
    record = run("pendulum", "simulator.initial_state={angle: 25}", duration=14.0)
    assert record.closest["speed"] > 0 and record.clearances["swing"][-1] > 0


@pytest.mark.parametrize("policy", [SQUARE, "policy.target.angle=1.5"])
def test_an_unstated_delay_is_found_and_reported(policy):
    record = run("pendulum", "simulator.faults.delay=0.04", policy)
    assert not record.crossed
    assert [event.text for event in record.events if event.kind == "delay"] == [
        "commands act 40 ms late: allowing for that"
    ]


def test_sensor_noise_is_not_taken_for_a_shorter_delay():
    faults = "simulator.faults={delay: 0.04, sensor_noise: {angle: 0.002, velocity: 0.05}}"
    assert "delay" not in kinds(run("pendulum", faults, "plant.command_delay=0.04"))


def test_a_rate_limited_force_still_keeps_a_speed_limit():
    record = run("point_mass", "plant.command_rate_limits={ax: 5, ay: 5}", "policy={type: square, period: 5}")
    assert not record.crossed
    assert np.abs(np.diff(record.commands, axis=0)).max() <= 0.05 + 1e-12


def test_the_point_mass_comes_near_a_ring_of_360_circles_and_touches_none():
    angles = np.radians(np.arange(360))
    ring = np.stack([2 * np.cos(angles), 2 * np.sin(angles), np.full(360, 0.05)], axis=1).round(5).tolist()
    overrides = f"barriers.pillars.circles={ring}", "policy.target={x: 5, y: 1}"
    assert 0 < run("point_mass", *overrides).closest["pillars"] < 0.25
    assert run("point_mass", *overrides, baseline="unfiltered").crossed
