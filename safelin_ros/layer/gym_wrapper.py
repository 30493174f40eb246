"""Training any Gymnasium agent behind the filter."""

from collections.abc import Callable
from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from safelin_ros.errors import InputError
from safelin_ros.layer.safety_layer import SafetyLayer


class SafetyWrapper(gymnasium.Wrapper):
    """Filters each action, and learns from each step. `info["safety"]` holds the `Decision`.

    `state` turns an observation into the plant's state; by default they are the same.
    """

    def __init__(
        self, env: gymnasium.Env, layer: SafetyLayer, state: Callable[[Any], Any] = np.asarray
    ) -> None:
        super().__init__(env)
        space, plant = env.action_space, layer.plant
        if not isinstance(space, gymnasium.spaces.Box) or space.shape != (len(plant.commands),):
            raise InputError(f"the action space is {space}, but the plant takes {', '.join(plant.commands)}")
        slack = 1e-6 * plant.command_scale
        if (space.low > plant.command_low + slack).any() or (space.high < plant.command_high - slack).any():
            raise InputError(
                f"the environment clips actions to {space}, so the filter would rely on braking that it does "
                "not have. Lower plant.command_limits to match."
            )
        self.layer, self._to_state = layer, state
        self._state: Any = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.layer.reset()
        self._state = np.array(self._to_state(observation), dtype=float)
        if self._state.shape != (len(self.layer.plant.states),):
            raise InputError(
                f"the observation has shape {self._state.shape}; pass `state=`, a function that turns it "
                f"into {', '.join(self.layer.plant.states)}"
            )
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        decision = self.layer.step(self._state, action)
        command = decision.command.astype(self.action_space.dtype)
        observation, reward, terminated, truncated, info = self.env.step(command)
        state, self._state = self._state, np.array(self._to_state(observation), dtype=float)
        self.layer.observe(state, command, self._state)
        return observation, reward, terminated, truncated, {**info, "safety": decision}
