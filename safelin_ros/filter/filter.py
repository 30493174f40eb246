"""One tick: a state and a nominal command in, a safe command out."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.condition import Condition
from safelin_ros.filter.decision import Decision, Status
from safelin_ros.filter.search import CommandSearch
from safelin_ros.plants.command_limits import Box, Command, CommandLimits, clip

AT_REST = 0.03  # of the top speed
NO_CLOSER = 1e-4  # [m] in two steps
LARGEST_STATE = 1e9
LONGEST_DELAY = 500  # steps
_UNPROMISED = Status.INFEASIBLE, Status.STOPPED


def as_state(state: Any, size: int) -> Array | None:
    """`state` as an array, or None unless it is `size` believable numbers."""
    try:
        array = np.asarray(state, float)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if array.shape == (size,) and math.hypot(*array.tolist()) < LARGEST_STATE else None


def as_command(command: Any, size: int) -> list[float] | None:
    """`command` as a list, or None unless it is `size` finite numbers."""
    try:
        values = np.asarray(command, float).ravel().tolist()
    except (TypeError, ValueError, OverflowError):
        return None
    return values if len(values) == size and all(map(math.isfinite, values)) else None


class SafetyFilter:
    """Decides each command, and remembers those that it sent, for the rate limits and the delay."""

    def __init__(self, condition: Condition) -> None:
        self.condition = condition
        self.plant = plant = condition.plant
        self._search = CommandSearch(condition)
        self._n, self._m = len(plant.states), len(plant.commands)
        self._limits = CommandLimits(plant)
        self._stop = self._limits.stop
        self.cap = self._limits.cap  # while a barrier is muted
        self.reset()

    def reset(self) -> None:
        """Start from rest: nothing in flight, and the stop command standing."""
        self.sent: deque[Command] = deque([self._stop] * LONGEST_DELAY, LONGEST_DELAY)
        self.promised = False
        self._search.forget()

    def stop(self, reason: str) -> Decision:
        """The stop command, or the next step of the ramp toward it."""
        return self._send(self._toward_stop(), Status.STOPPED, reason)

    def held(self, steps: int) -> None:
        """The last command stood for `steps` more steps, because no state came."""
        self.sent.extend([self.sent[-1]] * min(steps, LONGEST_DELAY))

    def step(self, state: Any, nominal_command: Any) -> Decision:
        state = as_state(state, self._n)
        if state is None:
            return self.stop(f"the state is not {self._n} finite numbers ({', '.join(self.plant.states)})")
        condition, search = self.condition, self._search
        nominal = as_command(nominal_command, self._m)
        target = self._stop if nominal is None else clip(nominal, *self._limits.ends)
        delay = condition.delay
        start = condition.at(state, [np.array(self.sent[i]) for i in range(-delay, 0)] if delay else ())
        box, limiter = self._allowed(state, target)
        search.start(start, box)
        if not self.promised:
            self.promised = condition.promises and condition.starts_inside()
        command = search.nearest(target)
        if command is not None and command == nominal:
            return self._send(nominal, Status.PASSED)
        wanted = clip(target, *box)
        if command == wanted and limiter:
            return self._send(wanted, Status.CORRECTED, f"held back by barrier '{limiter}'", limiter)
        if command == wanted:
            reason = "no usable nominal command" if nominal is None else "at a command or rate limit"
            return self._send(wanted, Status.CORRECTED, reason)
        return self._intervene(start, nominal, wanted, command)

    def _intervene(
        self, state: Array, nominal: Command | None, wanted: Command, safe: Command | None
    ) -> Decision:
        """Decide a tick whose `wanted` command breaks the condition; `safe` is the nearest that does not."""
        # Far from the last safe state, as after a shove or a new obstacle, the promise must start afresh.
        self.promised = self.promised and self.condition.inside()
        if not self.promised and nominal is not None and self._retreats(state, wanted):
            name = self.condition.barrier_of(int(self.condition.values(state).argmin())).name
            status = Status.PASSED if wanted == nominal else Status.CORRECTED
            return self._send(wanted, status, f"outside '{name}', and retreating", name)
        row, meets = self._search.tightest_row, True
        if safe is None:
            safe = self._fallback(state, wanted)
            slack = self._search.slack(safe)
            row, meets = int(slack.argmin()), slack.min() >= 0
        name = self.condition.barrier_of(row).name
        if not meets:
            return self._send(safe, Status.INFEASIBLE, f"no command meets barrier '{name}'", name)
        return self._send(safe, Status.CORRECTED, f"held back by barrier '{name}'", name)

    def _retreats(self, state: Array, command: Command) -> bool:
        """Whether every limit that `command` fails is one already crossed, and one that it leaves."""
        values = self.condition.values(state)
        if values.min() >= 0:
            return False
        failed = ~(self._search.slack(command) >= 0)
        model = self.condition.model
        first, second = _two_steps(lambda x, u: model.dynamics.step(model.weights, x, u), state, command)
        leaves = self.condition.values(first) > values
        # Its look-ahead level must rise too, or a coasting plant could be turned round toward the limit.
        change = (first - state)[None]
        still = np.zeros_like(change)
        rises = (self.condition.slack_of(change, still) > self.condition.slack_of(still, still))[0]
        return bool(
            ((values < 0) & (leaves | (self.condition.values(second) > values)) & rises)[failed].all()
        )

    def _fallback(self, state: Array, wanted: Command) -> Command:
        if not self.plant.velocity_commanded:
            return self._search.least_bad(wanted)
        stop = self._toward_stop()
        gains = self._gains(state, wanted, stop)
        if (gains >= 0).all() and (gains > 0).any():
            return wanted
        # Side on to a wall, a differential drive can get away only by turning first.
        speed = state[self.condition.model.dynamics.driven[0]]
        if "yaw_rate" in self.plant.states and abs(speed) < AT_REST * self.plant.command_scale[0]:
            turn = [stop[0], *wanted[1:]]
            if (self._gains(state, turn, stop) > -NO_CLOSER).all():
                return turn
        return stop

    def _gains(self, state: Array, command: Command, stop: Command) -> Array:
        """How much better off `command` leaves each limit that it fails than `stop` does.

        Judged by the nominal model: the learned one may be why no command looks safe.
        """
        going, stopping = (
            self.condition.values(_two_steps(self.plant.step, state, each)[1]) for each in (command, stop)
        )
        return (going - stopping)[~(self._search.slack(command) >= 0)]

    def _toward_stop(self) -> Command:
        return self._limits.toward_stop(self.sent[-1])

    def _allowed(self, state: Array, target: Command) -> tuple[Box, str | None]:
        """The commands to choose from, and any sensed barrier that keeps `target` out of them."""
        if target == self._stop and self.plant.velocity_commanded:
            return (self._toward_stop(),) * 2, None  # a parked robot never moves by itself
        condition, box, limiter = self.condition, self._limits.after(self.sent[-1]), None
        for barrier in condition.sensed:
            late = (condition.delay + condition.hold) * self.plant.dt
            least, most = barrier.command_limits(state, condition.lookahead(barrier), late)
            wider, box = box, (clip(least, *box), clip(most, *box))
            limiter = limiter if clip(target, *box) == clip(target, *wider) else barrier.name
        return box, limiter

    def _send(
        self, command: Command, status: Status, reason: str = "", barrier: str | None = None
    ) -> Decision:
        self.sent.append(command)
        if status in _UNPROMISED or self._limits.capped:
            self.promised = False
        return Decision(np.array(command), status, reason, barrier, self.promised)


def _two_steps(step: Callable[[Array, Array], Array], state: Array, command: Command) -> tuple[Array, Array]:
    """Two, because a command may reach a position only in the step after it reaches the velocity."""
    held = np.array(command)
    first = step(state, held)
    return first, step(first, held)
