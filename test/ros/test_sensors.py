"""Several range sensors on real DDS, and physics that is not ours."""

import json
from importlib.util import find_spec

import pytest

from safelin_ros.recording.rebuild import read_recording

ALL_KINDS = (
    "barriers.camera={type: points, topic: cloud, robot_radius: 0.22, sensor_pose: [0.1, 0, 0.5, 0, 0.3, 0]}",
    "barriers.sonar={type: range, topic: sonar, robot_radius: 0.22, sensor_pose: [-0.2, 0, 3.14]}",
    "simulator.world.circles=[]",
    "simulator.world.stumps=[[1.2, 0, 0.15, 0.15]]",
)


def test_a_cloud_that_is_read_apart_stops_the_robot_and_its_recording_replays(ros):
    overrides, out = [f"--set={each}" for each in (*ALL_KINDS, *ros.TIMEOUTS)], ros.folder / "run"
    ros.finish(ros.up("diff_drive", *overrides, "--duration", "7", "--out", out))
    record = read_recording(out / "bag").record
    assert 0 < record.closest["camera"] < 0.3
    assert {"body", "seen", "path", "binding"} <= {
        each.role for _, shapes in record.scenes for each in shapes
    }
    assert "From above" in (out / "report.html").read_text()
    replay = ros.run("-m", "safelin_ros", "replay", "diff_drive", out, *overrides, "--json")
    ros.finish(replay)
    assert "camera" in json.dumps(json.loads(replay.output.read_text()))


@pytest.mark.skipif(find_spec("mujoco") is None, reason="needs MuJoCo")
def test_a_base_in_mujoco_takes_the_door_and_stops_at_the_wall_beyond(ros):
    out = ros.folder / "run"
    assert (
        ros.finish(ros.up("mujoco_base", "--set=simulator.lockstep=true", "--duration", "13", "--out", out))
        == 0
    )
    record = read_recording(out / "bag").record
    assert record.times[(record.states[:, 0] > 5).argmax()] < 6.5
    assert 0 < record.closest["front"] < 0.15
