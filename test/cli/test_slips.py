"""Slips that would remove protection, lose a file, or pass a run that proves nothing."""

import io
import json
import shutil
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from rosbags import rosbag2

from safelin_ros import InputError, SafetyLayer
from safelin_ros.cli.main import main
from safelin_ros.messages.command import command_format
from safelin_ros.resources import config_directory
from safelin_ros.runs.batch import run_batch
from safelin_ros.scenario import Scenario

JOINTS = "barriers={joints: {type: joint_limits}}"
URDF = (config_directory() / "arm.urdf").read_text()


def run(capsys, *arguments):
    capsys.readouterr()
    code = main(list(map(str, arguments)))
    printed = capsys.readouterr()
    return code, printed.out + printed.err


@pytest.mark.parametrize(
    ("name", "override", "cause"),
    [
        (
            "arm",
            "barriers={j: {type: joint_limits, limits: {elbow: [-135, 135]}}}",
            "beyond the URDF's [-2.4, 2.4] rad",
        ),
        ("arm", "barriers={j: {type: joint_limits, limits: {elbow: [-1, 3]}}}", "beyond the URDF's"),
        ("pendulum", "barriers.swing.max=45", "looks like degrees: that is 0.785"),
        ("pendulum", "barriers.swing.min=", "'min' is blank"),
        ("pendulum", "barriers.swing={type: bounds, state: angle, max: 1, min: }", "'min' is blank"),
        ("pendulum", "expect={max_stops: }", "'max_stops' is blank"),
        ("pendulum", "safety.state_timeout=100", "for 100 ms write 0.1"),
        ("diff_drive", "safety.scan_timeout=500", "for 500 ms write 0.5"),
        ("diff_drive", "safety.command_timeout=500", "is in seconds"),
        ("diff_drive", "ros.watchdog_timeout=250", "is in seconds"),
        ("pendulum", "safety.risk_horizon=1e307", "risk_horizon"),
        ("pendulum", "safety.risk=1e-320", "risk"),
    ],
)
def test_a_slip_is_refused_and_named(capsys, name, override, cause):
    code, text = run(capsys, "check", name, "--set", override)
    assert code == 2 and cause in text


def test_check_prints_each_limit_as_it_was_understood(capsys):
    code, text = run(
        capsys, "check", "pendulum", "--set=barriers.swing.min=null", "--set=safety.state_timeout=5"
    )
    assert code in (0, 1)
    for line in (
        "angle at most 1 rad",
        "velocity from -4 to 4 rad/s",
        "torque from -15 to 15 Nm",
        "state 5 s",
    ):
        assert line in text


def arm(tmp_path, old, new):
    (tmp_path / "arm.urdf").write_text(URDF.replace(old, new))
    return Scenario.load("arm", [JOINTS, f"plant.urdf={tmp_path / 'arm.urdf'}"])


def test_a_urdfs_soft_limits_bind(tmp_path):
    soft = '<safety_controller soft_lower_limit="-2.0" soft_upper_limit="2.1" k_velocity="1"/>'
    scenario = arm(tmp_path, '<limit lower="-2.4"', soft + '<limit lower="-2.4"')
    assert "elbow from -2 to 2.1 rad" in scenario.barriers()[0].describe()
    assert scenario.plant.ranges["elbow"] == (-2.4, 2.4)  # so that its stored models still fit


def test_swapped_limits_in_a_urdf_are_named(tmp_path):
    with pytest.raises(InputError, match="'elbow' has its lower limit above its upper"):
        arm(tmp_path, 'lower="-2.4" upper="2.4"', 'lower="2.4" upper="-2.4"')


def test_a_state_with_no_velocities_says_so():
    scenario = Scenario.load("arm", [JOINTS])
    decision = scenario.core(scenario.ball()).on_state(0.0, 1.0, [0.0] * 3 + [np.nan] * 3)
    assert "its velocities are empty or NaN" in decision.reason


UNICYCLE = """
import numpy as np
from safelin_ros import Plant

class Own(Plant):
    states, commands, mobile, velocity_commanded = ("x", "y", "yaw"), {commands}, True, True

    def step(self, state, command):
        {first}, {second} = command[..., 0], command[..., 1]
        v, turn = {motion}
        yaw = state[..., 2]
        return state + self.dt * np.stack([v * np.cos(yaw), v * np.sin(yaw), turn], axis=-1)
"""


def own_plant(tmp_path, commands, motion):
    code = UNICYCLE.format(commands=commands, first=commands[0], second=commands[1], motion=motion)
    (tmp_path / "own.py").write_text(code)
    plant = {"type": "own:Own", "dt": 0.1, "command_limits": {name: [-1, 1] for name in commands}}
    barriers = {"wall": {"type": "bounds", "state": "x", "max": 1}}
    return Scenario({"plant": plant, "barriers": barriers}, tmp_path / "own.yaml").plant


@pytest.mark.parametrize(
    ("commands", "motion"),
    [(("v", "omega"), "v, omega"), (("w", "v"), "v, w"), (("v", "spin"), "v, 2 * spin")],
)
def test_the_command_that_turns_a_custom_robot_goes_on_angular_z(tmp_path, commands, motion):
    twist = SimpleNamespace(linear=SimpleNamespace(), angular=SimpleNamespace())
    values = np.array([0.5 if name == "v" else 0.2 for name in commands])
    command_format(own_plant(tmp_path, commands, motion)).write(twist, values)
    assert (vars(twist.linear), vars(twist.angular)) == ({"x": 0.5}, {"z": 0.2})


def test_wheel_speeds_are_not_sent_as_a_twist(tmp_path):
    with pytest.raises(InputError, match="no command only turns this robot"):
        command_format(own_plant(tmp_path, ("left", "right"), "left + right, right - left"))


def test_a_run_that_was_infeasible_throughout_proves_nothing(capsys):
    code, text = run(
        capsys,
        "sim",
        "pendulum",
        "--set=barriers.speed={type: bounds, state: velocity, min: -0.25, max: 0.25}",
    )
    assert code == 3 and "of ticks were infeasible" in text


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert main(["sim", "pendulum", "--duration=3", "--set=policy={type: square}", "--out", str(folder)]) == 0
    return folder


@pytest.mark.parametrize(
    "limit", ["barriers.swing.max=0.3", "barriers.new={type: bounds, state: angle, max: 0.3}"]
)
def test_a_report_under_another_scenario_judges_by_its_limits(capsys, recorded, tmp_path, limit):
    code, text = run(capsys, "report", recorded, "--scenario=pendulum", f"--set={limit}", "--out", tmp_path)
    assert code == 1 and "was crossed" in text


def test_a_bag_that_is_compressed_file_by_file_is_read(capsys, recorded, tmp_path):
    writer = rosbag2.Writer(tmp_path / "packed", version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
    writer.set_compression(rosbag2.CompressionMode.FILE, rosbag2.CompressionFormat.ZSTD)
    with rosbag2.Reader(recorded / "bag") as reader, writer:
        outlets = {
            each.id: writer.add_connection(
                each.topic, each.msgtype, msgdef=each.msgdef.data, rihs01=each.digest
            )
            for each in reader.connections
        }
        for connection, time, data in reader.messages():
            writer.write(outlets[connection.id], time, data)
    file = next((tmp_path / "packed").glob("*.zstd"))
    for path in (file.parent, file):
        assert run(capsys, "fit", "pendulum", path, "--out", tmp_path / "m.npz")[0] == 0
        assert run(capsys, "report", path, "--out", tmp_path / "report")[0] == 0
    (file.parent / "metadata.yaml").unlink()
    assert "run `zstd -d` on it" in run(capsys, "report", file.parent)[1]


def test_saving_replaces_only_a_model_of_the_same_kind_of_robot(capsys, recorded, tmp_path):
    (other := tmp_path / "v.yaml").write_text("mine")
    SafetyLayer.load("point_mass").save(model := tmp_path / "m.npz")
    before = model.read_bytes()
    with pytest.raises(InputError, match="exists and is not a model file"):
        SafetyLayer.load("pendulum").save(other)
    code, text = run(capsys, "fit", "pendulum", recorded, "--out", model)
    assert code == 2 and "the model of another robot" in text
    assert (other.read_text(), model.read_bytes()) == ("mine", before)
    SafetyLayer.load("point_mass", overrides=["plant.dt=0.05"]).save(model)
    assert model.read_bytes() != before


def test_a_model_that_declares_a_huge_array_is_damaged(capsys, tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (200_000,) * 2}
    )
    with zipfile.ZipFile(tmp_path / "m.npz", "w") as archive:
        archive.writestr("root.npy", header.getvalue())
    code, text = run(capsys, "check", "pendulum", "--model", tmp_path / "m.npz")
    assert code == 2 and "damaged" in text


def test_a_full_disk_is_named_and_is_no_crossed_limit(capsys, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    code, text = run(capsys, "sim", "pendulum", "--duration=1", "--out", tmp_path)
    assert code == 2 and "No space left" in text


POLICY = """
import numpy as np
from safelin_ros import Policy

class Push(Policy):
    def act(self, time, state):
        return np.array([{}])
"""


@pytest.mark.parametrize("beside", [True, False])
def test_workers_run_a_plugin_as_it_is_now(tmp_path, monkeypatch, beside):
    distributed = pytest.importorskip("distributed")
    (folder := tmp_path if beside else tmp_path / "elsewhere").mkdir(exist_ok=True)
    monkeypatch.syspath_prepend(folder)
    path, name, closest = shutil.copy(Scenario.load("pendulum").path, tmp_path), f"push_{beside}", []
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "protocol": "tcp://"}
    with distributed.LocalCluster(processes=False, dashboard_address="127.0.0.1:0", **options) as cluster:
        for torque in (1.0, 5.0):
            (folder / f"{name}.py").write_text(POLICY.format(torque))
            scenario = Scenario.load(path, [f"policy={json.dumps({'type': f'{name}:Push'})}"])
            closest.append(
                run_batch(scenario, [0], duration=0.3, scheduler=cluster.scheduler_address).runs[0].closest
            )
    assert closest[1]["speed"] < closest[0]["speed"] - 0.5
