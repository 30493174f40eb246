"""Plants that must balance. benchmarks/balancing.py has the statistics."""

import numpy as np
import pytest

from benchmarks.balancing import POLE, gentle, hostile, room_used, scenario
from safelin_ros import InputError, Plant, SafetyLayer
from safelin_ros.filter.balancing import resting
from safelin_ros.kernels import backups
from safelin_ros.learning.local import LocalModel
from safelin_ros.plants.cart_pole import CartPole
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

PUSHES = {"Cart-pole": "{force: 5}", "Quadrotor": "{thrust: 5, torque: 0.02}", "Lane": "{steering: 0.01}"}


def pushed(name, *overrides, seed=0, fitted=True, seconds=6.0, baseline=None):
    policy = f"policy={{type: constant, command: {PUSHES[name.split()[0]]}}}"
    return hostile(name, seed, fitted, seconds, baseline, [policy, *overrides])


@pytest.mark.parametrize(("name", "used"), [("Cart-pole", 0.9), ("Quadrotor", 0.95), ("Lane", 0.85)])
def test_from_a_fitted_model_it_is_held_and_uses_its_room(name, used):
    record = pushed(name)
    assert not record.crossed and room_used(record) > used and record.promised.mean() > 0.9
    assert pushed(name, fitted=False, baseline="unfiltered").crossed


@pytest.mark.parametrize("name", ["Cart-pole", "Quadrotor"])
@pytest.mark.parametrize("seed", [1, 2])
def test_from_the_prior_it_survives_hostile_commands_and_comes_to_obey_them(name, seed):
    record = hostile(name, seed, fitted=False, seconds=5.0)
    assert not record.crossed and record.promised[-50:].mean() > 0.5


@pytest.mark.parametrize("name", ["Cart-pole", "Quadrotor"])
def test_gentle_commands_pass_untouched(name):
    assert np.mean(gentle(name, 2, seconds=4.0).statuses == "passed") > 0.95


def test_a_quadrotor_is_held_in_mujoco():
    pytest.importorskip("mujoco")
    record = pushed("Quadrotor in MuJoCo")
    assert not record.crossed and room_used(record) > 0.9


@pytest.mark.parametrize(
    "change",
    [
        "plant.command_rate_limits={force: 300}",
        "simulator.faults.outages=[{time: 2, duration: 0.2}]",
        "simulator.faults.delay=0.06",
        "simulator.faults.drop_rate=0.1",
    ],
)
def test_the_pole_stays_up_under_a_rate_limit_lost_states_or_a_long_delay(change):
    record = pushed("Cart-pole", change, seconds=4.0)
    assert not record.crossed and room_used(record) > 0.3


def test_once_the_pole_is_knocked_over_the_cart_still_keeps_to_its_rail():
    record = pushed("Cart-pole", "simulator.initial_state={angle: 0.25, angular_velocity: 6}", seconds=4.0)
    assert record.closest["lean"] < -1 and record.closest["rail"] > 0 and not record.promised[:50].any()


class Steadied(CartPole):
    def backup(self, state):
        return ((state - [0.5, 0, 0, 0]) @ [8.0, 70.0, 10.0, 14.0])[..., None]


class Failing(Steadied):
    def backup(self, state):
        return np.where(np.abs(state[..., :1]) > 5, np.nan, super().backup(state))


@pytest.mark.parametrize("kind", ["cart_pole", f"{__name__}:Failing"])
@pytest.mark.parametrize("state", [[9.0, 0.1, 0, 0], [0, 3.0, 0, 1e3], [1e12, -1e9, 1e15, 1e100]])
def test_from_any_state_the_command_is_finite_and_unpromised_and_it_recovers(kind, state):
    layer = SafetyLayer(Scenario.load("cart_pole_rail", [*POLE, f"plant.type={kind}"]))
    decision = layer.step(state, [5.0])
    assert abs(decision.command.item()) <= 15 and not decision.promised
    assert [layer.step([0, 0.02, 0, 0], [0.0]).command.item() for _ in range(2)][-1] > -15


class Misshapen(CartPole):
    def backup(self, state):
        return state[..., 0]


def test_a_plants_own_backup_takes_the_place_of_the_derived_one():
    own = scenario("Cart-pole", 0, True, f"plant.type={__name__}:Steadied", "simulator.type=cart_pole")
    record = Loop(own).run(lambda time, state: [5.0], 3.0, detail=False)
    assert not record.crossed and room_used(record) > 0.4 and record.promised.mean() > 0.8
    layer, state = SafetyLayer(own), np.array([0.1, 0.02, 0, 0])
    assert layer.step(state, [15.0]).command == pytest.approx(own.plant.backup(state))
    with pytest.raises(InputError, match=r"backup returns shape \(\)"):
        Scenario.load("cart_pole_rail", [f"plant.type={__name__}:Misshapen"])


@pytest.mark.parametrize(
    "name", ["pendulum", "point_mass", "cart_pole_rail", "swing_up", "car", "windy_field"]
)
def test_a_plant_that_one_step_can_hold_keeps_that_certificate(name):
    assert Scenario.load(name).room is None


def test_the_slopes_of_the_learned_model_are_those_of_its_steps():
    loaded, rng = Scenario.load("quadrotor"), np.random.default_rng(0)
    weights, points = loaded.simulated_ball().current.weights, np.hstack(loaded.plant.sample(rng, 20))
    near = points + 1e-3 * rng.standard_normal(points.shape)
    maps = LocalModel(loaded.dynamics, weights).linearise(points)[0]
    found = (maps[..., :-1] @ near[..., None])[..., 0] + maps[..., -1]
    np.testing.assert_allclose(found, loaded.dynamics.step(weights, near[:, :6], near[:, 6:]), atol=1e-5)


@pytest.mark.parametrize("delay", [0, 2])
def test_the_tube_is_what_errors_in_the_model_and_noise_do_to_a_delayed_loop(delay):
    a, gain, steps, rng = 1.1, -0.5, 12, np.random.default_rng(0)

    def spread(bias, noise):
        """The law predicts through the commands in flight, as the filter does."""
        x, flight = np.zeros(20_000), [0.0] * (delay + 1)
        for step in range(steps):
            ahead = a**delay * x + sum(a ** (delay - 1 - i) * u for i, u in enumerate(flight[1:]))
            flight = [*flight[1:], gain * ahead * (step > 0)]
            x = a * x + flight[0] + bias + noise * rng.standard_normal(len(x))
        return np.sqrt(np.mean(x * x))

    system = np.array([[[a, 1.0, 0.0]]]), np.zeros(steps, int), np.full((steps, 1, 1), gain)
    of_model, of_noise = backups.widths(*system, np.full((1, 1, 1), 0.1), np.ones(1), np.zeros(1), delay, 1)
    for width, truth in ((of_model, spread(0.1, 0)), (of_noise, spread(0, 1))):
        assert 0.97 * truth < width[-1, 0] < 1.2 * truth


def test_doubt_noise_and_a_delay_that_is_still_possible_each_take_from_the_slack():
    loaded = Scenario.load("cart_pole_rail", POLE)
    ball = loaded.simulated_ball()

    def slack(ball=ball, **changes):
        condition = loaded.condition(ball)
        situation = resting(condition, np.array([0.5, 0.1, 0, 0, 0]))
        belief = situation.belief._replace(**changes)
        return (
            loaded.certificate(condition).slack(situation._replace(belief=belief), np.array([[-5.0]])).min()
        )

    noise = loaded.condition(ball).noise
    assert slack(ball.after_change(1)) < slack() - 0.02
    assert slack(noise=noise._replace(persistent=2 * noise.persistent)) < slack() - 0.02
    assert slack(noise=noise._replace(doubt=5 * noise.persistent)) < slack() - 0.02
    assert slack(delays=(0, 4)) < slack() - 0.02


class Creeper(Plant):
    """Its backup leaves it moving at `creep`."""

    states, commands = ("x",), ("speed",)
    creep: float = 0.0

    def step(self, state, command):
        return state + self.dt * command

    def backup(self, state):
        return 0 * state + self.creep


def creeper_slack(creep, speed):
    plant = {"type": f"{__name__}:Creeper", "dt": 0.1, "command_limits": {"speed": [-1, 1]}}
    track = {"type": "bounds", "state": "x", "min": -10, "max": 10}
    loaded = Scenario({"plant": {**plant, "parameters": {"creep": creep}}, "barriers": {"track": track}})
    points = loaded.plant.sample(np.random.default_rng(0), 5000)
    condition = loaded.condition(loaded.fit(*points, loaded.plant.step(*points)))
    return loaded.certificate(condition).slack(resting(condition, np.zeros(2)), np.array([[speed]]))[0]


def test_a_command_stands_for_two_ticks_and_a_hundredth_of_the_room_is_kept():
    assert creeper_slack(0.0, 1.0) == pytest.approx([0.99, 0.99 - 0.2 / 10, 1.0], abs=2e-3)


def test_a_path_that_has_not_come_to_rest_is_taken_to_go_on_and_fails():
    _, ahead, resting_row = creeper_slack(1.0, 1.0)
    assert ahead == pytest.approx(0.99 - 1.25 * 4 / 10, abs=5e-3) and resting_row < 0
