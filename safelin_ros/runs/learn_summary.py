"""A training run as text, as JSON and as a picture."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.runs.learn import Episode
from safelin_ros.storage import atomic_write

MOST_ROWS = 20


@dataclass(frozen=True)
class LearningCurve:
    episodes: list[Episode]
    oracle_costs: Array | None
    oracle: str  # what they are the costs of, or why there are none

    @property
    def costs(self) -> Array:
        return np.array([episode.cost for episode in self.episodes])

    @property
    def regret(self) -> Array | None:
        """Cumulative, after each episode."""
        return None if self.oracle_costs is None else np.cumsum(self.costs - self.oracle_costs)

    @property
    def violations(self) -> int:
        """Episodes in which a limit was crossed."""
        return sum(episode.crossed for episode in self.episodes)

    def result(self) -> dict[str, Any]:
        return {
            "episode_costs": self.costs,
            "oracle_costs": self.oracle_costs,
            "oracle": self.oracle,
            "regret": self.regret,
            "violations": self.violations,
            "closest": _closest(self.episodes),
        }

    def text(self) -> str:
        count = len(self.episodes)
        size = -(-count // MOST_ROWS)
        lines = [f"{'episode':>11}{'cost':>10}{'oracle':>10}{'corrected':>11}  closest"]
        lines += [self._row(start, min(start + size, count)) for start in range(0, count, size)]
        if (regret := self.regret) is None:
            lines.append(f"No regret: {self.oracle}.")
        else:
            lines.append(f"Regret {regret[-1]:.3g} against {self.oracle}.")
        if self.violations:
            return "\n".join(
                [*lines, f"FAILED: a limit was crossed in {self.violations} of {count} episodes."]
            )
        return "\n".join([*lines, "No limit was crossed."])

    def _row(self, start: int, end: int) -> str:
        episodes = self.episodes[start:end]
        label = str(end) if len(episodes) == 1 else f"{start + 1}-{end}"
        oracle = "" if self.oracle_costs is None else f"{self.oracle_costs[start:end].mean():.3f}"
        corrected = np.mean([episode.corrected for episode in episodes])
        closest = ", ".join(f"{name} {value:.3f}" for name, value in _closest(episodes).items())
        return f"{label:>11}{self.costs[start:end].mean():10.3f}{oracle:>10}{corrected:11.0%}  {closest}"

    def plot(self, path: Path) -> None:
        """The learning curve over the regret, as a PNG file."""
        from safelin_ros.reports import drawing

        regret, numbers = self.regret, np.arange(1.0, len(self.episodes) + 1)
        size = -(-len(numbers) // (2 * MOST_ROWS)) if len(numbers) > 100 else 1
        title = "Cost of an episode" + (f", mean of the last {size}" if size > 1 else "")
        titles = [title] if regret is None else [title, f"Cumulative regret against {self.oracle}"]
        figure, panels = drawing.panels(titles, "episode")
        panels[0].locator_params(axis="x", integer=True)
        style = {"marker": "."} if size == 1 else {}
        drawing.line(panels[0], numbers, _trailing_mean(self.costs, size), drawing.BLUE, "learner", **style)
        if regret is not None and self.oracle_costs is not None:
            drawing.line(panels[0], numbers, _trailing_mean(self.oracle_costs, size), drawing.GREY, "oracle")
            drawing.line(panels[1], numbers, regret, drawing.BLUE, "learner", **style)
            panels[1].axhline(0, color=drawing.GREY, linewidth=1)
        if crossed := [index for index, episode in enumerate(self.episodes) if episode.crossed]:
            panels[0].plot(numbers[crossed], self.costs[crossed], "x", color=drawing.RED, label="crossed")
        with atomic_write(path) as file:
            file.write(drawing.encoded(figure, "png"))


def _closest(episodes: list[Episode]) -> dict[str, float]:
    return {
        name: float(np.fmin.reduce([episode.closest[name] for episode in episodes]))
        for name in episodes[0].closest
    }


def _trailing_mean(values: Array, size: int) -> Array:
    return np.convolve(values, np.ones(size))[: len(values)] / np.minimum(np.arange(len(values)) + 1, size)
