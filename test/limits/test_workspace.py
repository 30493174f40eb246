import sys

import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.filter.tubes import Boxes
from safelin_ros.limits import Barrier
from safelin_ros.resources import config_directory
from safelin_ros.scenario import Scenario

pytest.importorskip("pinocchio")

URDF = (config_directory() / "arm.urdf").read_text()
TWO_JOINTS = ("plant.joints=[turret, shoulder]", "plant.command_rate_limits={}")


@pytest.fixture
def table(tmp_path):
    def table(*overrides, urdf=URDF):
        (tmp_path / "robot.urdf").write_text(urdf)
        overrides = (f"plant.urdf={tmp_path / 'robot.urdf'}", *overrides)
        return Scenario.load("arm", overrides).barriers()[1]

    return table


def tool(turret, shoulder, elbow, length=0.35):
    reach = 0.4 * np.sin(shoulder) + length * np.sin(shoulder + elbow)
    height = 0.15 + 0.4 * np.cos(shoulder) + length * np.cos(shoulder + elbow)
    return np.array([reach * np.cos(turret), reach * np.sin(turret), height])


def at(*positions):
    return np.array([*positions, *np.zeros(len(positions))])


def test_gaps_to_a_plane_and_an_obstacle_match_the_geometry(table):
    barrier = table(
        "barriers.table.spheres={tool: [[0, 0, 0.1, 0.04]]}",
        "barriers.table.planes=[[0, 3, 4, -1]]",
        "barriers.table.obstacles=[[0.3, 0.2, 0.1, 0.15]]",
        "plant.joints=[elbow, turret, shoulder]",
    )
    centre = tool(0.4, 0.9, -0.7, length=0.45)
    expected = [centre @ [0, 0.6, 0.8] + 0.2 - 0.04, np.linalg.norm(centre - [0.3, 0.2, 0.1]) - 0.19]
    assert barrier.value(at(-0.7, 0.4, 0.9)) == pytest.approx(expected)


def test_slopes_of_a_seven_joint_arm_match_finite_differences():
    scenario = Scenario.load("mujoco_arm")
    barrier, states = scenario.barriers()[1], scenario.plant.sample(np.random.default_rng(1), 5)[0]
    numeric = Barrier.gradient(barrier, states).swapaxes(1, 2)[:, :7]
    assert barrier.tangent(states, 0.2)[1] == pytest.approx(numeric, abs=1e-6)


def test_mimic_joint_moves_the_spheres_that_it_carries(table):
    mimic = '<mimic joint="shoulder" multiplier="-0.5" offset="0.2"/><limit lower="-2.4"'
    barrier = table(*TWO_JOINTS, urdf=URDF.replace('<limit lower="-2.4"', mimic))
    state = at(0.3, 1.0)
    assert barrier.value(state)[1] == pytest.approx(tool(0.3, 1.0, -0.3)[2] - 0.04)
    assert barrier.tangent(state, 0)[1] == pytest.approx(Barrier.gradient(barrier, state).T[:2], abs=1e-6)


def test_continuous_joint_turns_past_a_half_turn(table):
    urdf = URDF.replace('"elbow" type="revolute"', '"elbow" type="continuous"')
    assert table(urdf=urdf).value(at(0, 0.5, 8.0))[1] == pytest.approx(tool(0, 0.5, 8.0)[2] - 0.04)


def test_prismatic_joint_alone_lifts_the_arm(table):
    urdf = URDF.replace('"turret" type="revolute"', '"turret" type="prismatic"')
    held = "barriers.table.fixed_joints={shoulder: 0, elbow: 0}"
    barrier = table("plant.joints=[turret]", "plant.command_rate_limits={}", held, urdf=urdf)
    gaps, slopes = barrier.tangent(at(0.2), 0)
    assert gaps == pytest.approx([0.69, 1.06])
    assert slopes.tolist() == [[1, 1]]


def test_joint_outside_the_group_must_be_given_a_position_if_it_carries_a_sphere(table):
    with pytest.raises(InputError, match=r"joint 'elbow' moves link 'forearm' but is not in plant\.joints"):
        table(*TWO_JOINTS)
    held = table(*TWO_JOINTS, "barriers.table.fixed_joints={elbow: 0.8}")
    assert held.value(at(0, 0.5))[1] == pytest.approx(tool(0, 0.5, 0.8)[2] - 0.04)
    assert table(*TWO_JOINTS, "barriers.table.spheres={upper_arm: [[0, 0, 0.4, 0.1]]}").count == 1


def test_sphere_that_no_joint_can_lift_off_the_plane_is_left_out(table):
    barrier = table("barriers.table.spheres={base: 0.1, column: [[0.1, 0, 0, 0.1]], tool: 0.04}")
    assert barrier.value(at(0, 0, 0)) == pytest.approx([0.86])


def test_shapes_show_the_spheres_where_they_are_and_the_plane(table):
    shapes = table("barriers.table.planes=[[0, 0, 2, 0.2]]").shapes(at(0.4, 0.9, -0.7))
    assert [(shape.kind, shape.radius) for shape in shapes[:2]] == [("spheres", 0.06), ("spheres", 0.04)]
    assert shapes[1].points[0] == pytest.approx(tool(0.4, 0.9, -0.7))
    assert shapes[2].points[:, 2] == pytest.approx([0.1] * 4)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("spheres={tol: 0.1}", "barriers.table: in robot.urdf, unknown link 'tol': did you mean 'tool'"),
        ("spheres={base: 0.1}", "no joint moves any"),
        ("spheres={}", "at least one link"),
        ("spheres={tool: -1}", "spheres.tool"),
        ("planes=[]", "give `planes` or `obstacles`"),
        ("planes=[[0, 0, 0, 1]]", "must not all be zero"),
        ("fixed_joints={elbow: 0}", "'elbow' is commanded"),
        ("fixed_joints={wrist: 0}", "unknown joint 'wrist'"),
    ],
)
def test_mistake_is_named(table, override, message):
    with pytest.raises(InputError, match=message):
        table(f"barriers.table.{override}")


def test_urdf_that_pinocchio_refuses_is_bad_input(table):
    with pytest.raises(InputError, match=r"Pinocchio cannot read robot\.urdf"):
        table(urdf=URDF.replace('effort="30"', ""))


def test_without_pinocchio_the_extra_is_named_and_joint_limits_still_load(monkeypatch):
    monkeypatch.setitem(sys.modules, "pinocchio", None)
    with pytest.raises(InputError, match=r"safelin_ros\[arm\]"):
        Scenario.load("arm")
    assert Scenario.load("arm", ["barriers={joints: {type: joint_limits}}"]).barriers()[0].count == 6


def test_braking_path_that_dips_through_the_table_and_comes_up_again_is_outside_the_safe_set(table):
    barrier = table("barriers.table.spheres={tool: 0.04}")
    state, bounds = at(0, 1.4, -1.4), np.zeros((4, 1, 50, 3))
    bounds[:2, ..., 2] = np.linspace(0, 2 * np.pi, 50)  # the tool points up, and swings a whole turn
    assert barrier.value(state) > 0.5
    assert Boxes(state, bounds, np.zeros(3)).clearance(barrier, 1.0).item() < 0
