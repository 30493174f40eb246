"""Boils point clouds down to surveys, in a process of its own, so that no tick waits for one."""

import sys
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from safelin_ros.limits.points import Points
from safelin_ros.messages.scan import CLOUD_TYPE, Source, read_cloud, sources, write_survey
from safelin_ros.messages.state import Odometries
from safelin_ros.ros import qos, wiring
from safelin_ros.ros.base import ERROR, OK, Health, ScenarioNode
from safelin_ros.ros.mounts import Mounts
from safelin_ros.ros.process import run_node

LOOK_PERIOD = 0.2  # [s]


class CloudReader(ScenarioNode):
    SECTIONS = ("plant", "barriers", "ros")

    def __init__(self) -> None:
        super().__init__("cloud_reader")
        barriers = {each.name: each for each in self.scenario.barriers() if isinstance(each, Points)}
        self._mounts, self._count = Mounts(self), 0
        self._states = self.inbox(Odometries.type, self.topics.state, qos.NEWEST)
        self._sources, self._heard = sources(barriers.values()), set[tuple[str, bool]]()
        self._outlets: dict[str, list[tuple[Points, Any, Any]]] = {each.topic: [] for each in self._sources}
        for barrier in barriers.values():
            barrier.rehearse()
            surveys = Source.surveys(barrier)
            self._outlets[str(barrier.topic)].append((barrier, *self.outlet(surveys.type, surveys.topic)))
        self.every(LOOK_PERIOD, self._subscribe)

    def health(self) -> Health:
        faults = wiring.faults(self, [("scan", each.topic, each.type) for each in self._sources], None)
        return Health(ERROR if faults else OK, "; ".join(faults) or "reading clouds", {"clouds": self._count})

    def _subscribe(self) -> None:
        """As reliably as each sensor publishes. Unless fragments are resent, most large clouds are lost."""
        for topic, outlets in self._outlets.items():
            for each in self.get_publishers_info_by_topic(self.resolve_topic_name(topic)):
                reliable = each.qos_profile.reliability == ReliabilityPolicy.RELIABLE
                if each.topic_type == CLOUD_TYPE and (topic, reliable) not in self._heard:
                    self._heard.add((topic, reliable))
                    quality = QoSProfile(depth=1) if reliable else qos.NEWEST
                    self.listen(CLOUD_TYPE, topic, quality, partial(self._on_cloud, outlets))

    def _on_cloud(self, outlets: list[tuple[Points, Any, Any]], message: Any) -> None:
        for odometry in self._states:
            self._mounts.base = odometry.child_frame_id or self._mounts.base
        cloud, mount, self._count = read_cloud(message), self._mounts.of(message), self._count + 1
        for barrier, publisher, survey in outlets:
            write_survey(survey, barrier.survey(cloud, mount))
            publisher.publish(survey)


def main() -> int:
    return run_node(CloudReader)


if __name__ == "__main__":
    sys.exit(main())
