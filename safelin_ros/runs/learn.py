"""Learning a task in simulation, episode by episode."""

from typing import NamedTuple

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.decision import Status
from safelin_ros.learning.ball import Ball
from safelin_ros.policies.learner import as_learner
from safelin_ros.recording.record import Sample
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario
from safelin_ros.simulation.congestion import CongestionSettings


class Episode(NamedTuple):
    cost: float
    closest: dict[str, float]  # the true plant's closest approach to each barrier
    corrected: float  # share of ticks on which the filter changed the command
    last_state: Array

    @property
    def crossed(self) -> bool:
        return any(value < 0 for value in self.closest.values())


class Training:
    """The scenario's learner in the simulated stack. With no `ball`, Ball_0 is made from simulated data."""

    def __init__(self, scenario: Scenario, seed: int = 0, ball: Ball | None = None) -> None:
        self.scenario, self.learner = scenario, as_learner(scenario.policy(seed))
        self.loop = Loop(scenario, seed, ball)
        self.congestion = scenario.simulator_settings.congestion or CongestionSettings()
        self.episodes_run = 0

    @property
    def ball(self) -> Ball:
        return self.loop.estimator.ball

    def episode(self) -> Episode:
        loop, learner, simulator = self.loop, self.learner, self.loop.simulator
        loop.reset()
        act, samples = loop.begin(learner), list[Sample]()
        while not samples or not learner.finished(simulator.time):
            samples.append(loop.step(act))
            if learner.takes_losses:
                learner.feel(self.congestion.rate(self.episodes_run, samples[-1].state) * learner.plant.dt)
        self.episodes_run += 1
        states = np.array([sample.state for sample in samples])
        closest = {
            name: float(np.fmin.reduce([sample.clearances[name] for sample in samples], initial=last))
            for name, last in simulator.clearances().items()
        }
        cost = learner.end_episode(states, np.array([sample.command for sample in samples]))
        corrected = np.mean([sample.status is not Status.PASSED for sample in samples])
        return Episode(cost, closest, float(corrected), simulator.state)
