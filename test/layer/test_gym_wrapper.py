import numpy as np
import pytest

from safelin_ros import InputError, SafetyLayer

gymnasium = pytest.importorskip("gymnasium")


def angle_and_velocity(observation):
    return np.arctan2(observation[1], observation[0]), observation[2]


def strong_pendulum():
    env = gymnasium.make("Pendulum-v1").unwrapped
    env.dt, env.max_torque, env.m, env.l = 0.02, 15.0, 1.3, 1.1
    env.action_space = gymnasium.spaces.Box(-15.0, 15.0, (1,), seed=0)
    return env


def widest_angle(env):
    widest = 0.0
    for episode in range(3):
        env.reset(seed=episode, options={"x_init": 0.2, "y_init": 0.2})
        for step in range(200):
            if step % 40 == 0:
                action = env.action_space.sample()
            widest = max(widest, abs(angle_and_velocity(env.step(action)[0])[0]))
    return widest


def test_a_random_agent_stays_inside_only_behind_the_wrapper():
    from safelin_ros import SafetyWrapper

    assert (
        0.8
        < widest_angle(SafetyWrapper(strong_pendulum(), SafetyLayer.load("pendulum"), angle_and_velocity))
        < 1
    )
    assert widest_angle(strong_pendulum()) > 1


def test_an_environment_that_clips_harder_than_the_scenario_is_refused():
    from safelin_ros import SafetyWrapper

    with pytest.raises(InputError, match="command_limits"):
        SafetyWrapper(gymnasium.make("Pendulum-v1"), SafetyLayer.load("pendulum"))
