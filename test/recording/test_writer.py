import tracemalloc

import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability

from safelin_ros.errors import InputError
from safelin_ros.recording import writer as writer_module
from safelin_ros.recording.folder import clear_folder
from safelin_ros.recording.metadata import Channel
from safelin_ros.recording.writer import BagWriter

CHANNEL = Channel("/number", "std_msgs/msg/UInt32")


def number(value):
    return b"\0\1\0\0" + value.to_bytes(4, "little")


def read_by_rosbags(bag):
    with AnyReader([bag]) as reader:
        return [reader.deserialize(data, each.msgtype).data for each, _, data in reader.messages()]


def read_by_mcap(bag):
    found = []
    for path in sorted(bag.glob("*.mcap")):
        with path.open("rb") as file:
            found += [message.data for *_, message in make_reader(file, validate_crcs=True).iter_messages()]
    return [int.from_bytes(data[4:], "little") for data in found]


def test_a_simulated_run_opens_in_both_readers(recorded):
    with AnyReader([recorded.bag]) as reader:
        topics = reader.topics
        last = [
            reader.deserialize(data, each.msgtype)
            for each, _, data in reader.messages(topics["/state"].connections)
        ][-1]
        assert (
            topics["/scenario"].connections[0].ext.offered_qos_profiles[0].durability
            is QosDurability.TRANSIENT_LOCAL
        )
    assert last.pose.pose.position.x == recorded.record.states[-1, 0]
    assert {topics[name].msgcount for name in ("/state", "/command", "/safety", "/truth")} == {100}
    with (recorded.bag / "bag_0.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_header().profile == "ros2"
        assert len(list(reader.iter_messages())) == sum(each.msgcount for each in topics.values())


def test_the_bag_is_whole_after_every_flush_and_across_files(tmp_path, recorded, monkeypatch):
    monkeypatch.setattr(writer_module, "FLUSHES_PER_FILE", 3)
    writer = BagWriter(tmp_path / "bag", recorded.record.outline)
    assert read_by_rosbags(writer.bag) == []
    for value in range(5):
        writer.write(CHANNEL, 10 - value, number(value))  # the clock runs backward
        writer.flush()
        assert read_by_rosbags(writer.bag) == read_by_mcap(writer.bag) == list(range(value + 1))
    writer.close()
    assert read_by_rosbags(writer.bag) == read_by_mcap(writer.bag) == list(range(5))
    assert len(list(writer.bag.glob("*.mcap"))) == 2


def test_memory_does_not_grow_with_the_messages(tmp_path, recorded):
    writer, used = BagWriter(tmp_path / "bag", recorded.record.outline), []
    tracemalloc.start()
    for _ in range(4):
        writer.write_all((time, CHANNEL, number(time)) for time in range(2000))
        writer.flush()
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    writer.close()
    assert used[-1] - used[1] < 4 * 4000  # less than the payload alone


def test_an_earlier_run_is_set_aside_and_other_files_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert clear_folder(tmp_path) is None
    for run in ("1", "2"):
        (tmp_path / "bag").mkdir()
        (tmp_path / "bag" / "data").write_text(run)
        assert str(tmp_path / "earlier" / run) in clear_folder(tmp_path)
    assert [(tmp_path / "earlier" / run / "bag" / "data").read_text() for run in "12"] == ["1", "2"]
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", "earlier"}


def test_a_bag_that_is_being_written_is_left_alone(tmp_path, recorded):
    writer = BagWriter(tmp_path / "bag", recorded.record.outline)
    with pytest.raises(InputError, match="another run is recording"):
        clear_folder(tmp_path)
    with pytest.raises(InputError, match="exists"):
        BagWriter(tmp_path / "bag", recorded.record.outline)
    writer.close()
    assert clear_folder(tmp_path)
