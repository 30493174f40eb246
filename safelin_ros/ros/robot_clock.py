"""The clock of the robot's stamps, beside the node's own."""

from collections import deque

from rclpy.node import Node

AHEAD, BEHIND = 0.05, 0.1  # [s] within which the two are taken to agree; a state is always a little old
MEMORY = 20  # states


class RobotClock:
    """A drive judges a stamped command's age by its own clock, so that is the one to stamp it with."""

    def __init__(self, node: Node) -> None:
        self._clock, self.simulated = node.get_clock(), bool(node.get_parameter("use_sim_time").value)
        self._leads: deque[float] = deque(maxlen=MEMORY)
        self.skew = 0.0  # by which the robot's is ahead [s]

    def own(self) -> float:
        return 1e-9 * self._clock.now().nanoseconds

    def now(self) -> float:
        return self.own() + self.skew

    def follow(self, stamp: float) -> None:
        """Take a state's stamp. The least delayed of the last few tells the time."""
        if not self.simulated:
            self._leads.append(stamp - self.own())
            lead = max(self._leads)
            self.skew = 0.0 if -BEHIND < lead < AHEAD else lead

    def age(self, stamp: float) -> float:
        """Of a controller's message, on whichever clock fits it better [s]. Negative if it is ahead."""
        own = self.own()
        return min(own - stamp, own + self.skew - stamp, key=abs)
