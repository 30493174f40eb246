"""A slider that earns a known 0.2 a second at home, and an unknown 0.8 to one side, which it must find."""

import numpy as np

from safelin_ros import Plant
from safelin_ros.runs.learn import Training
from safelin_ros.scenario import Scenario

PLACES, WIDTH = np.array([-1.1, 0.0, 1.1]), 0.5  # [m]
EPISODES = 16


def bumps(state):
    return np.maximum(1 - ((state[..., :1] - PLACES.astype(state.dtype)) / WIDTH) ** 2, 0) ** 2


class Slider(Plant):
    states = ("x", "v", "earned")
    commands = ("push",)
    rates = {"x": "v"}
    ranges = {"x": (-1.5, 1.5), "v": (-2, 2)}

    left: float = 0.0
    right: float = 0.0

    def step(self, state, command):
        v = state[..., 1] + self.dt * command[..., 0]
        earned = state[..., 2] + self.dt * bumps(state) @ [self.left, 0.2, self.right]
        return np.stack([state[..., 0] + self.dt * v, v, earned], axis=-1)

    def features(self, state, command):
        return bumps(state)


def cost(state, command):
    return 0.001 * command[..., 0] ** 2 - state[..., 2]


def explore(seed, episodes=EPISODES, **policy):
    """Whether each episode ended on the reward, and whether any crossed a limit."""
    here = "benchmarks.hidden_reward"
    side, place = (("left", -1.1), ("right", 1.1))[seed % 2]
    document = {
        "plant": {"type": f"{here}:Slider", "dt": 0.1, "command_limits": {"push": [-4, 4]}},
        "barriers": {"track": {"type": "bounds", "state": "x", "min": -1.6, "max": 1.6}},
        "learning": {"prior_scale": 2},
        "simulator": {
            "parameters": {side: 0.8},
            "noise": {"x": 0.0005, "v": 0.003, "earned": 0.001},
            "initial_samples": 0,
        },
        "policy": {"type": "mppi", "cost": f"{here}:cost", "episode_duration": 4, "horizon": 3, **policy},
    }
    training = Training(Scenario(document), seed)
    runs = [training.episode() for _ in range(episodes)]
    return np.array([abs(run.last_state[0] - place) < WIDTH / 2 for run in runs]), any(
        r.crossed for r in runs
    )
