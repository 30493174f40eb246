"""The estimator's node: what it learns from, and where it saves."""

import numpy as np
import pytest
from sensor_msgs.msg import JointState

from safelin_ros.errors import InputError
from safelin_ros.learning.estimator import Transition
from safelin_ros.messages.ball import Balls
from safelin_ros.messages.numbers import Transitions
from safelin_ros.ros import qos
from safelin_ros.ros.saving import save_path
from safelin_ros.scenario import Scenario


def test_learns_each_transition_once_and_saves_beside_the_fitted_model(ros):
    scenario, model = Scenario.load("pendulum"), ros.model("pendulum")
    fitted = model.read_bytes()
    node = ros.start(
        "dynamics_estimator", "pendulum", "simulator=null", "learning.save_period=0.3", model=model
    )
    balls = ros.record(Balls.type, "ball", Balls(scenario.dynamics).read, qos.LATCHED)
    publisher = ros.publisher(JointState, "transition", qos.EVERY)
    ros.wait(lambda: balls and publisher.get_subscription_count())

    def send(sequence, stamp, velocity=0.0):
        message, transition = JointState(), Transition(np.zeros(2), np.zeros(1), np.array([0.0, velocity]))
        Transitions(scenario.plant).write(message, stamp, sequence, transition)
        publisher.publish(message)

    for sequence in (0, 1, 1, 0, 2):
        send(sequence, 10.0 + sequence)
    send(3, 13.0, np.nan)
    publisher.publish(JointState(name=["other"], position=[1.0]))
    send(0, 20.0)  # the filter has restarted
    send(1, 5.0)  # the clock has jumped back
    folder = ros.folder / "ros_home" / "safelin"
    saved = ros.wait(lambda: list(folder.glob("*.npz")))[0]
    ros.wait(lambda: scenario.ball(saved).samples >= 2005)
    assert ros.call("save_model").message == str(saved)
    assert scenario.ball(saved).samples == 2005

    send(2, 6.0)
    ros.wait(lambda: balls[-1].samples == 2006)
    node.terminate()
    assert ros.finish(node) == 0
    assert scenario.ball(saved).samples == 2006 and model.read_bytes() == fitted


def test_save_path_never_names_a_fitted_model_or_a_stranger(ros):
    model, notes = ros.model("pendulum"), ros.folder / "notes.txt"
    notes.write_text("mine")
    for path, in_use in [(model, str(model)), (model, ""), (notes, "")]:
        with pytest.raises(InputError, match="would be overwritten"):
            save_path(Scenario.load("pendulum", [f"learning.save_path={path}"]), in_use, "/")
    new = ros.folder / "learned.npz"
    assert save_path(Scenario.load("pendulum", [f"learning.save_path={new}"]), str(model), "/") == new
