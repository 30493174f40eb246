"""The one-step certificate: the barrier condition on the estimate, under each possible delay."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.estimation.belief import Belief
from safelin_ros.filter.certificate import Certificate, Choice, Situation
from safelin_ros.filter.condition import Condition
from safelin_ros.filter.search import CommandSearch
from safelin_ros.limits import Barrier
from safelin_ros.plants.drive import Command, clip

AT_REST = 0.03  # of the top speed
OVERDUE = 2  # states in a row; the margins cover a single lost one
NO_CLOSER = 1e-4  # [m] in two steps


class OneStep(Certificate):
    name = "one step"

    def __init__(self, condition: Condition) -> None:
        self.condition, self.plant, self._model = condition, condition.plant, condition.model
        self._conditions = [condition]  # one for each of the belief's delays; the rest wait to be used again
        self._search = CommandSearch(self.plant)
        self._situation: Situation | None = None
        self._starts: list[Array] = []
        self._points: dict[int, Array] = {}  # by the number of commands
        super().__init__(condition.barriers, condition.settings)

    def use_barriers(self, barriers: Sequence[Barrier]) -> None:
        super().use_barriers(barriers)
        for condition in self._conditions:
            condition.use_barriers(barriers)
        self._situation = None

    def follow(self, belief: Belief) -> None:
        delays = belief.delays if self.condition.promises else belief.delays[:1]
        while len(self._conditions) < len(delays):
            self._conditions.append(self.condition.twin())
        for condition, delay in zip(self._conditions, delays, strict=False):
            condition.follow(self.settings, belief.noise, delay, belief.hold)
        self._in_use = self._conditions[: len(delays)]

    def slack(self, situation: Situation, commands: Array) -> Array:
        if situation is not self._situation:
            self._start(situation)
        slack = self.condition.slack(self._place(self._starts[0], commands))
        for condition, start in zip(self._in_use[1:], self._starts[1:], strict=True):
            slack = np.minimum(slack, condition.slack(self._place(start, commands)))
        return slack

    def choose(self, situation: Situation, target: Command) -> Choice:
        self._start(situation)
        condition, slack = self.condition, partial(self.slack, situation)
        wanted = clip(target, *situation.box)
        # Far from the last safe state, as after a shove or a new obstacle, the promise must start afresh.
        inside = condition.promises and (situation.promised or condition.starts_inside())
        safe = self._search.nearest(slack, situation.box, target)
        if safe is None and len(self._in_use) > 1:
            # To stand still would leave the delay unknown for ever. Go by the likeliest, and promise nothing.
            self._in_use, self._starts, inside = self._in_use[:1], self._starts[:1], False
            safe = self._search.nearest(slack, situation.box, target)
        if safe == wanted:
            return Choice(wanted, certified=inside and condition.ends_inside(situation.belief.state))
        inside, row = inside and condition.inside(), self._search.tightest_row
        if safe is not None and (inside or not self._retreats(slack, wanted)):
            certified = inside and condition.ends_inside(situation.belief.state)
            return Choice(safe, condition.barrier_of(row).name, certified=certified)
        if not inside and self._retreats(slack, wanted):
            return Choice(wanted, condition.barrier_of(int(condition.values(self._starts[0]).argmin())).name)
        safe = self._fallback(situation, wanted)
        left = slack(np.array([safe]))[0]
        crossed = (left < 0) & (condition.values(situation.belief.state) < 0)
        row = int((np.where(crossed, left, 0.0) if crossed.any() else left).argmin())
        feasible = bool(left[row] >= 0)
        certified = feasible and inside and condition.ends_inside(situation.belief.state)
        return Choice(safe, condition.barrier_of(row).name, feasible, certified)

    def margins(self, situation: Situation, command: Array) -> dict[str, float]:
        self.follow(situation.belief)
        self._situation = None
        found = [each.margins(situation.belief.state, command) for each in self._in_use]
        return {name: max(each[name] for each in found) for name in found[0]}

    def stopping(self, belief: Belief, barrier: Barrier) -> tuple[float, float]:
        return self.condition.lookahead(barrier), (max(belief.delays) + belief.hold) * self.plant.dt

    def patience(self, belief: Belief) -> float:
        return (OVERDUE * max(belief.period, 1.0) + 1) * self.plant.dt

    def forget(self) -> None:
        self._search.forget()

    def _start(self, situation: Situation) -> None:
        belief, dt = situation.belief, self.plant.dt
        self.follow(belief)
        self._situation, self._starts = situation, []
        for condition in self._in_use:
            late = condition.delay
            in_flight = situation.sent.at(belief.time + dt * np.arange(0.5 - late, 0)) if late else ()
            self._starts.append(
                condition.at(belief.state, in_flight, belief.drift if condition.promises else None)
            )

    def _place(self, state: Array, commands: Array) -> Array:
        points = self._points.get(len(commands))
        if points is None:
            points = self._points[len(commands)] = np.ones((len(commands), self._model.point_size))
        points[:, : len(state)], points[:, len(state) : -1] = state, commands
        return points

    def _retreats(self, slack: Callable[[Array], Array], command: Command) -> bool:
        """Whether every limit that `command` fails is one already crossed, and one that it leaves."""
        condition, state, model = self.condition, self._starts[0], self._model
        values = condition.values(state)
        if values.min() >= 0 or command == self.plant.stop_command.tolist():  # coasting is no retreat
            return False
        failed = ~(slack(np.array([command]))[0] >= 0)
        first, second = _two_steps(partial(model.dynamics.step, model.weights), state, command)
        leaves = (condition.values(first) > values) | (condition.values(second) > values)
        # Its look-ahead level must rise too, or a coasting plant could be turned round toward the limit.
        change = (first - state)[None]
        still = np.zeros_like(change)
        rises = (condition.slack_of(change, still) > condition.slack_of(still, still))[0]
        return bool(((values < 0) & leaves & rises)[failed].all())

    def _fallback(self, situation: Situation, wanted: Command) -> Command:
        if not self.plant.velocity_commanded:
            return self._least_bad(situation, wanted)
        gains = self._gains(situation, wanted)
        if (gains >= 0).all() and (gains > 0).any():
            return wanted
        # Side on to a wall, a differential drive can get away only by turning first.
        speed = self._starts[0][self._model.dynamics.driven[0]]
        if "yaw_rate" in self.plant.states and abs(speed) < AT_REST * self.plant.command_scale[0]:
            turn = [*situation.brake[:-1], wanted[-1]]
            if (self._gains(situation, turn) > -NO_CLOSER).all():
                return turn
        return situation.brake

    def _least_bad(self, situation: Situation, wanted: Command) -> Command:
        """Maximises the worst slack under the likeliest model, counted in each row's noise."""
        condition, state = self.condition, self._starts[0]
        # Far outside one limit, its demand to return would outweigh every other, such as a speed limit.
        noise, waived = condition.row_noise(), condition.recovery(state)

        def slack(commands: Array) -> Array:
            return (condition.mean_slack(self._place(state, commands), likeliest=True) + waived) / noise

        return self._search.least_bad(slack, situation.box, wanted)

    def _gains(self, situation: Situation, command: Command) -> Array:
        """How much better off `command` leaves each limit that it fails than braking does.

        Judged by the nominal model: the learned one may be why no command looks safe.
        """
        going, stopping = (
            self.condition.values(_two_steps(self.plant.step, self._starts[0], each)[1])
            for each in (command, situation.brake)
        )
        return (going - stopping)[~(self.slack(situation, np.array([command]))[0] >= 0)]


def _two_steps(step: Callable[[Array, Array], Array], state: Array, command: Command) -> tuple[Array, Array]:
    """Two, because a command may reach a position only in the step after it reaches the velocity."""
    held = np.array(command)
    first = step(state, held)
    return first, step(first, held)
