import sys
from importlib.util import find_spec

import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.resources import config_directory
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

pytest.importorskip("mujoco")

needs_pinocchio = pytest.mark.skipif(not find_spec("pinocchio"), reason="needs the arm extra")
PENDULUM = (config_directory() / "mujoco_pendulum.xml").read_text()
MOTOR = '<motor name="torque" joint="pendulum"/>'
LOOSE_BALL = '<worldbody><body pos="3 0 0"><freejoint/><geom size="0.1"/></body>'
ONE_JOINT = (
    "plant={type: joint_group, dt: 0.02, joints: [pendulum], command_limits: {pendulum: [-1, 1]}}",
    "barriers={joints: {type: joint_limits, limits: {pendulum: [-1, 1]}}}",
)


@pytest.fixture
def simulator(tmp_path):
    def simulator(*overrides, mjcf=PENDULUM, seed=0):
        (tmp_path / "robot.xml").write_text(mjcf)
        overrides = (f"simulator.mjcf={tmp_path / 'robot.xml'}", *overrides)
        return Scenario.load("mujoco_pendulum", overrides).simulator(seed)

    return simulator


def pushed(simulator, command=5.0, steps=1):
    """The velocity after some steps."""
    for _ in range(steps):
        simulator.step(np.array([command]))
    return simulator.state[1]


@pytest.mark.parametrize("name", ["mujoco_pendulum", "mujoco_cart_pole"])
@pytest.mark.parametrize("policy", ["{type: constant}", "{type: square}", "{type: random, full_scale: true}"])
def test_plant_heavier_than_believed_keeps_its_limits_only_with_the_filter(name, policy):
    scenario = Scenario.load(name, [f"policy={policy}", "simulator.initial_samples=500"])
    assert 0 < min(Loop(scenario).run(duration=10, detail=False).closest.values()) < 0.3
    assert Loop(scenario, baseline="unfiltered").run(duration=10, detail=False).crossed


@needs_pinocchio
def test_seven_joint_arm_comes_close_to_its_limits_and_keeps_them_only_with_the_filter():
    scenario = Scenario.load("mujoco_arm")
    closest = Loop(scenario, 1).run(duration=20, detail=False).closest
    assert 0 < closest["table"] < 0.05 and 0 < closest["joints"] < 0.1
    assert max(Loop(scenario, 1, baseline="unfiltered").run(duration=10, detail=False).closest.values()) < 0


@needs_pinocchio
def test_shipped_arm_has_the_same_kinematics_in_its_urdf_and_its_mjcf():
    import mujoco

    scenario = Scenario.load("mujoco_arm", ["barriers.table.spheres={flange: [[0.1, 0.2, 0.3, 0]]}"])
    model, state = scenario.simulator().plant.model, np.linspace(-1, 2, 14)
    data = mujoco.MjData(model)
    data.qpos[:] = state[:7]
    mujoco.mj_kinematics(model, data)
    point = data.body("flange").xpos + data.body("flange").xmat.reshape(3, 3) @ [0.1, 0.2, 0.3]
    assert scenario.barriers()[1].shapes(state)[0].points[0] == pytest.approx(point)


def test_joints_are_matched_by_name_whatever_their_order():
    plant = "plant.joints=[elbow, turret]", "plant.command_rate_limits={}"
    scenario = Scenario.load("mujoco_arm", [*plant, "barriers={joints: {type: joint_limits}}"])
    simulator = scenario.simulator()
    for _ in range(100):
        simulator.step(np.array([0.5, -1.0]))
    assert simulator.state[2:] == pytest.approx([0.5, -1.0], abs=0.02)
    assert simulator.plant.data.joint("turret").qvel == pytest.approx(-1.0, abs=0.02)


def test_torque_acts_for_dt_in_the_joints_units_whatever_the_gear_and_timestep(simulator):
    other = PENDULUM.replace(MOTOR, '<motor joint="pendulum" gear="50"/>').replace("0.002", "0.003")
    expected = 0.02 * (5.0 - 0.15) / 0.44
    assert pushed(simulator()) == pytest.approx(expected, rel=0.02)
    assert pushed(simulator(mjcf=other)) == pytest.approx(expected, rel=0.02)
    assert abs(pushed(simulator(), command=0.1, steps=5)) < 0.01  # dry friction holds it


@pytest.mark.parametrize(
    "drive", ['velocity kv="5" gear="3"', 'intvelocity kp="200" kv="20" gear="2" actrange="-9 9"']
)
def test_velocity_drive_follows_its_command_from_where_the_joint_starts(simulator, drive):
    mjcf = PENDULUM.replace(MOTOR, f'<{drive} joint="pendulum"/>').replace('"rod"', '"rod" gravcomp="1"')
    driven = simulator(*ONE_JOINT, "simulator.initial_state={pendulum: 0.5}", mjcf=mjcf)
    assert pushed(driven, 0.4, steps=50) == pytest.approx(0.4, abs=0.02)
    assert driven.state[0] == pytest.approx(0.9, abs=0.05)


def test_timed_change_and_randomize_scale_the_model(simulator):
    usual = pushed(simulator())
    changed = simulator("simulator.faults.changes=[{time: 0.1, parameters: {mass_scale: 2}}]")
    pushed(changed, 0.0, steps=5)
    assert pushed(changed) == pytest.approx(usual / 2, rel=0.01)
    drawn = [pushed(simulator("simulator.randomize=0.2", seed=seed)) for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]
    assert drawn == pytest.approx([usual] * 3, rel=0.3)


def test_rest_of_the_model_moves_on_through_a_change_and_goes_back_on_reset(simulator):
    change = "simulator.faults.changes=[{time: 0.5, parameters: {mass_scale: 2}}]"
    run = simulator(change, mjcf=PENDULUM.replace("<worldbody>", LOOSE_BALL))
    pushed(run, 0.0, steps=50)
    assert run.plant.data.qpos[2] == pytest.approx(-9.81 / 2, rel=0.01)
    run.reset()
    assert run.plant.data.qpos[2] == 0


def test_unstable_model_is_reported_and_leaves_no_log_file(simulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stiff = simulator(*ONE_JOINT, mjcf=PENDULUM.replace(MOTOR, '<velocity joint="pendulum" kv="1e6"/>'))
    with pytest.raises(InputError, match="went unstable"):
        pushed(stiff, 1.0, steps=10)
    assert [path.name for path in tmp_path.iterdir()] == ["robot.xml"]


@pytest.mark.parametrize(
    ("override", "mjcf", "message"),
    [
        ("simulator.mjcf=gone.xml", PENDULUM, "gone.xml"),
        ("simulator.mjcf=null", PENDULUM, "simulator.mjcf: is required"),
        ("simulator.type=plant", PENDULUM, "only with simulator.type: mujoco"),
        ("plant.joints=[pendulm]", PENDULUM, "'pendulm': did you mean 'pendulum'"),
        ("simulator.parameters={mass: 2}", PENDULUM, "unknown key 'mass'.*mass_scale"),
        ("simulator.faults.changes=[{time: 1, parameters: {mass: 2}}]", PENDULUM, "changes.parameters.mass"),
        ("simulator.randomize=0", PENDULUM[:300], "robot.xml.*XML"),
        ("simulator.randomize=0", PENDULUM.replace(MOTOR, ""), "'torque' needs an actuator"),
        ("simulator.randomize=0", PENDULUM.replace("<motor", "<position"), "must be a <motor>"),
    ],
    ids=lambda value: value[:25],
)
def test_mistake_is_named(simulator, override, mjcf, message):
    with pytest.raises(InputError, match=message):
        simulator(override, mjcf=mjcf)


def test_randomize_with_nothing_to_scale_is_refused(simulator):
    with pytest.raises(InputError, match=r"simulator\.parameters, which is empty"):
        simulator("simulator.parameters={}", "simulator.randomize=0.1")


def test_without_mujoco_the_extra_is_named_and_the_filter_still_loads(monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    monkeypatch.delitem(sys.modules, "safelin_ros.simulation.mujoco_plant", raising=False)
    scenario = Scenario.load("mujoco_pendulum")
    with pytest.raises(InputError, match=r"safelin_ros\[mujoco\]"):
        scenario.simulator()
