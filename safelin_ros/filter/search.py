"""Finding the safe command nearest to the nominal one: build the QP, solve it, check the answer."""

import math
from collections.abc import Callable
from operator import mul, truediv

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.qp import Projection
from safelin_ros.plants import Plant
from safelin_ros.plants.drive import Box, Command, clip

TIGHTENING = 5e-4  # how far inside a cut the first answer lies; it doubles on each retry
SHRINK_ATTEMPTS, SHRINK_TOLERANCE = 7, 0.01  # of a command's scale

Slack = Callable[[Array], Array]  # commands `(k, m)` to their slack `(k, rows)`; exact for the first


class CommandSearch:
    """Cutting planes on a certificate's slack. No answer goes out that the slack itself has not passed.

    One evaluation gives the slack of a candidate in every row, and each row's slope at an anchor.
    The QP sees only the few rows that were violated. Distances are in shares of each command's scale.
    """

    def __init__(self, plant: Plant, probe: float = 1e-4, attempts: int = 8) -> None:
        """`probe` is the share of a command's scale over which slopes are taken."""
        m, self._probe, self._attempts = len(plant.commands), probe, attempts
        self._scale = plant.command_scale.tolist()
        self._highest_anchor = (plant.command_high - probe * plant.command_scale).tolist()
        self._commands = np.ones((m + 2, m))  # the candidate, the anchor, and a probe per command
        self._alone, self._probed = self._commands[:1], self._commands[1:]
        self._probes = np.vstack([np.zeros(m), np.diag(probe * plant.command_scale)])
        self._anchor: list[float] = []
        self._last_answer: Command | None
        self._box: Box
        self.forget()
        self.tightest_row = 0  # at the last answer: the row that binds it

    def confirm(self, box: Box, command: Command) -> Command:
        """Solve for a command that is known to be safe. The answer only warms the next solve."""
        self._use(box)
        self._last_answer = None
        self._nearest.run(self._shares(command))
        return command

    def nearest(self, slack: Slack, box: Box, target: Command, fails: bool = False) -> Command | None:
        """The nearest safe command to `target`, or None if none was found. It `fails`, if that is known."""
        candidate, goal = clip(target, *box), self._shares(target)
        # While the filter keeps correcting, the next answer lies near the last, so slopes are taken there.
        anchor, self._last_answer = self._last_answer, None
        if anchor is None and not fails and self._passes(slack, candidate):
            return self.confirm(box, candidate)
        self._use(box)
        for attempt in range(self._attempts):
            found = slack(self._place(candidate, anchor or candidate))
            self.tightest_row = worst = int(found[0].argmin())
            if found.item(0, worst) >= 0:
                if not attempt:
                    return self.confirm(box, candidate)
                self._last_answer = candidate
                return candidate
            rows = self._violated(found[0], worst)
            if anchor:
                rows.add(int(found[1].argmin()))
            if not all(self._cut(found[:, row].tolist(), TIGHTENING * 2**attempt) for row in rows):
                return None
            answer = self._nearest.solve(goal)
            if answer is None:
                return None
            candidate, anchor = self._command(answer), None
        return None

    def shrink(self, slack: Slack, safe: Command, spare: Array, target: Command, failed: Array) -> Command:
        """The safe command nearest to `target` on the line from `safe`, whose slacks are as named.

        The QP's one variable is the share of the way, and its cut is the secant of the row that fails first.
        """
        start, way = np.array(safe), np.subtract(target, safe)
        length = np.abs(way / self._scale).max()
        low, high = 0.0, 1.0
        for _ in range(SHRINK_ATTEMPTS):
            rows, width = failed < 0, high - low
            crossing = low + width * (spare[rows] / (spare[rows] - failed[rows])).min(initial=1.0)
            self._scaling.cut([-1.0], -max(0.98 * crossing + 0.02 * low, low + 0.25 * width))
            # Ramps make the slack flat in places, where a secant alone would crawl.
            self._scaling.set_box([low], [high - 0.1 * width])
            share = min(max((self._scaling.solve([1.0]) or [low])[0], low), high)
            command = start + share * way
            found = slack(command[None])[0]
            if found.min() >= 0:
                low, spare, safe = share, found, command.tolist()
            else:
                high, failed = share, found
            if (high - low) * length < SHRINK_TOLERANCE:
                break
        return safe

    def least_bad(self, slack: Slack, box: Box, target: Command) -> list[float]:
        """The command that maximises the worst slack."""
        self._use(box)
        candidate, qp = clip(target, *box), self._least_bad
        qp.clear()
        qp.set_box([*self._shares(box[0]), -1e30], [*self._shares(box[1]), 1e30])
        best, best_slack, unit, zero = candidate, -math.inf, 0.0, 0.0
        used: set[int] = set()
        for _ in range(self._attempts):
            found = slack(self._place(candidate, candidate))
            worst = int(found[0].argmin())
            if not np.isfinite(found).all():
                break
            if found[0, worst] > best_slack:
                best, best_slack = candidate, found[0, worst]
            rows = (self._violated(found[0], worst) | {worst}) - used
            if worst in used:
                break
            used |= rows
            if not unit:
                unit, zero = max(math.hypot(*self._line(found[:, worst].tolist())[0]), 1e-9), best_slack
            for row in rows:  # slack(z) >= zero + unit * t, and t is pulled up beyond its reach
                slope, intercept = self._line(found[:, row].tolist())
                norm = math.hypot(*slope, unit)
                qp.cut([value / norm for value in (*slope, -unit)], (zero - intercept) / norm)
            answer = qp.solve([*self._shares(target), 2.0 * len(candidate) + 1])
            if answer is None:
                break
            candidate = self._command(answer[:-1])
        return best

    def forget(self) -> None:
        """The solvers start cold, so that an episode does not depend on the one before it."""
        m = len(self._scale)
        self._last_answer = None
        self._nearest = Projection([1.0] * m, 2 * m + 2)
        self._least_bad = Projection([1e-2] * m + [1.0], 3 * m + 3)
        self._scaling = Projection([1.0], 1)
        self._box = ((), ())

    def _use(self, box: Box) -> None:
        self._nearest.clear()
        if box != self._box:
            self._box = box
            self._nearest.set_box(self._shares(box[0]), self._shares(box[1]))

    def _passes(self, slack: Slack, command: Command) -> bool:
        """Most ticks pass, and one command is quicker to check without the probes."""
        self._alone[0] = command
        found = slack(self._alone)
        self.tightest_row = worst = int(found.argmin())
        return found.item(worst) >= 0

    def _place(self, candidate: Command, anchor: Command) -> Array:
        self._anchor = list(map(min, anchor, self._highest_anchor))  # so that no probe passes a limit
        self._alone[0] = candidate
        np.add(self._probes, self._anchor, out=self._probed)
        return self._commands

    def _violated(self, slack: Array, worst: int) -> set[int]:
        """The rows to cut. Few are taken: neighbouring obstacles give near-parallel cuts, which slow OSQP."""
        most = len(self._scale)
        if most <= 2:
            return {worst}
        return {worst, *(int(row) for row in np.argsort(slack)[:most] if slack[row] < 0)}

    def _line(self, column: list[float]) -> tuple[list[float], float]:
        """A row's slack near the anchor, as `slope @ shares + intercept`."""
        slope = [(probed - column[1]) / self._probe for probed in column[2:]]
        return slope, column[1] - sum(map(mul, slope, self._shares(self._anchor)))

    def _cut(self, column: list[float], tightening: float) -> bool:
        """Add a row to the QP. False if no command can meet it."""
        slope, intercept = self._line(column)
        norm = math.hypot(*slope)
        if not abs(intercept) < 1e6 * norm:  # the command has no say in this row, or it is not a number
            return intercept >= 0
        self._nearest.cut([value / norm for value in slope], tightening - intercept / norm)
        return True

    def _shares(self, command: Command) -> list[float]:
        return list(map(truediv, command, self._scale))

    def _command(self, shares: Command) -> list[float]:
        return clip(list(map(mul, shares, self._scale)), *self._box)
