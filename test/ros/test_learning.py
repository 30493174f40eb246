import os
import signal

import numpy as np
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from safelin_ros.messages.numbers import Truths
from safelin_ros.policies import PoLsbe
from safelin_ros.ros import qos
from safelin_ros.scenario import Scenario

NODES = ("plant_simulator", "safety_filter", "dynamics_estimator", "policy")


def learn(ros, name, episodes, *overrides, lockstep=True):
    """Starts the stack. Returns the policy's process, and growing lists of costs and true clearances."""
    scenario = Scenario.load(name, overrides)
    truths = Truths(scenario.plant, scenario.settings.barriers)
    costs = ros.record(Float64, "episode_cost", lambda message: message.data, qos.ALL_LATCHED)
    clearances = ros.record(
        Truths.type,
        "truth",
        lambda message: min(truths.read(message)[-1].values()),
        qos.for_lockstep(qos.EVERY),
    )
    details = {"nodes": NODES, "lockstep": lockstep, "episodes": episodes}
    policy = ros.start("policy", name, *overrides, **details)
    ros.wait(lambda: ros.node.count_publishers("episode_cost"))  # or a short run is over before it is heard
    ros.start(NODES[0], name, *overrides, **details)
    ros.wait(lambda: ros.node.count_publishers("truth"))
    for node in NODES[1:-1]:
        ros.start(node, name, *overrides, **details)
    return policy, costs, clearances


def test_the_swing_up_is_learned_over_episodes_that_the_reset_service_starts(ros):
    drawn = ros.record(
        "std_msgs/msg/Float64MultiArray", "drawn_model", lambda m: tuple(m.data), qos.ALL_LATCHED
    )
    policy, costs, clearances = learn(ros, "swing_up", 3, "safety.rule=paper")
    ros.wait(lambda: len(costs) == 3 and clearances, 90)
    assert 4 < costs[2] < 0.7 * costs[0]  # a pendulum left upright would cost nearly nothing
    assert len(set(drawn)) >= 2
    assert min(clearances) > 0
    assert ros.finish(policy) == 0


def test_routes_are_charged_by_the_loss_topic_and_saved_beside_the_model(ros, tmp_path):
    crowd = "simulator.congestion={period: 1, zones: [{circle: [0, 0, 50], levels: [0, 0.2]}]}"
    one_route = "policy.stages=[[[1, 1]], [[2, 0]]]"
    saving = f"learning.save_path={tmp_path / 'learned.npz'}"
    policy, costs, clearances = learn(
        ros, "changing_routes", 2, crowd, one_route, saving, "policy.time_loss=0.1"
    )
    ros.wait(lambda: len(costs) == 2 and clearances, 90)
    assert 2.5 < costs[1] / costs[0] < 3.5
    assert min(clearances) > 0
    assert ros.finish(policy) == 0
    assert PoLsbe.load(tmp_path / "learned.routes.npz").episodes_finished == 2


def test_in_real_time_the_filter_ticks_on_while_the_planner_hangs(ros):
    ticks = ros.ticks(Scenario.load("windy_field"))
    policy, costs, clearances = learn(ros, "windy_field", 1000, "policy.episode_duration=0.5", lockstep=False)
    ros.wait(lambda: len(costs) >= 2, 90)
    os.kill(policy.pid, signal.SIGSTOP)
    ros.wait(lambda: any(np.isnan(tick.nominal).all() and tick.status == "corrected" for tick in ticks[-3:]))
    assert len(ros.more(ticks, 5)) == 5
    os.kill(policy.pid, signal.SIGCONT)
    assert np.isfinite(ros.more(costs, 2)).all()
    assert min(clearances) > 0


def test_without_a_reset_the_policy_waits_on_the_stop_command_and_a_refusal_ends_it(ros):
    robot = ros.robot("swing_up")
    nominals = ros.record("std_msgs/msg/Float64MultiArray", "nominal_command", lambda m: list(m.data))
    policy = ros.start("policy", "swing_up", "policy.episode_duration=0.2", episodes=2)
    ros.says("waiting for the service /safety_filter/reset")
    assert ros.more(nominals, 3) == [robot.plant.stop_command.tolist()] * 3
    assert np.any(nominals)
    ros.node.create_service(
        Trigger, "safety_filter/reset", lambda *_: Trigger.Response(success=False, message="jammed")
    )
    assert ros.finish(policy) == 2
    assert "jammed" in policy.errors.read_text()
