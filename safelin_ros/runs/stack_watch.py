"""Following a running stack until something ends it."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from safelin_ros.messages.events import RUN_COMPLETE
from safelin_ros.runs.launch_arguments import RESTART_DELAY
from safelin_ros.runs.stack import Stack
from safelin_ros.runs.stack_processes import Processes

START_TIME = 120.0  # [s] for every node to load
LEAST_WAIT = 15.0  # [s] for the other end of a timed run to appear


class Ending(NamedTuple):
    reason: str
    proves_nothing: bool = False
    bad_input: bool = False


class Watch:
    """The simulator times a run in simulated seconds. With none, it is timed from the first state."""

    def __init__(self, stack: Stack, processes: Processes) -> None:
        self.stack, self.processes = stack, processes
        self._simulates = "plant_simulator" in stack.nodes
        self._lead = processes.news["safety_filter" if "safety_filter" in stack.nodes else "plant_simulator"]
        self._started, self._loaded, self._running = time.monotonic(), math.inf, math.inf
        self._died: dict[str, float] = {}  # when, for those that wait to be restarted
        self._death = ""  # the first, which spoils the verdict although the robot carries on

    def until_ended(self, interruption: Callable[[], str | None], show: Callable[[str], None]) -> Ending:
        """`interruption` names the signal that has come, if one has. `show` gets the status line."""
        while True:
            self.processes.listen(0.1)
            if ending := self._ending(time.monotonic(), interruption()):
                return ending
            show(self.status())

    def status(self) -> str:
        news, lead = self.processes.news, self._lead
        if loading := [name for name in self.stack.nodes if "text" not in news[name]]:
            return f"starting {', '.join(loading)}"
        if self._running == math.inf:
            return str(news["plant_simulator"]["text"] if self._simulates else lead["text"])
        seconds = (
            news["plant_simulator"].get("time", 0.0) if self._simulates else time.monotonic() - self._running
        )
        parts = [f"{seconds:5.1f} s"]
        if lead.get("ticks"):
            values = {key[6:]: value for key, value in lead.items() if key.startswith("value/")}
            nearest = min(values, key=values.__getitem__)
            parts += [
                f"{nearest} {values[nearest]:.3f}",
                f"{lead['corrected'] / lead['ticks']:.0%} corrected",
                f"ball {lead['ball width']:.2g}",
                f"{lead['tick [us]']} us",
            ]
        return " | ".join([*parts, lead["text"]])

    def _restart(self, name: str, now: float) -> None:
        self._death = self._death or f"{self.processes.obituary(name)}, and was restarted"
        if now - self._died.setdefault(name, now) >= RESTART_DELAY:
            del self._died[name]
            self.processes.restart(name)

    def _ending(self, now: float, interruption: str | None) -> Ending | None:
        news, duration, ended = self.processes.news, self.stack.duration, self.processes.ended()
        if ended:
            self.processes.listen(0.0)
        finished = [name for name in self.stack.nodes if news[name].get("finished")]
        for name, code in ended.items():
            if name in self.stack.restarted and code != 2:
                self._restart(name, now)
            elif name not in finished:
                return Ending(self.processes.obituary(name), True, bad_input=code == 2)
        if all("text" in each for each in news.values()):
            self._loaded = min(self._loaded, now)
        if self._lead.get("ticks") or self._lead.get("time"):
            self._running = min(self._running, now)
        if finished or (duration and not self._simulates and now - self._running >= duration):
            return Ending(self._death or RUN_COMPLETE, bool(self._death))
        if interruption:
            early = duration is not None or self._running == math.inf
            return Ending(self._death or f"stopped by {interruption}", early or bool(self._death))
        if self._loaded == math.inf and self.stack.self_contained and now - self._started > START_TIME:
            return Ending(f"still {self.status()} after {START_TIME:g} s", True)
        if duration and self._running == math.inf and now - self._loaded > max(duration, LEAST_WAIT):
            return Ending(f"a peer never came: {self.status()}", True)
        return None
