import json
import os
import signal

import psutil
import yaml
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from safelin_ros.recording.rebuild import CUT_SHORT, read_recording


def recorded(bag, topic):
    """How many messages the bag's metadata promises."""
    if not (bag / "metadata.yaml").exists():
        return 0
    topics = yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    counts = {
        each["topic_metadata"]["name"]: each["message_count"] for each in topics["topics_with_message_count"]
    }
    return counts.get(topic, 0)


def test_what_was_recorded_before_a_kill_opens_in_both_readers_and_does_not_pass(ros, tmp_path):
    bag = tmp_path / "out" / "bag"
    stack = ros.up("point_mass", "--out", bag.parent, "--without=watchdog,estimator", "--json")
    before = ros.wait(lambda: (count := recorded(bag, "/safety")) > 50 and count, timeout=90)
    recorder = next(each for each in psutil.Process(stack.pid).children() if "recorder" in each.cmdline()[2])
    os.kill(recorder.pid, signal.SIGKILL)
    assert ros.finish(stack) == 3
    result = json.loads(stack.output.read_text())
    assert "recorder was killed" in result["reasons"][0] and result["judged_on"] == "true state"

    with AnyReader([bag]) as reader:
        ticks = reader.messages(reader.topics["/safety"].connections)
        names = [reader.deserialize(data, each.msgtype).name for each, _, data in ticks]
        assert {"/state", "/command", "/nominal_command", "/truth", "/scenario"} <= reader.topics.keys()
    with (bag / "bag_0.mcap").open("rb") as file:
        assert len(list(make_reader(file).iter_messages(["/safety"]))) == len(names) >= before
    assert "value/pillars" in names[-1]


def test_a_full_disk_ends_the_recording_and_not_the_node(ros, tmp_path):
    recorder = ros.start("recorder", "pendulum", out=tmp_path / "out")
    ros.says("recording into")
    psutil.Process(recorder.pid).rlimit(psutil.RLIMIT_FSIZE, (100, 100))
    ros.says("recording has ended early")
    assert recorder.poll() is None
    recorder.terminate()
    assert ros.finish(recorder) == 0 and read_recording(tmp_path / "out" / "bag").problem == CUT_SHORT


def test_the_controllers_side_ends_with_the_plants_and_both_pass(ros, tmp_path):
    shared = ["pendulum", "--set=simulator.lockstep=true", "--json"]
    controller = ros.up(*shared, "--side=controller", "--model", ros.model("pendulum"))
    ros.wait(lambda: any(each.name == "/controller_recorder" for each in ros.diagnostics), timeout=90)
    plant = ros.up(*shared, "--side=plant", "--duration=3")
    ros.wait(lambda: plant.poll() is not None and controller.poll() is not None, timeout=90)
    for side in (plant, controller):
        result = json.loads(side.output.read_text())
        assert (side.returncode, result["outages"], result["judged_on"]) == (0, [], "true state")


def test_a_recorder_that_starts_after_an_event_still_learns_of_it(ros):
    ros.publisher("geometry_msgs/msg/TwistStamped", "cmd_vel")
    rig, out = ros.rig("diff_drive"), ros.folder / "late"
    ros.event("bypasses")
    recorder = ros.start("recorder", "diff_drive", *rig.overrides, out=out)
    ros.wait(
        lambda: any(int(p.value) > 100 for s in ros.diagnostics for p in s.values if p.key == "messages")
    )
    recorder.terminate()
    assert ros.finish(recorder) == 0
    assert [event.kind for event in read_recording(out / "bag").record.events].count("bypassed") == 1
