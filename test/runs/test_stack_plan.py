import pytest

from safelin_ros.cli import up
from safelin_ros.cli.main import main
from safelin_ros.errors import InputError
from safelin_ros.runs.stack import Stack

CONTROLLER = {"safety_filter", "dynamics_estimator", "watchdog"}


def test_simulation_stays_on_localhost_and_makes_its_model(tmp_path):
    stack = Stack.plan("pendulum")
    assert set(stack.nodes) == {*CONTROLLER, "plant_simulator", "policy"}
    assert stack.environment()["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert stack.environment()["ROS_STATIC_PEERS"] is None
    scenario = stack.load()
    assert scenario.ball(stack.with_model(scenario, tmp_path).model).samples == 2000


def test_stack_without_its_simulator_is_a_robot(tmp_path):
    stack = Stack.plan("pendulum", without=["simulator", "policy"])
    assert set(stack.nodes) == CONTROLLER and not stack.environment()
    assert stack.load().hardware and stack.with_model(stack.load(), tmp_path).model is None
    with pytest.raises(InputError, match="stop_command is required"):
        Stack.plan("pendulum", ["plant.stop_command=null"], ["simulator"]).load()


def test_split_stack_needs_a_domain_and_its_controller_never_sees_the_truth(monkeypatch, tmp_path):
    monkeypatch.delenv("ROS_DOMAIN_ID", raising=False)
    with pytest.raises(InputError, match="ROS_DOMAIN_ID"):
        Stack.plan("pendulum", side="plant")
    monkeypatch.setenv("ROS_DOMAIN_ID", "7")
    assert Stack.plan("pendulum", side="plant").nodes == ("plant_simulator",)
    controller = Stack.plan("pendulum", side="controller")
    assert set(controller.nodes) == {*CONTROLLER, "policy"} and not controller.environment()
    assert controller.with_model(controller.load(), tmp_path).model is None


@pytest.mark.parametrize("override", ["safety.monitor_only=true", "simulator.lockstep=true"])
def test_no_watchdog_where_the_filter_may_be_silent(override):
    assert "watchdog" not in Stack.plan("pendulum", [override]).nodes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--without", "simulater"], "did you mean 'simulator'"),
        (["--model", "missing.npz"], "cannot read"),
        (["--namespace", "9 lives"], "namespace"),
        (["--set", "ros.topics.state=my state"], "ros.topics.state"),
    ],
)
def test_up_refuses_bad_input_before_it_starts_anything(arguments, message, capsys, monkeypatch):
    monkeypatch.setattr(up, "find_spec", lambda name: True)
    monkeypatch.setattr(up, "Processes", None)
    assert main(["up", "pendulum", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_up_says_what_to_install_without_ros(capsys, monkeypatch):
    monkeypatch.setattr(up, "find_spec", lambda name: None)
    assert main(["up", "pendulum"]) == 2
    assert "[ros]" in capsys.readouterr().err
