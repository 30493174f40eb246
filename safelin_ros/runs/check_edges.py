"""States on the edge of what the filter allows, where braking is hardest."""

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.condition import Condition
from safelin_ros.limits import Barrier

SAMPLES = 120
TOLERANCE = 1e-6


class Edges:
    """Finds states at which one barrier's look-ahead level is zero and no other limit is broken."""

    def __init__(self, condition: Condition, barrier: Barrier) -> None:
        self._condition, self._barrier, self._plant = condition, barrier, condition.plant
        earlier = condition.barriers[: condition.barriers.index(barrier)]
        first = sum(other.count for other in earlier)
        self._rows = slice(first, first + barrier.count)
        self._positions = condition.model.dynamics.positions
        self._free = self._positions if condition.looks_ahead(barrier) and self._positions.any() else True

    def at_rest(self) -> list[Array]:
        return self._onto_edge(self._samples() * self._positions)

    def moving(self) -> list[Array]:
        states, top, driven = (
            self._samples(),
            self._condition.top_speeds,
            self._condition.model.dynamics.driven,
        )
        shares = np.clip(2 * states[:, driven] / self._plant.state_scale[driven], -1, 1)  # half at top speed
        states[:, driven] = shares * top[driven]
        return self._onto_edge(states)

    def best_command(self, state: Array) -> Array:
        """The corner of the command limits that does most for the nearest row."""
        plant = self._plant
        middle = (plant.command_low + plant.command_high) / 2
        probes = middle + 1e-3 * np.eye(len(middle) + 1, len(middle), -1) * plant.command_scale
        slack = self._slack(state, probes)
        return np.where(slack[1:] > slack[0], plant.command_high, plant.command_low)

    def best_slack(self, state: Array) -> float:
        return float(self._slack(state, self.best_command(state)[None])[0])

    def _slack(self, state: Array, commands: Array) -> Array:
        row = self._levels(state)[self._rows].argmin()
        return self._condition.slack(self._condition.model.points(state, commands))[:, self._rows][:, row]

    def _samples(self) -> Array:
        """None for a sensed barrier, whose limits move with the robot."""
        return self._plant.sample(np.random.default_rng(0), 0 if self._barrier.sensed else SAMPLES)[0]

    def _levels(self, state: Array) -> Array:
        condition = self._condition
        condition.at(state)
        return np.concatenate([rows.allowed[0] for rows in condition.rows]) / condition.eta

    def _onto_edge(self, states: Array) -> list[Array]:
        """Newton steps onto the nearest row's edge, then into the other barriers, until both hold."""
        found = []
        for state in states:
            for _ in range(8):
                levels = self._levels(state)
                row = self._rows.start + int(levels[self._rows].argmin())
                on_edge = abs(levels[row]) < TOLERANCE
                if on_edge and levels.min() > -TOLERANCE:
                    if self._condition.values(state).min() > -TOLERANCE:
                        found.append(state)
                    break
                row, free = (int(levels.argmin()), self._positions) if on_edge else (row, self._free)
                slope = self._slope(state, row) * free
                state = state - levels[row] * slope / (slope @ slope + 1e-12)
        return found

    def _slope(self, state: Array, row: int) -> Array:
        nudges = 1e-6 * np.eye(len(state) + 1, len(state), -1)
        slack = self._condition.slack_of(nudges, np.zeros_like(nudges))[:, row]
        return (slack[1:] - slack[0]) / 1e-6
