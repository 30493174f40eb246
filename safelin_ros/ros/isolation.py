"""Keeping a simulated stack from driving a robot that shares its domain."""

import time

from safelin_ros.errors import InputError
from safelin_ros.ros.base import ScenarioNode
from safelin_ros.ros.wiring import UNNAMED, endpoint_name

QUIET_TIME, LONGEST_WAIT = 0.7, 10.0  # [s] in which no stranger has turned up, and for that to happen


class Isolation:
    """It lets everything through unless the node was started together with a simulator."""

    def __init__(self, node: ScenarioNode) -> None:
        self._node, self._topic = node, node.resolve_topic_name(node.topics.state)
        self.applies = "plant_simulator" in node.options["peers"]
        self._verified = 0  # how many publishers of states there were, when all were the simulator

    def settle(self) -> None:
        """Wait until discovery has stopped finding other nodes. Raises InputError on finding a robot."""
        started = changed = time.monotonic()
        known: set[str] = set(self._node.options["peers"])
        while self.applies and (now := time.monotonic()) < min(changed + QUIET_TIME, started + LONGEST_WAIT):
            time.sleep(0.05)
            self.holds()
            if strangers := set(self._node.get_node_names()) - known:
                known, changed = known | strangers, now

    def holds(self) -> bool:
        """Whether the simulator alone publishes states; False while that is unknown. Ask for each state."""
        if not self.applies or 0 < self._verified == self._node.count_publishers(self._topic):
            return True
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        for each in publishers:
            if each.node_name not in ("plant_simulator", UNNAMED):
                raise InputError(
                    f"{endpoint_name(each)} publishes {self._topic}, and a simulated stack must not drive a "
                    "robot: use another ROS_DOMAIN_ID or namespace, or leave the simulator out"
                )
        self._verified = len(publishers) * all(each.node_name != UNNAMED for each in publishers)
        return bool(self._verified)
