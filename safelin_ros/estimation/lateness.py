"""States that have begun to arrive late, although their stamps are true."""

import math


class Lateness:
    """The two clocks need not agree, nor run at one rate. So only a step in their difference counts."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        """Take the next state to be on time."""
        self._usual = self._stamp = -math.inf
        self.seconds = 0.0  # by which the newest state was late; zero while they are on time

    def update(self, arrival: float, stamp: float, least: float) -> None:
        """A step of `least` seconds makes them late, until half of it is made up."""
        if stamp < self._stamp - least:  # the sender's clock jumped back
            self.restart()
        if stamp <= self._stamp:
            return
        late, self._stamp = self._usual - (stamp - arrival), stamp
        if late > (least / 2 if self.seconds else least):
            self.seconds = self.seconds or late
        else:
            self._usual, self.seconds = stamp - arrival, 0.0
