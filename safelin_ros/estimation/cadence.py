"""Which states get a tick."""

import math
from collections import deque

MEMORY, PACE_MEMORY = 9, 20
SLOW = 0.8  # of real time; jitter does not reach that


class Cadence:
    """About one tick per `dt`, from the states' stamps. Jitter drops no tick; faster states are thinned."""

    def __init__(self, dt: float) -> None:
        self.dt = dt
        self._state_gaps = deque([dt], MEMORY)
        self._tick_gaps = deque([1.0], MEMORY)
        self.restart()

    def restart(self) -> None:
        """The next stamp does not follow from the last."""
        self.last_stamp = self._last_tick = -math.inf

    @property
    def usual_gap(self) -> float:
        """The median time between ticks [steps]."""
        return sorted(self._tick_gaps)[(len(self._tick_gaps) - 1) // 2]

    def tick(self, stamp: float) -> float | None:
        """Steps since the last tick (infinite for the first), or None if this state is thinned out."""
        if self.last_stamp > -math.inf:
            self._state_gaps.append(min(stamp - self.last_stamp, 2 * self.dt))
        self.last_stamp = stamp
        period = sum(self._state_gaps) / len(self._state_gaps)
        elapsed = stamp - self._last_tick
        if period < 0.7 * self.dt and elapsed < self.dt - 0.51 * period:
            return None
        self._last_tick = stamp
        if elapsed < math.inf:
            self._tick_gaps.append(elapsed / self.dt)
        return elapsed / self.dt


class Pace:
    """How fast the robot's clock runs against ours. Under a slow simulator, states are not overdue."""

    def __init__(self) -> None:
        self._gaps: deque[tuple[float, float]] = deque(maxlen=PACE_MEMORY)
        self.ratio = 1.0

    def update(self, by_stamps: float, by_arrivals: float) -> None:
        """Take the time between two ticks [s]."""
        self._gaps.append((by_stamps, by_arrivals))
        theirs, ours = map(sum, zip(*self._gaps, strict=True))
        self.ratio = theirs / ours if len(self._gaps) >= 3 and theirs < SLOW * ours else 1.0
