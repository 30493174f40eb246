"""The learner that users drive: blocks (Algorithm 1), or one update per episode with a simulator (4)."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, TypeAlias

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.policies.po_lsbe.block_loss import Share, block_loss, two_way_shares
from safelin_ros.policies.po_lsbe.bonus import Rollouts
from safelin_ros.policies.po_lsbe.checks import check_count, check_index, check_losses, check_steps
from safelin_ros.policies.po_lsbe.mirror_descent import HistoryPolicy, TablePolicy
from safelin_ros.policies.po_lsbe.settings import Settings, default_settings
from safelin_ros.storage import load_arrays, save_arrays

FILE_KIND = "PO-LSBE learner"
FILE_VERSION = 1

Features: TypeAlias = Array | Sequence | Callable[[Any], Any]
Simulator: TypeAlias = Callable[[Callable[[int, Any], int]], tuple[Any, Any]]
Trajectory: TypeAlias = tuple[list, list[int]]  # each step's state key, and its action


class PoLsbe:
    """Policy optimisation with least-squares bonus exploration (Sherman, Koren and Mansour).

    Learns an episodic task with finitely many actions, fixed dynamics that are linear in the features,
    and losses that may change between episodes and are seen only along the path taken.

    Args:
        features: A table [states, actions, d], whose states are integers; or `features(state)`, which
            returns [actions, d] for any kind of state. Every vector has norm at most 1.
        horizon: Steps per episode, numbered from 0.
        episodes: How many episodes are planned. It sets the defaults; learning carries on beyond it.
        seed: For `act`.
        simulator: `simulator(policy)` returns the `(states, actions)` of one episode under the true
            dynamics, with each action from `policy(step, state)`. Selects Algorithm 4.
        **overrides: Fields of `Settings`, such as `inverse="mgr"`.
    """

    def __init__(
        self,
        features: Features,
        horizon: int,
        episodes: int,
        seed: int = 0,
        simulator: Simulator | None = None,
        **overrides: Any,
    ) -> None:
        self.horizon = check_count("horizon", horizon)
        self.episodes = check_count("episodes", episodes)
        self.episodes_finished = 0
        self.updates = 0  # the policy changes only when this does
        if simulator is not None and not callable(simulator):
            raise InputError(f"simulator must be a function that rolls out a policy, not {simulator!r}")
        self._simulator = simulator
        self._overrides = overrides
        # The prefix keeps these draws apart from those of an environment that uses Random(seed).
        self._random = Random(f"PO-LSBE {check_count('seed', seed, least=0)}")
        self._policy = HistoryPolicy(features) if callable(features) else TablePolicy(features, self.horizon)
        self._played: list[Trajectory] = []
        self._losses: list[list[float]] = []
        self._settings_for(1)  # refuses bad overrides now, although a callable has not yet shown d

    def _settings_for(self, size: int) -> Settings:
        simulator = self._simulator is not None
        return default_settings(self.episodes, size, self.horizon, simulator=simulator, **self._overrides)

    @cached_property
    def settings(self) -> Settings:
        """The settings in use. They depend on d, which callable features show with the first state."""
        if not self._policy.shape:
            raise InputError("the settings depend on the number of features: call act or probabilities first")
        return self._settings_for(self._policy.shape[1])

    def probabilities(self, step: int, state: Any) -> Array:
        """The current policy, [actions]."""
        return self._policy.probabilities(check_index("step", step, self.horizon), self._policy.encode(state))

    def act(self, step: int, state: Any) -> int:
        """An action drawn from `probabilities(step, state)`."""
        cumulative = self._policy.cumulative(check_index("step", step, self.horizon), state)
        return bisect(cumulative, self._random.random() * cumulative[-1])

    def finish_episode(self, states: Any, actions: Any, losses: Any) -> None:
        """Learn from an episode played under the current policy: `horizon` of each, losses in [-1, 1].

        If it raises, the episode is not counted and everything learned before is kept.
        """
        values = check_losses(losses, self.horizon)
        played = self._encode(states, actions)
        if self._simulator is not None:
            data = self._rollouts([self._simulate(self._simulator) for _ in range(self.settings.rollouts)])
            self._descend([Share(self._rollouts([played]).taken, np.array([values]).T, data)])
        elif len(self._played) + 1 < 2 * self.settings.rollouts:
            self._played.append(played)
            self._losses.append(values)
        else:
            block = self._rollouts([*self._played, played])
            self._descend(two_way_shares(block, np.array([*self._losses, values]).T))
        self.episodes_finished += 1

    def _encode(self, states: Any, actions: Any) -> Trajectory:
        check_steps("states", states, self.horizon)
        check_steps("actions", actions, self.horizon)
        keys = [self._policy.encode(state) for state in states]
        return keys, [check_index("action", action, self._policy.shape[0]) for action in actions]

    def _simulate(self, simulator: Simulator) -> Trajectory:
        rollout = simulator(self.act)
        try:
            states, actions = rollout
            return self._encode(states, actions)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the simulator must return (states, actions) of one episode: {error}"
            ) from error

    def _rollouts(self, trajectories: Sequence[Trajectory]) -> Rollouts:
        keys, actions = (np.array(part).swapaxes(0, 1) for part in zip(*trajectories, strict=True))
        features = self._policy.features(keys)
        steps, rows = np.arange(self.horizon)[:, None], np.arange(len(trajectories))
        probabilities = [self._policy.probabilities(step, keys[step]) for step in range(self.horizon)]
        return Rollouts(features, features[steps, rows, actions], np.array(probabilities))

    def _descend(self, shares: Sequence[Share]) -> None:
        self._policy.descend(block_loss(shares, self.settings), self.settings)
        self._played, self._losses = [], []
        self.updates += 1

    def save(self, path: str | Path) -> None:
        """Write everything that `load` needs to carry on bit for bit, also from the middle of a block."""
        header = {
            "horizon": self.horizon,
            "episodes": self.episodes,
            "episodes_finished": self.episodes_finished,
            "updates": self.updates,
            "simulator": self._simulator is not None,
            "random": self._random.getstate()[:2],
            "settings": asdict(self.settings) if self._policy.shape else self._checked_overrides(),
        }
        block = {
            "keys": np.array([keys for keys, _ in self._played]),
            "actions": np.array([actions for _, actions in self._played]),
            "losses": np.array(self._losses),
        }
        save_arrays(path, FILE_KIND, FILE_VERSION, header, self._policy.arrays() | block)

    def _checked_overrides(self) -> dict[str, Any]:
        return {name: getattr(self._settings_for(1), name) for name in self._overrides}

    @classmethod
    def load(
        cls, path: str | Path, features: Features | None = None, simulator: Simulator | None = None
    ) -> "PoLsbe":
        """Resume a saved learner. Functions are not stored: pass callable features and a simulator again."""
        header, arrays = load_arrays(path, FILE_KIND, FILE_VERSION)
        try:
            if header["simulator"] != (simulator is not None):
                fix = "with a simulator: pass it" if header["simulator"] else "without a simulator: pass none"
                raise InputError(f"it was saved {fix} to load")
            features = _saved_features(arrays.get("features"), features)
            learner = cls(features, header["horizon"], header["episodes"], 0, simulator, **header["settings"])
            learner._restore(header, arrays)
        except InputError as error:
            raise InputError(f"cannot resume {path}: {error}") from error
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error!r})") from error
        return learner

    def _restore(self, header: dict[str, Any], arrays: dict[str, Array]) -> None:
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise InputError("it holds NaN or infinity")
        self.episodes_finished, self.updates = header["episodes_finished"], header["updates"]
        version, words = header["random"]
        self._random.setstate((version, tuple(words), None))
        # Settings were saved in full once d was known, so any d gives them back.
        self._policy.restore(arrays, self._settings_for(1))
        self._played = list(zip(map(list, arrays["keys"]), arrays["actions"].tolist(), strict=True))
        self._losses = arrays["losses"].tolist()


def _saved_features(table: Array | None, given: Features | None) -> Features:
    if table is None:
        if not callable(given):
            raise InputError("it was saved with callable features: pass the same function to load")
        return given
    if given is not None and not np.array_equal(table, given):  # type: ignore[arg-type]
        raise InputError("it was saved with a different feature table: leave out features to use that one")
    return table
