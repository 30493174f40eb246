"""Records the stack's topics as a rosbag2 MCAP bag."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from safelin_ros.errors import InputError
from safelin_ros.messages.ball import Balls
from safelin_ros.messages.command import command_format
from safelin_ros.messages.numbers import Numbers
from safelin_ros.messages.scan import sources
from safelin_ros.messages.state import state_format
from safelin_ros.recording.contents import DIAGNOSTICS, STRING, ends_run
from safelin_ros.recording.folder import BAG, clear_folder
from safelin_ros.recording.metadata import Channel
from safelin_ros.recording.outline import Outline
from safelin_ros.recording.writer import BagWriter
from safelin_ros.ros import qos
from safelin_ros.ros.base import ERROR, OK, Health, ScenarioNode
from safelin_ros.ros.process import orphaned, run_node, tell_parent
from safelin_ros.ros.waiting import Inbox
from safelin_ros.ros.wiring import UNNAMED

TAKE_PERIOD, FLUSH_PERIOD = 0.05, 1.0  # [s]
ORPHANED = "the launcher was killed before the run had ended"
DEPTH = 4000  # messages; enough to sit out a slow disk
JUDGED = QoSProfile(depth=DEPTH)  # the verdict rests on these topics
FROM_THE_START = QoSProfile(depth=DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
WATCHED = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)  # never asks a robot to resend


class RecorderNode(ScenarioNode):
    """No message wakes it or is decoded: it empties its queues now and then, which costs a few us each."""

    OPTIONS = {**ScenarioNode.OPTIONS, "out": ("", "The folder to record into. An earlier run is set aside.")}

    def __init__(self) -> None:
        super().__init__("recorder")
        if not self.options["out"]:
            raise InputError("recorder needs a folder: add --ros-args -p out:=DIR")
        out = Path(self.options["out"]).expanduser()
        if moved := clear_folder(out):
            self.get_logger().info(moved)
        self._writer = BagWriter(out / BAG, Outline.of(self.scenario))
        self._count, self._failure = 0, ""
        # A ball can be hundreds of kilobytes, and each holds all that the earlier ones did.
        self._balls = self._queue(Balls.type, "ball", qos.LATCHED)
        split = not self.scenario.hardware and not self._beside("plant_simulator")
        self._distant = self._queue(DIAGNOSTICS, "/diagnostics", WATCHED) if split else None
        self._queues = [self._queue(*each) for each in self._recorded()]
        self._hears_plant = False
        self._take()
        self.every(TAKE_PERIOD, self._take)
        self.every(FLUSH_PERIOD, self._flush)
        os.nice(5)

    def health(self) -> Health:
        if self._failure:
            return Health(ERROR, f"recording has ended early: {self._failure}")
        return Health(OK, f"recording into {self._writer.bag}", {"messages": self._count})

    def close(self) -> None:
        self._record([*self._queues, self._balls])
        self._save(lambda: self._writer.close(ORPHANED if orphaned() else None))

    def _recorded(self) -> Iterator[tuple[str, str, QoSProfile]]:
        plant, ros = self.plant, self.scenario.settings.ros
        yield STRING, "scenario", qos.LATCHED
        yield DIAGNOSTICS, "/diagnostics", JUDGED
        yield DIAGNOSTICS, "events", FROM_THE_START
        yield Numbers.type, "safety", self._quality("safety_filter")
        yield Numbers.type, "estimate", WATCHED
        yield Numbers.type, "transition", WATCHED
        yield command_format(plant, ros.nominal_command_type).type, ros.topics.nominal_command, WATCHED
        yield command_format(plant, ros.command_type).type, ros.topics.command, WATCHED
        if plant.mobile:
            yield Numbers.type, "scene", WATCHED
        # Large clouds would fill the disk.
        for source in sources(self.scenario.barriers(), surveyed=not self.lockstep):
            yield source.type, source.topic, WATCHED

    def _take(self) -> None:
        """The plant's own topics come last: a run starts once we are seen to subscribe to them."""
        if not self._hears_plant and not self._awaits_a_side():
            self._hears_plant = True
            if not self.scenario.hardware:
                quality = self._quality("plant_simulator", FROM_THE_START)
                self._queues.append(self._queue(Numbers.type, "truth", quality))
            self._queues.append(self._queue(state_format(self.plant).type, self.topics.state, WATCHED))
        self._record(self._queues)

    def _awaits_a_side(self) -> bool:
        """Discovery can take seconds, and a run that starts before we have found both ends is lost to us."""
        if self.lockstep:
            return not (self.count_publishers("safety") and self.count_publishers("truth"))
        if "plant_simulator" not in self.options["peers"] or self.count_publishers("safety"):
            return False
        publishers = self.get_publishers_info_by_topic(self.resolve_topic_name(self.topics.command))
        return all(each.node_name in ("safety_filter", "watchdog", UNNAMED) for each in publishers)

    def _quality(self, sender: str, local: QoSProfile = JUDGED) -> QoSProfile:
        """On a lossy link a reliable topic stalls for seconds at each loss, which would look like a cut."""
        if self.lockstep:  # which waits out each loss, and may be over soon after discovery
            return FROM_THE_START
        return local if self._beside(sender) else WATCHED

    def _beside(self, node: str) -> bool:
        return node in self.options["peers"] or not self.options["peers"]

    def _queue(self, kind: str, topic: str, quality: QoSProfile) -> tuple[Channel, Inbox]:
        channel = Channel(self.resolve_topic_name(topic), kind, latched=quality is qos.LATCHED)
        return channel, self.inbox(kind, topic, quality, raw=True)

    def _record(self, queues: list[tuple[Channel, Inbox]]) -> None:
        batch = [(arrival, channel, data) for channel, inbox in queues for arrival, data in _drain(inbox)]
        batch += self._last_word()
        self._count += len(batch)
        self._save(lambda: self._writer.write_all(sorted(batch, key=lambda each: each[0])))

    def _last_word(self) -> list[tuple[int, Channel, bytes]]:
        """The distant simulator's word that the run is complete, which ends the controller's side too."""
        if self._distant is not None:
            for arrival, data in _drain(self._distant[1]):
                if ends_run(data, self.get_namespace().rstrip("/")):
                    tell_parent(finished=True)
                    return [(arrival, self._distant[0], data)]
        return []

    def _flush(self) -> None:
        self._record([*self._queues, self._balls])
        self._save(self._writer.flush)

    def _save(self, step: Callable[[], None]) -> None:
        """A full disk ends the recording, and so spoils the verdict, but does not take the filter down."""
        if not self._failure:
            try:
                step()
            except (OSError, InputError) as error:
                self._failure = str(error)


def _drain(inbox: Inbox) -> Iterator[tuple[int, bytes]]:
    """Each waiting message, with when it arrived [ns]. One that overtook a lost one keeps its place."""
    arrival = 0
    for received, data in inbox.with_arrivals():
        arrival = max(arrival, received or time.time_ns())
        yield arrival, data


def main() -> int:
    return run_node(RecorderNode)


if __name__ == "__main__":
    sys.exit(main())
