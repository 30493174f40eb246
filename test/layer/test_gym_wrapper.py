import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import safelin_ros
from safelin_ros import InputError, SafetyLayer

gymnasium = pytest.importorskip("gymnasium")
SafetyWrapper = safelin_ros.SafetyWrapper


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
    assert (
        0.8
        < widest_angle(SafetyWrapper(strong_pendulum(), SafetyLayer.load("pendulum"), angle_and_velocity))
        < 1
    )
    assert widest_angle(strong_pendulum()) > 1


def test_an_environment_that_clips_harder_than_the_scenario_is_refused():
    with pytest.raises(InputError, match="command_limits"):
        SafetyWrapper(gymnasium.make("Pendulum-v1"), SafetyLayer.load("pendulum"))


class Slider(gymnasium.Env):
    dt = 0.05
    action_space = gymnasium.spaces.Box(-2.0, 2.0, (2,))
    observation_space = gymnasium.spaces.Box(-99.0, 99.0, (4,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.append(self.np_random.uniform(0.8, 0.9, 2), [0.0, 0.0])
        return self.state.copy(), {}

    def step(self, action):
        self.state = self.state + self.dt * np.append(self.state[2:], 1.2 * action)
        return self.state.copy(), 0.0, False, False, {}


def slider_layer(*overrides):
    plant = "plant={type: point_mass, dt: 0.05, command_limits: {ax: [-2, 2], ay: [-2, 2]}}"
    box = "barriers={box: {type: polygon, vertices: [[-1, -1], [1, -1], [1, 1], [-1, 1]]}}"
    return SafetyLayer.load("point_mass", overrides=[plant, box, *overrides])


def registered():
    return gymnasium.make(gymnasium.envs.registration.EnvSpec("Slider-v0", Slider, max_episode_steps=40))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("build", [Slider, registered])
def test_the_wrapper_passes_gymnasiums_own_check(build):
    from gymnasium.utils.env_checker import check_env

    env = SafetyWrapper(build(), slider_layer())
    check_env(env)
    assert env.layer.ball.samples


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("steps", [1, 12])
def test_a_copy_goes_on_from_the_last_command_with_what_was_learned(duplicate, steps):
    env = SafetyWrapper(registered(), slider_layer("plant.command_rate_limits={ax: 2, ay: 2}"))
    env.reset(seed=0)
    last = [env.step([-2.0, -2.0])[-1]["safety"].command for _ in range(steps)][-1]
    twin = duplicate(env)
    assert twin.layer is not env.layer and twin.layer.ball.samples == env.layer.ball.samples
    assert np.abs(twin.step([2.0, 2.0])[-1]["safety"].command - last).max() <= 0.1 + 1e-6


def test_environments_made_from_one_spec_each_keep_their_rate_limit_and_their_limits():
    layer = slider_layer("plant.command_rate_limits={ax: 20, ay: 20}")
    envs = gymnasium.make_vec(SafetyWrapper(registered(), layer).spec, 3, vectorization_mode="sync")
    envs.reset(seed=0)
    steps = [envs.step(np.array([[2.0, 2.0], [-2.0, -2.0], [2.0, -2.0]])) for _ in range(39)]
    commands = np.array([[each.command for each in step[-1]["safety"]] for step in steps])
    assert np.abs(np.diff(commands, axis=0)).max() <= 1 + 1e-6
    assert max(step[0][:, :2].max() for step in steps) < 1 and steps[-1][0][1, 0] < 0.5


def test_wrappers_that_take_turns_share_what_their_layer_learns():
    layer = slider_layer()
    for env in (SafetyWrapper(registered(), layer), SafetyWrapper(registered(), layer)):
        env.reset(seed=0)
        while not env.step([-0.5, 0.0])[3]:
            assert env.layer is layer
    assert layer.ball.samples > 40


def test_an_environment_with_another_time_step_is_refused():
    with pytest.raises(InputError, match=r"lasts 0.05 s, but plant.dt is 0.02"):
        SafetyWrapper(registered(), slider_layer("plant.dt=0.02"))


def test_a_layer_on_a_plant_beside_its_file_opens_in_another_process():
    layer = SafetyLayer.load("quadrotor")
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).step([0.0] * 6, [5, 0]).command.shape)"
    assert subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(layer)) == b"(2,)\n"
