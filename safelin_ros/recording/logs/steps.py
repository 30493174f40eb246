"""A log cut into steps: a measured state, the next one, and the command between them."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.estimation.pairing import LONGEST_GAP, is_regular, whole_steps
from safelin_ros.learning.dynamics import Dynamics
from safelin_ros.recording.logs.commands import CommandTrack
from safelin_ros.recording.logs.log import Log, nearest
from safelin_ros.recording.logs.ticks import tick_rows

SAME_TICK = 0.3  # of dt


class Steps:
    """Neighbouring ticks that are the usual time apart. No state is interpolated, and none spans a gap.

    `states[k]` became `ends[k]` in `counts[k]` steps of `dt`: one, unless the states are slower than `dt`.
    """

    def __init__(self, log: Log, dynamics: Dynamics) -> None:
        self.log, self._dt = log, dynamics.plant.dt
        if len(log.states) < 3 or not len(log.commands):
            raise InputError(
                f"{log.name} has {len(log.states)} complete states and {len(log.commands)} commands: too "
                f"few. Check that none of these is empty, and that the time advances: {log.source}"
            )
        rows = tick_rows(log, self._dt, dynamics.driven)
        self.ticks, self.tick_states = log.state_times[rows], log.states[rows]
        gaps = np.diff(self.ticks) / self._dt
        usual = self._usual(gaps)
        regular = is_regular(gaps, usual)
        self.period, self.irregular = usual * self._dt, int((~regular[:-1]).sum())  # a log may end mid-step
        self.starts, self.finishes = self.ticks[:-1][regular], self.ticks[1:][regular]
        self.numbers = np.flatnonzero(regular)  # of each step's first tick
        self.states = self.tick_states[:-1][regular]
        self.counts, self.ends = whole_steps(
            dynamics.plant, self.states, self.tick_states[1:][regular], gaps[regular]
        )
        self._track = CommandTrack(log, dynamics.plant, self.ticks[:-1][gaps > LONGEST_GAP * usual])

    def commands(self, delay: int = 0, rows: Array | slice = slice(None)) -> Array:
        """The command that acted in each step if commands act `delay` steps late; NaN where unknown."""
        return self._track.mean(
            self._earlier(self.starts[rows], delay), self._earlier(self.finishes[rows], delay)
        )

    def _earlier(self, times: Array, steps: int) -> Array:
        """Counted in ticks where one is near, so that jitter does not blend neighbouring commands."""
        times = times - steps * self._dt
        ticks = self.ticks[nearest(self.ticks, times)]
        return np.where(np.abs(ticks - times) < SAME_TICK * self._dt, ticks, times)

    def _usual(self, gaps: Array) -> float:
        usual = float(np.median(gaps)) if len(gaps) else 0.0
        if not 0.5 < usual < LONGEST_GAP:
            times = self.log.state_times
            period = usual * self._dt if usual > 1 else np.median(np.diff(times))
            raise InputError(
                f"{self.log.name} has a new state every {period:.3g} s, but plant.dt is {self._dt:g} s. Set "
                "plant.dt to the time between states; or, if the time column is not in seconds, scale it: "
                "--column 'time=HEADING*0.001'"
            )
        return usual
