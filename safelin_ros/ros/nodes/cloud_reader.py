"""Boils point clouds down to surveys, in a process of its own, so that no tick waits for one."""

import os
import sys
from functools import partial
from typing import Any

from safelin_ros.limits.points import Points
from safelin_ros.messages.scan import CLOUD_TYPE, Source, read_cloud, sources, write_survey
from safelin_ros.messages.state import Odometries
from safelin_ros.ros import qos, wiring
from safelin_ros.ros.base import ERROR, OK, Health, ScenarioNode
from safelin_ros.ros.mounts import Mounts
from safelin_ros.ros.process import run_node


class CloudReader(ScenarioNode):
    SECTIONS = ("plant", "barriers", "ros")

    def __init__(self) -> None:
        super().__init__("cloud_reader")
        barriers = {each.name: each for each in self.scenario.barriers() if isinstance(each, Points)}
        self._mounts, self._count = Mounts(self), 0
        self._states = self.inbox(Odometries.type, self.topics.state, qos.NEWEST)
        self._sources = sources(barriers.values())
        for source in self._sources:
            outlets = []
            for barrier in map(barriers.__getitem__, source.names):
                barrier.rehearse()
                surveys = Source.surveys(barrier)
                outlets.append((barrier, *self.outlet(surveys.type, surveys.topic)))
            self.listen(CLOUD_TYPE, source.topic, qos.NEWEST, partial(self._on_cloud, outlets))
        os.nice(5)

    def health(self) -> Health:
        faults = wiring.faults(self, [("scan", each.topic, each.type) for each in self._sources], None)
        return Health(ERROR if faults else OK, "; ".join(faults) or "reading clouds", {"clouds": self._count})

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
