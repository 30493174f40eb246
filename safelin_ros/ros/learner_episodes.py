"""Running a learner episode by episode, with the `reset` service between them."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.ros import qos
from safelin_ros.ros.base import Health
from safelin_ros.ros.learner import LearnerLink
from safelin_ros.ros.process import tell_parent

EAGER_PERIOD = 0.003  # [s] between looks for a service's answer
SLOW = 2.0  # [s] of waiting for a service, before that is worth a warning
SAVE_PATIENCE = 5.0  # [s]


class Episodes:
    """Between two episodes the nominal command is the stop command. The node ends after the last."""

    def __init__(self, link: LearnerLink, count: int) -> None:
        self._link, self._learner = link, link.learner
        self._node = node = link.node
        self._count, self._done = count or link.learner.planned_episodes(), 0
        self._cost_out, self._cost = node.outlet(Float64, "episode_cost", qos.ALL_LATCHED)
        self._reset: Any = node.create_client(Trigger, "safety_filter/reset")
        self._save: Any = node.create_client(Trigger, "save_model")
        self._saves = node.scenario.hardware or node.scenario.settings.learning.save_path is not None
        self._steps: list[tuple[Array, Array]] = []
        self._start = 0.0  # of the episode, on the policy's clock
        self._waiting: tuple[str, float] | None = None  # for which service, and since when
        self._save_error = ""

    def health(self) -> Health:
        problem = self._save_error
        if self._waiting and time.monotonic() - self._waiting[1] > SLOW:
            problem = f"waiting for the service {self._node.resolve_service_name(self._waiting[0])}"
        number = min(self._done + 1, self._count)
        return self._link.health(f"episode {number} of {self._count}", problem, episode=number)

    def act(self, now: float, state: Array) -> Array:
        if self._waiting or self._node.finished:
            return self._node.plant.stop_command
        if not self._steps:
            self._start = now
            self._link.begin_episode()
        elif self._learner.finished(now - self._start):
            self._between_episodes()
            return self._node.plant.stop_command
        self._steps.append((state, self._link.act(now - self._start, state)))
        return self._steps[-1][1]

    def _between_episodes(self) -> None:
        """It waits here, so that in lockstep the plant does too. In real time, states are still answered."""
        last = self._done + 1 == self._count
        if not last and not (answer := self._call(self._reset)).success:
            raise InputError(f"the reset service refused, so no new episode can start: {answer.message}")
        self._link.catch_up()  # a loss that was still on its way belongs to the episode that has ended
        self._cost.data = float(self._learner.end_episode(*map(np.array, zip(*self._steps, strict=True))))
        self._cost_out.publish(self._cost)
        self._steps, self._done = [], self._done + 1
        self._node.get_logger().info(f"episode {self._done} of {self._count} cost {self._cost.data:.4g}")
        if self._saves:
            self._save_all(last)
        if last:
            self._node.diagnose()
            tell_parent(finished=True)
            self._node.finished = True

    def _save_all(self, last: bool) -> None:
        """The estimator chooses where the model goes, and the rest goes beside it."""
        # It may not have been discovered yet; but one that is known to be gone must not stall each episode.
        worth_waiting = last or not self._save_error or self._save.service_is_ready()
        answer = self._call(self._save, SAVE_PATIENCE) if worth_waiting else None
        try:
            if answer is None or not answer.success:
                raise InputError(answer.message if answer else "the estimator does not answer")
            self._learner.save_beside(Path(answer.message))
            self._save_error = ""
        except InputError as error:
            self._save_error = f"what was learned is not saved: {error}"

    def _call(self, client: Any, patience: float = math.inf) -> Any:
        """The service's answer, or None after `patience` seconds."""
        node, serving, started = self._node, self._node.serving, time.monotonic()
        usual = serving.period, serving.patience
        serving.period, serving.patience, serving.due = EAGER_PERIOD, 0.0, started
        self._waiting = client.srv_name, started
        node.run_until(lambda: client.service_is_ready() or time.monotonic() - started > patience)
        future = client.call_async(Trigger.Request())
        node.run_until(lambda: future.done() or time.monotonic() - started > patience)
        self._waiting, (serving.period, serving.patience) = None, usual
        return future.result()
