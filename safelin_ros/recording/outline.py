"""What a verdict and a report need to know of a scenario, as plain data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from safelin_ros.limits.base import LinearBarrier
from safelin_ros.scenario import Scenario
from safelin_ros.scenario.expect import ExpectSettings
from safelin_ros.scenario.schema import ScenarioSettings
from safelin_ros.settings import Positive, Settings


class Outline(Settings):
    """Names, limits and thresholds. It holds no code, so one that came with a recording is safe to use."""

    name: str
    dt: Positive
    states: list[str]
    commands: list[str]
    barriers: list[str]
    state_limits: dict[str, list[float]]  # where a barrier is a plain bound on one state
    state_scales: dict[str, Positive] = {}
    stop_command: list[float]
    state_timeout: Positive
    longest_freeze: float = 0.0  # that the simulator was told to cause [s]
    expect: ExpectSettings

    @classmethod
    def of(cls, scenario: Scenario) -> "Outline":
        plant = scenario.plant
        limits: dict[str, list[float]] = {}
        for barrier in scenario.barriers():
            if isinstance(barrier, LinearBarrier):
                for normal, offset in zip(barrier.normals.T, barrier.offsets, strict=True):
                    if len(axes := np.flatnonzero(normal)) == 1 and math.isfinite(offset):
                        limits.setdefault(plant.states[axes[0]], []).append(float(-offset / normal[axes[0]]))
        known = {
            "state_limits": limits,
            "state_scales": dict(zip(plant.states, plant.state_scale.tolist(), strict=True)),
        }
        outline = cls.of_settings(scenario.name, scenario.settings, plant.states, plant.commands)
        return outline.model_copy(update=known)

    @classmethod
    def of_settings(
        cls, name: str, settings: ScenarioSettings, states: Sequence[str], commands: Sequence[str]
    ) -> "Outline":
        """From the document alone: no class that it names is imported, and no file that it names is read."""
        limits: dict[str, list[Any]] = {}
        for section in settings.barriers.values():
            if section.type == "bounds":
                ends = [section.options.get(key) for key in ("min", "max")]
                limits.setdefault(str(section.options.get("state")), []).extend(
                    end for end in ends if end is not None
                )
        freezes = (
            [*faults.freezes, *faults.outages]
            if (faults := settings.simulator and settings.simulator.faults)
            else []
        )
        return cls(
            name=name,
            dt=settings.plant.dt,
            states=list(states),
            commands=list(commands),
            barriers=list(settings.barriers),
            state_limits=limits,
            stop_command=[(settings.plant.stop_command or {}).get(command, 0.0) for command in commands],
            state_timeout=settings.safety.state_timeout,
            longest_freeze=max((freeze.duration for freeze in freezes), default=0.0),
            expect=settings.expect,
        )
