import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.runs.learn import Training
from safelin_ros.scenario import Scenario


def training(*overrides, route=None):
    made = Training(Scenario.load("changing_routes", overrides))
    made.learner.fixed_route = route
    return made


def test_a_trip_costs_its_time_and_only_the_crowds_on_its_own_route():
    clear, crowded = training(route=(0, 0, 0)), training(route=(2, 2, 0))
    assert clear.episode().cost == pytest.approx(
        clear.learner.time_loss * clear.loop.simulator.time, abs=0.01
    )
    assert crowded.episode().cost > 0.8
    clear.episodes_run = crowded.episodes_run = 40
    assert crowded.episode().cost < 0.3 < clear.episode().cost


def test_a_waypoint_inside_an_obstacle_is_given_up_at_the_largest_loss():
    blocked = training("policy.stages=[[[3, -0.25]]]", "policy.leg_timeout=5")
    episode = blocked.episode()
    assert episode.cost == pytest.approx(1.0) and not episode.crossed


def test_losses_beyond_the_bound_are_cut_and_reported():
    costly = training("policy.time_loss=5")
    assert costly.episode().cost == 3.0
    assert "scale the losses" in costly.learner.warning()


def test_a_differential_drive_follows_its_route():
    limits = "command_limits: {linear: [-0.5, 1.5], angular: [-3, 3]}"
    robot = [f"plant={{type: diff_drive, dt: 0.1, {limits}}}", "simulator={initial_samples: 200}"]
    episode = training(*robot, "barriers.pillars.circles=[[3, 4, 0.3]]", route=(0, 2, 0)).episode()
    assert np.hypot(episode.last_state[0] - 6, episode.last_state[1]) < 0.35 and episode.cost < 1


def test_routes_saved_for_another_graph_are_refused(tmp_path):
    training().learner.save_beside(tmp_path / "model.npz")
    with pytest.raises(InputError, match="3 stages"):
        training("policy.stages=[[[1, 0], [1, 1], [1, 2]]]").learner.resume_beside(tmp_path / "model.npz")


def test_a_plant_that_does_not_travel_is_refused():
    with pytest.raises(InputError, match="mobile plant"):
        Scenario.load("swing_up", ["policy={type: routes, stages: [[[1, 0]]]}"]).policy()
