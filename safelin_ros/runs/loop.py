"""The whole stack in one process: the same objects as the nodes run, handed the same things in order."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.filter.condition import MeanCondition
from safelin_ros.filter.decision import Decision, Status
from safelin_ros.filter.in_process import InProcessEstimator
from safelin_ros.learning.ball import Ball
from safelin_ros.messages import scene
from safelin_ros.policies.base import Policy
from safelin_ros.recording.record import Record, Sample
from safelin_ros.scenario import Scenario

Baseline = Literal["unfiltered", "unlearned", "mean"]
Act = Callable[[float, Array], Array]


class Loop:
    """Simulator, filter and estimator. With no `ball`, Ball_0 is made from simulated data.

    A `baseline` takes the filter's place for comparison: no filter at all, a textbook barrier on the
    unlearned model, or one on the learned mean.
    """

    def __init__(
        self, scenario: Scenario, seed: int = 0, ball: Ball | None = None, baseline: Baseline | None = None
    ) -> None:
        self.scenario, self.seed, self.baseline = scenario, seed, baseline
        self.learns = baseline != "unlearned"
        ball = (ball or scenario.simulated_ball(seed)) if self.learns else scenario.ball()
        self.simulator = scenario.simulator(seed)
        self.core = scenario.core(ball, MeanCondition if baseline else None)
        self._learning = InProcessEstimator(self.core, scenario.ball_steps)
        self.estimator = self._learning.estimator
        self._steps = 0

    def run(self, act: Act | None = None, duration: float | None = None, detail: bool = True) -> Record:
        """Run on for `duration` seconds under `act`; by default the scenario's own duration and policy.

        Without `detail`, the margins, the ball's width and the scenes are not worked out, which is faster.
        """
        scenario = self.scenario
        act = act or self.begin(scenario.policy(self.seed))
        steps = max(1, round((duration or scenario.simulator_settings.duration) / scenario.plant.dt))
        samples, scenes = [], []
        spacing = max(round(scene.PERIOD / scenario.plant.dt), 1 + steps // scene.MOST_SCENES)
        for left in reversed(range(steps)):
            samples.append(self.step(act, detail))
            if detail and scenario.plant.mobile and left % spacing == 0:
                scenes.append((samples[-1].time, [shape for _, shape in self.core.shapes()]))
        events = list(self.core.events)
        self.core.events.clear()
        return replace(Record.of(scenario, samples, events), scenes=scenes)

    def begin(self, policy: Policy) -> Act:
        """Start an episode of `policy`, which sees each ball that the filter has."""
        model = self.core.tracker.model
        model.adopt(policy.begin_episode(model.ball))

        def act(time: float, state: Array) -> Array:
            policy.follow(model.ball)
            return policy.act(time, state)

        return act

    def step(self, act: Act, detail: bool = False) -> Sample:
        """One `dt`. The sample holds the true state at its start."""
        simulator, core = self.simulator, self.core
        now = self._steps * self.scenario.plant.dt
        state, decision, seconds = simulator.measure(), None, float("nan")
        if state is not None:
            core.on_nominal(now, nominal := act(simulator.time, state))
            started = time.perf_counter()
            decision = (
                core.on_state(now, simulator.stamp, state)
                if self.baseline != "unfiltered"
                else self._unfiltered()
            )
            seconds = time.perf_counter() - started
            if self.learns and self.baseline != "unfiltered":
                self._learning.learn(self._steps)
        for feed, reading in zip(simulator.feeds, simulator.readings(), strict=True):
            if reading is not None:
                core.on_scan(now, reading, None, [each.name for each in feed])
        if self.baseline != "unfiltered":
            decision = decision or core.on_timer(now)
        sample = Sample.of(now, simulator.state, simulator.clearances(), core, seconds, detail)
        if core.monitors:  # the robot hears its controller directly
            simulator.step(None if state is None else np.asarray(nominal, dtype=float))
        else:
            simulator.step(None if decision is None else decision.command)
        self._steps += 1
        return sample

    def reset(self) -> None:
        """A new episode. What was learned stays."""
        self.simulator.reset()
        self.core.reset()

    def _unfiltered(self) -> Decision:
        self.core.decision = Decision(self.core.nominal, Status.PASSED)
        return self.core.decision
