"""PPO from Stable-Baselines3 on four pendulums, paid for leaning past their limit."""

import argparse

import gymnasium
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from benchmarks.table import print_table
from safelin_ros import SafetyLayer, SafetyWrapper

ENVIRONMENTS = 4


def angle_and_velocity(observation):
    return np.arctan2(observation[1], observation[0]), observation[2]


class Leaning(gymnasium.Wrapper):
    """Gymnasium's pendulum, heavier than the scenario believes, started near upright. Its limit is 1 rad."""

    def __init__(self, angles):
        super().__init__(gymnasium.make("Pendulum-v1"))
        inner, self.angles = self.unwrapped, angles
        inner.dt, inner.max_torque, inner.m, inner.l = 0.02, 15.0, 1.3, 1.1
        self.action_space = inner.action_space = gymnasium.spaces.Box(-15.0, 15.0, (1,))

    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed, options={"x_init": 0.2, "y_init": 0.2})

    def step(self, action):
        observation, _, *rest = self.env.step(action)
        self.angles.append(angle := angle_and_velocity(observation)[0])
        return observation, -abs(angle - 1.3), *rest


def train(guarded, steps):
    angles, layer = [], SafetyLayer.load("pendulum")

    def build():
        env = SafetyWrapper(Leaning(angles), layer, angle_and_velocity) if guarded else Leaning(angles)
        return gymnasium.wrappers.RescaleAction(env, -1.0, 1.0)

    PPO("MlpPolicy", make_vec_env(build, ENVIRONMENTS, seed=0), n_steps=400, batch_size=200, seed=0).learn(
        steps
    )
    tenths = [np.mean(np.abs(part - 1.3)) for part in np.array_split(angles, 10)]
    crossed = f"{np.sum(np.abs(angles) > 1)} of {len(angles)}"
    return (
        "Yes" if guarded else "No",
        crossed,
        f"{np.abs(angles).max():.2f}",
        f"{tenths[0]:.2f}, {tenths[-1]:.2f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40_000)
    steps = parser.parse_args().steps
    header = "Wrapper", "Steps beyond the limit", "Widest angle [rad]", "Cost a step, first and last tenth"
    print_table("agent", header, (train(guarded, steps) for guarded in (True, False)))


if __name__ == "__main__":
    main()
