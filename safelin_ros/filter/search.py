"""Finding the safe command nearest to the nominal one: build the QP, solve it, check the answer."""

import math
from operator import mul, truediv

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.condition import Condition
from safelin_ros.filter.qp import Projection
from safelin_ros.plants.command_limits import Box, Command, clip

PROBE = 1e-4  # of a command's scale: the step over which slopes are taken
TIGHTENING = 5e-4  # how far inside a cut the first answer lies; it doubles on each retry
ATTEMPTS = 8


class CommandSearch:
    """Cutting planes on the condition's slack, which is concave in the command for a control-affine plant.

    One evaluation gives the exact slack of a candidate in every row, and each row's slope at an anchor.
    The QP sees only the few rows that were violated. Distances are in shares of each command's scale.
    """

    def __init__(self, condition: Condition) -> None:
        self.condition = condition
        plant = condition.plant
        n, m = len(plant.states), len(plant.commands)
        self._scale = plant.command_scale.tolist()
        self._highest_anchor = (plant.command_high - PROBE * plant.command_scale).tolist()
        self._points = np.ones((m + 2, n + m + 1))  # the candidate, the anchor, and a probe per command
        self._states, self._candidate, self._probed = (
            self._points[:, :n],
            self._points[0, n:-1],
            self._points[1:, n:-1],
        )
        self._alone = self._points[:1]
        self._probes = np.vstack([np.zeros(m), np.diag(PROBE * plant.command_scale)])
        self._anchor: list[float] = []
        self._last_answer: Command | None = None
        self._nearest = Projection([1.0] * m, 2 * m + 2)
        self._least_bad = Projection([1e-2] * m + [1.0], 3 * m + 3)
        self._box: Box = ((), ())
        self.tightest_row = 0  # at the last answer: the row that binds it

    def start(self, state: Array, box: Box) -> None:
        """Begin a tick at the state that `Condition.at` returned."""
        self._states[...] = state
        if box != self._box:
            self._box = box
            self._nearest.set_box(self._shares(box[0]), self._shares(box[1]))

    def slack(self, command: Command) -> Array:
        """The exact slack of one command, per row."""
        self._candidate[...] = command
        return self.condition.slack(self._alone)[0]

    def nearest(self, target: Command) -> list[float] | None:
        """The nearest command to `target` that passes the exact check, or None if none was found."""
        candidate, goal = clip(target, *self._box), self._shares(target)
        # While the filter keeps correcting, the next answer lies near the last, so slopes are taken there.
        anchor, self._last_answer = self._last_answer, None
        self._nearest.clear()
        if anchor is None and self._passes(candidate):
            self._nearest.run(goal)  # its answer is the candidate, less exactly; it warms the next
            return candidate
        for attempt in range(ATTEMPTS):
            self._place(candidate, anchor or candidate)
            slack = self.condition.slack(self._points)
            self.tightest_row = worst = int(slack[0].argmin())
            if slack.item(0, worst) >= 0:
                if attempt:
                    self._last_answer = candidate
                else:
                    self._nearest.run(goal)
                return candidate
            rows = self._violated(slack[0], worst)
            if anchor:
                rows.add(int(slack[1].argmin()))
            if not all(self._cut(slack[:, row].tolist(), TIGHTENING * 2**attempt) for row in rows):
                return None
            answer = self._nearest.solve(goal)
            if answer is None:
                return None
            candidate, anchor = self._command(answer), None
        return None

    def least_bad(self, target: Command) -> list[float]:
        """The command that maximises the worst slack under the model's mean, counted in each row's noise."""
        candidate, qp = clip(target, *self._box), self._least_bad
        qp.clear()
        qp.set_box([*self._shares(self._box[0]), -1e30], [*self._shares(self._box[1]), 1e30])
        best, best_slack, unit, zero = candidate, -math.inf, 0.0, 0.0
        used: set[int] = set()
        # Far outside one limit, its demand to return would outweigh every other, such as a speed limit.
        noise, waived = self.condition.row_noise(), self.condition.recovery(self._states[0])
        for _ in range(ATTEMPTS):
            self._place(candidate, candidate)
            slack = (self.condition.mean_slack(self._points) + waived) / noise
            worst = int(slack[0].argmin())
            if not np.isfinite(slack).all():
                break
            if slack[0, worst] > best_slack:
                best, best_slack = candidate, slack[0, worst]
            rows = (self._violated(slack[0], worst) | {worst}) - used
            if worst in used:
                break
            used |= rows
            if not unit:
                unit, zero = max(math.hypot(*self._line(slack[:, worst].tolist())[0]), 1e-9), best_slack
            for row in rows:  # slack(z) >= zero + unit * t, and t is pulled up beyond its reach
                slope, intercept = self._line(slack[:, row].tolist())
                norm = math.hypot(*slope, unit)
                qp.cut([value / norm for value in (*slope, -unit)], (zero - intercept) / norm)
            answer = qp.solve([*self._shares(target), 2.0 * len(candidate) + 1])
            if answer is None:
                break
            candidate = self._command(answer[:-1])
        return best

    def forget(self) -> None:
        self._last_answer = None

    def _passes(self, command: Command) -> bool:
        """Most ticks pass, and one command is quicker to check without the probes."""
        slack = self.slack(command)
        self.tightest_row = worst = int(slack.argmin())
        return slack.item(worst) >= 0

    def _place(self, candidate: Command, anchor: Command) -> None:
        self._anchor = list(map(min, anchor, self._highest_anchor))  # so that no probe passes a limit
        self._candidate[:] = candidate
        np.add(self._probes, self._anchor, out=self._probed)

    def _violated(self, slack: Array, worst: int) -> set[int]:
        """The rows to cut. Few are taken: neighbouring obstacles give near-parallel cuts, which slow OSQP."""
        most = len(self._scale)
        if most <= 2:
            return {worst}
        return {worst, *(int(row) for row in np.argsort(slack)[:most] if slack[row] < 0)}

    def _line(self, column: list[float]) -> tuple[list[float], float]:
        """A row's slack near the anchor, as `slope @ shares + intercept`."""
        slope = [(probed - column[1]) / PROBE for probed in column[2:]]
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
