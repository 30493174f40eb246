import json
import shutil
from dataclasses import fields

import numpy as np
import pytest
from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from safelin_ros.errors import InputError
from safelin_ros.recording.export import serialised
from safelin_ros.recording.metadata import Channel, note_problem
from safelin_ros.recording.rebuild import CUT_SHORT, read_recording
from safelin_ros.recording.timeline import Timeline
from safelin_ros.recording.types import message_types
from safelin_ros.recording.writer import BagWriter
from safelin_ros.reports.verdict import judge


def messages(bag):
    with Reader(bag) as reader:
        return [(each.topic, each.msgtype, time, data) for each, time, data in reader.messages()]


def robot_bag(path, source, storage=StoragePlugin.MCAP, without=(), namespaces=("",), edit=None):
    """The same run from another writer, as on a robot: no truth, and none of our notes."""
    connections = {}
    with Writer(path, version=8, storage_plugin=storage) as writer:
        for topic, kind, time, data in messages(source):
            if topic == "/scenario" and edit:
                message = message_types().deserialize_cdr(data, kind)
                message.data = json.dumps(edit(json.loads(message.data)))
                data = serialised(message)
            if topic in ("/truth", *without):
                continue
            for name in {topic if topic == "/diagnostics" else each + topic for each in namespaces}:
                if name not in connections:
                    connections[name] = writer.add_connection(name, kind, typestore=message_types())
                writer.write(connections[name], time, data)
    return path


def test_a_record_comes_back_from_its_bag(recorded):
    record, problem = read_recording(recorded.bag)
    assert problem is None and record.outline == recorded.record.outline
    for field in fields(record):
        found, expected = getattr(record, field.name), getattr(recorded.record, field.name)
        if field.name.endswith("times"):
            np.testing.assert_allclose(found, expected, atol=1e-8)
        elif field.name == "scenes":
            np.testing.assert_allclose([each[0] for each in found], [each[0] for each in expected], atol=1e-8)
            np.testing.assert_equal([each[1] for each in found], [each[1] for each in expected])
        else:
            np.testing.assert_equal(found, expected)
    assert "stopped" in [event.kind for event in record.events]


@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_a_robots_bag_is_judged_on_the_measured_state(tmp_path, recorded, storage):
    record, problem = read_recording(robot_bag(tmp_path / "robot", recorded.bag, storage))
    assert problem is None and not record.true_states
    assert record.closest == recorded.record.closest and judge(record).grade == 0
    assert record.outline.state_limits == recorded.record.outline.state_limits


def test_code_that_a_bag_names_is_never_imported(tmp_path, recorded, monkeypatch):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    def edit(document):
        for section in (document["plant"], document["barriers"]["pillars"], document["policy"]):
            section["type"] = "planted:Thing"
        return document

    record = read_recording(robot_bag(tmp_path / "robot", recorded.bag, edit=edit)).record
    assert len(record.times) == 100 and not list(tmp_path.glob("*.ran"))


def test_several_filters_need_a_namespace(tmp_path, recorded):
    bag = robot_bag(tmp_path / "robot", recorded.bag, namespaces=("/left", "/right"))
    with pytest.raises(InputError, match=r"--namespace \(/left, /right\)"):
        read_recording(bag)
    record = read_recording(bag, namespace="left").record
    assert len(record.times) == 100 and not record.events  # those are the root namespace's


@pytest.mark.parametrize(("topic", "fix"), [("/safety", "record safety"), ("/scenario", "--scenario")])
def test_a_missing_topic_is_named_with_the_fix(tmp_path, recorded, topic, fix):
    with pytest.raises(InputError, match=fix):
        read_recording(robot_bag(tmp_path / "robot", recorded.bag, without=[topic]))


def test_a_file_torn_anywhere_gives_its_whole_chunks_and_proves_nothing(tmp_path, recorded):
    writer = BagWriter(tmp_path / "bag", recorded.record.outline)
    for index, (topic, kind, time, data) in enumerate(messages(recorded.bag)):
        writer.write(Channel(topic, kind), time, data)
        if index % 100 == 99:
            writer.flush()
    writer.close()
    file, counts = writer.bag / "bag_0.mcap", []
    whole = file.read_bytes()
    for size in np.linspace(0, len(whole) - 1, 12).astype(int):
        file.write_bytes(whole[:size])
        record, problem = read_recording(writer.bag)
        assert problem == CUT_SHORT
        np.testing.assert_equal(record.states, recorded.record.states[: len(record.states)])
        counts.append(len(record.states))
    assert counts == sorted(counts) and counts[-1] == 100 and len(set(counts)) > 3


def test_the_measured_state_stands_in_where_the_start_of_the_truth_was_missed(tmp_path, recorded):
    writer = BagWriter(tmp_path / "bag", recorded.record.outline)
    for topic, kind, time, data in messages(recorded.bag):
        if topic != "/truth" or time > 0.3e9:
            writer.write(Channel(topic, kind), time, data)
    writer.close()
    np.testing.assert_equal(read_recording(writer.bag).record.states, recorded.record.states)


def test_a_problem_stays_with_the_bag(tmp_path, recorded):
    bag = shutil.copytree(recorded.bag, tmp_path / "bag")
    note_problem(bag, "a node died")
    assert read_recording(bag).problem == "a node died"


def test_a_newer_format_is_refused(tmp_path, recorded):
    file = shutil.copytree(recorded.bag, tmp_path / "bag") / "metadata.yaml"
    file.write_text(file.read_text().replace('"format":1', '"format":2'))
    with pytest.raises(InputError, match="upgrade safelin_ros"):
        read_recording(file.parent)


@pytest.mark.parametrize("jump", [-500.0, 1e6])
def test_time_carries_on_across_a_jump_of_the_clock(jump):
    arrivals = 0.1 * np.arange(10)
    stamps = 1000 + arrivals + jump * (np.arange(10) >= 5)
    timeline = Timeline(arrivals, stamps, 0.1)
    for lag in (-0.15, 0.0, 0.15):
        np.testing.assert_allclose(timeline.place(arrivals + lag, stamps), arrivals, atol=1e-6)
