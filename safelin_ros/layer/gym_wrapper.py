"""Training any Gymnasium agent behind the filter."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, SupportsFloat
from weakref import WeakSet

import gymnasium
import numpy as np

from safelin_ros.errors import InputError
from safelin_ros.layer.safety_layer import SafetyLayer

_in_an_episode: WeakSet["SafetyWrapper"] = WeakSet()


class SafetyWrapper(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Filters each action, and learns from each step. `info["safety"]` holds the `Decision`.

    `state` turns an observation into the plant's state; by default they are the same. A layer follows one
    robot, so a wrapper that finds its `layer` in another's episode goes on with a copy of it.
    """

    def __init__(
        self, env: gymnasium.Env, layer: SafetyLayer, state: Callable[[Any], Any] = np.asarray
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, layer=layer, state=state, _disable_deepcopy=True)
        super().__init__(env)
        _check_fit(env, layer)
        self.layer, self._to_state = layer, state
        self._state: Any = None
        self._steps = 0
        self._unobserved: list[tuple[Any, Any, Any]] = []

    @property
    def spec(self) -> Any:  # type: ignore[override]
        """What it has learned changes what one seed leads to."""
        spec = super().spec
        return spec and replace(spec, nondeterministic=True)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if any(other is not self and other.layer is self.layer for other in _in_an_episode):
            self.layer = copy.deepcopy(self.layer)
        _in_an_episode.add(self)
        self.layer.reset()
        self._state, self._steps, self._unobserved = np.array(self._to_state(observation), dtype=float), 0, []
        if self._state.shape != (len(self.layer.plant.states),):
            raise InputError(
                f"the observation has shape {self._state.shape}; pass `state=`, a function that turns it "
                f"into {', '.join(self.layer.plant.states)}"
            )
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        self._observe()
        decision = self.layer.step(self._state, action)
        command = decision.command.astype(self.action_space.dtype)
        observation, reward, terminated, truncated, info = self.env.step(command)
        state, self._state = self._state, np.array(self._to_state(observation), dtype=float)
        self._unobserved.append((state, command, self._state))
        # A first step waits, so that one which is only tried, as `check_env` does, changes nothing.
        if self._steps or terminated or truncated:
            self._observe()
        self._steps += 1
        if terminated or truncated:
            _in_an_episode.discard(self)
        return observation, reward, terminated, truncated, {**info, "safety": decision}

    def close(self) -> None:
        _in_an_episode.discard(self)
        super().close()

    def _observe(self) -> None:
        while self._unobserved:
            self.layer.observe(*self._unobserved.pop())


def _check_fit(env: gymnasium.Env, layer: SafetyLayer) -> None:
    space, plant = env.action_space, layer.plant
    if not isinstance(space, gymnasium.spaces.Box) or space.shape != (len(plant.commands),):
        raise InputError(f"the action space is {space}, but the plant takes {', '.join(plant.commands)}")
    slack = 1e-6 * plant.command_scale
    if (space.low > plant.command_low + slack).any() or (space.high < plant.command_high - slack).any():
        raise InputError(
            f"the environment clips actions to {space}, so the filter would rely on braking that it does "
            "not have. Lower plant.command_limits to match."
        )
    dt = env.get_wrapper_attr("dt") if env.has_wrapper_attr("dt") else plant.dt
    if not math.isclose(dt, plant.dt, rel_tol=1e-3):
        raise InputError(
            f"a step of the environment lasts {dt:g} s, but plant.dt is {plant.dt:g}: make them equal"
        )
