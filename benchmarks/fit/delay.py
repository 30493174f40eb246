"""Three ticks of command delay that the scenario does not state."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.fit.driving import drive, pendulum_driver, safelin_fit, write_csv
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

TICKS = 3
POLICIES = ("{type: constant}", "{type: square}", "{type: random, full_scale: true}")


class Trial(NamedTuple):
    measured: int  # ticks
    closest: float  # to the angle limit [rad]
    crossed: bool
    crossed_unfiltered: bool


def trial(folder: Path, seed: int) -> Trial:
    """A pendulum of random true parameters is logged for 40 s, fitted, and attacked for `risk_horizon`."""
    overrides = [f"simulator.faults.delay={TICKS * 0.02}", "simulator.randomize=0.15"]
    scenario = Scenario.load("pendulum", [*overrides, f"policy={POLICIES[seed % len(POLICIES)]}"])
    log = write_csv(folder / "late.csv", scenario.plant, drive(scenario, pendulum_driver(seed), 40.0, seed))
    result = safelin_fit("pendulum", [log], folder / "late.npz")
    ball, duration = scenario.ball(result["model"]), scenario.settings.safety.risk_horizon
    record = Loop(scenario, seed, ball).run(duration=duration, detail=False)
    unfiltered = Loop(scenario, seed, ball, "unfiltered").run(duration=2.0, detail=False)
    return Trial(result["delay"]["steps"], record.closest["swing"], record.crossed, unfiltered.crossed)
