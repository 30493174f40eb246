import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.resources import config_directory
from safelin_ros.scenario import Scenario

URDF = (config_directory() / "arm.urdf").read_text()
FINGER = """<link name="finger"/><joint name="finger" type="revolute">
<parent link="tool"/><child link="finger"/><mimic joint="elbow" multiplier="-2" offset="0.5"/>
<limit lower="-1.5" upper="2.5" velocity="2" effort="1"/></joint></robot>"""
LIMITS = {"joints": {"type": "joint_limits"}}


@pytest.fixture
def load(tmp_path):
    def load(text=URDF, barriers=LIMITS, **plant):
        (tmp_path / "robot.urdf").write_bytes(text if isinstance(text, bytes) else text.encode())
        usual = {"type": "joint_group", "dt": 0.01, "urdf": "robot.urdf", "joints": ["elbow", "turret"]}
        return Scenario({"plant": usual | plant, "barriers": barriers}, tmp_path / "robot.yaml")

    return load


def test_states_and_limits_follow_the_order_of_the_joints(load):
    scenario = load(URDF.replace('velocity="1.5" effort="30"', 'velocity="2.5" effort="30"'))
    assert scenario.plant.states == ("elbow", "turret", "elbow_velocity", "turret_velocity")
    assert scenario.plant.command_high.tolist() == [2.5, 1.5]
    values = scenario.barriers()[0].value(np.array([2.0, -1.0, 0, 0]))
    assert values == pytest.approx([4.4, 2.0, 0.4, 4.0])


def test_each_joint_follows_its_command_with_its_own_lag(load):
    plant = load(parameters={"response_time": {"elbow": 0.1, "turret": 0.02}}).plant
    state = np.zeros(4)
    for _ in range(10):
        state = plant.step(state, np.ones(2))
    assert state[2:] == pytest.approx(1 - np.exp([-1, -5]))
    assert state[:2] == pytest.approx(0.1 - np.array([0.1, 0.02]) * state[2:], abs=1e-3)


def test_each_joints_true_lag_is_learned_from_features_that_do_not_grow_with_the_group():
    overrides = ["simulator.parameters.response_time={turret: 0.02, shoulder: 0.09, elbow: 0.05}"]
    scenario = Scenario.load("arm", ["barriers={joints: {type: joint_limits}}", *overrides])
    weights = scenario.simulated_ball().current.weights
    states, commands = scenario.plant.sample(np.random.default_rng(0), 20)
    truth = scenario.simulator().plant.step(states, commands)
    assert weights.shape == (6, 3)
    assert scenario.dynamics.step(weights, states, commands) == pytest.approx(truth, abs=1e-4)


def test_given_limits_need_no_urdf(load):
    barriers = {"joints": {"type": "joint_limits", "limits": {"lift": [0, 0.5]}, "padding": 0.1}}
    scenario = load(barriers=barriers, urdf=None, joints=["lift"], command_limits={"lift": [-1, 1]})
    assert scenario.barriers()[0].value(np.array([0.15, 0])) == pytest.approx([0.05, 0.25])


def test_continuous_joint_wraps_and_has_a_limit_only_when_given_one(load):
    urdf = URDF.replace('"turret" type="revolute"', '"turret" type="continuous"')
    scenario = load(urdf)
    assert scenario.barriers()[0].count == 2
    step = scenario.plant.difference(np.array([0, -3.14, 0, 0]), np.array([0, 3.14, 0, 0]))
    assert step[1] == pytest.approx(2 * np.pi - 6.28)
    limited = load(urdf, {"joints": {"type": "joint_limits", "limits": {"turret": [-7, 7]}}})
    assert limited.barriers()[0].value(np.array([0, 6.5, 0, 0])).min() == pytest.approx(0.5)


def test_mimic_joint_narrows_the_limits_of_its_leader(load):
    plant = load(URDF.replace("</robot>", FINGER)).plant
    assert plant.travel["elbow"] == (-1.0, 1.0)
    assert plant.command_high[0] == 1.0


@pytest.mark.parametrize(
    "urdf",
    [
        URDF.encode("utf-8-sig"),
        URDF.encode("utf-16"),
        URDF.replace("\n", "\r\n"),
        URDF.replace("<robot ", '<!-- made by xacro --><robot xmlns:xacro="http://ros.org/wiki/xacro" '),
        URDF.replace("</robot>", '<ros2_control><joint name="elbow"/></ros2_control></robot>'),
        URDF.replace("</robot>", "<gazebo><parameters>$(find arm)/a.yaml</parameters></gazebo></robot>"),
    ],
    ids=["mark", "utf-16", "crlf", "expanded", "ros2_control", "gazebo"],
)
def test_urdf_as_tools_save_it_gives_the_same_limits(load, urdf):
    assert load(urdf).plant.travel == {"elbow": (-2.4, 2.4), "turret": (-3.0, 3.0)}


XACRO = URDF.replace("<robot ", '<robot xmlns:xacro="http://ros.org/wiki/xacro" ')


@pytest.mark.parametrize(
    ("urdf", "message"),
    [
        (XACRO.replace("</robot>", '<xacro:include filename="a"/></robot>'), "robot.urdf.*unexpanded xacro"),
        (URDF.replace('upper="2.4"', 'upper="${pi}"'), "unexpanded xacro"),
        (URDF[:200], "not valid XML"),
        ("<mujoco/>", "not a URDF"),
        (URDF.replace('upper="2.4"', 'upper="2,4"'), "'elbow'.*upper='2,4' is not a number"),
        (URDF.replace('upper="2.4"', 'upper="nan"'), "not a number"),
        (URDF.replace('lower="-2.4" upper="2.4"', ""), "no URDF gives joint 'elbow' a range"),
        (URDF.replace('velocity="1.5" effort="30"', 'velocity="0"'), "command_limits.elbow: is required"),
        (URDF.replace('name="shoulder"', 'name="elbow"'), "same name"),
    ],
    ids=lambda value: value[:25],
)
def test_unusable_urdf_is_refused_with_its_cause(load, urdf, message):
    with pytest.raises(InputError, match=message):
        load(urdf)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("plant.joints=[turret, sholder]", "unknown joint 'sholder': did you mean 'shoulder'"),
        ("plant.joints=[turret, flange]", "'flange' is fixed"),
        ("plant.joints=[turret, turret]", "list each joint once"),
        ("plant.joints=[]", "plant.joints: list 1 to"),
        ("plant.urdf=gone.urdf", "gone.urdf: No such file"),
        ("plant.urdf=robot_description", "is a topic"),
        ("plant.parameters.response_time={elbo: 0.1}", "did you mean 'elbow'"),
        ("barriers.joints.limits={elbo: [0, 1]}", "unknown joint 'elbo'"),
        ("barriers.joints.padding=2", "leaves 'shoulder' none"),
    ],
)
def test_mistake_in_the_scenario_is_named(override, message):
    with pytest.raises(InputError, match=message):
        Scenario.load("arm", [override])


def test_mimic_joint_cannot_be_commanded(load):
    with pytest.raises(InputError, match="'finger' mimics 'elbow'"):
        load(URDF.replace("</robot>", FINGER), joints=["finger"])


def test_broken_mimic_joint_matters_only_to_the_joint_that_it_follows(load):
    assert load(URDF.replace("</robot>", FINGER.replace('"elbow"', '"gone"'))).plant.travel["elbow"][1] == 2.4
    with pytest.raises(InputError, match="gives joint 'elbow' a range"):
        load(URDF.replace("</robot>", FINGER.replace('offset="0.5"', 'offset="50"')))
