import numpy as np
import pytest

from safelin_ros.errors import InputError
from safelin_ros.learning.ball import Ball
from safelin_ros.scenario import Scenario


@pytest.mark.parametrize(
    ("name", "share"), [("pendulum", 1e-4), ("point_mass", 1e-3), ("cart_pole_rail", 0.01)]
)
def test_wrong_parameters_lie_in_the_span_of_the_features(name, share):
    scenario = Scenario.load(name)
    dynamics, truth = scenario.dynamics, scenario.simulator().plant
    states, commands = scenario.plant.sample(np.random.default_rng(0), 3000)
    after = truth.step(states, commands)
    weights = Ball.prior(dynamics).with_samples(dynamics, states, commands, after).current.weights
    missed = np.abs(after - scenario.plant.step(states, commands)).max(axis=0)
    assert (np.abs(after - dynamics.step(weights, states, commands)).max(axis=0) < share * missed).all()


def test_a_cart_pole_without_friction_keeps_its_energy_and_momentum():
    plant = Scenario.load("cart_pole_rail", ["plant.dt=0.0002"]).plant

    def invariants(state):
        _, angle, velocity, spin = state
        along, up = velocity + plant.length * spin * np.cos(angle), -plant.length * spin * np.sin(angle)
        kinetic = (plant.cart_mass * velocity**2 + plant.pole_mass * (along**2 + up**2)) / 2
        height = plant.pole_mass * plant.gravity * plant.length * np.cos(angle)
        return kinetic + height, plant.cart_mass * velocity + plant.pole_mass * along

    state = start = np.array([0.0, 0.5, 0.3, 0.0])
    for _ in range(5000):
        state = plant.step(state, np.zeros(1))
    assert state[1] > 3
    np.testing.assert_allclose(invariants(state), invariants(start), atol=3e-3)


def test_a_difference_of_angles_takes_the_short_way_round():
    plant = Scenario.load("pendulum").plant
    difference = plant.difference(np.array([-3.1, 9.0]), np.array([3.1, 1.0]))
    np.testing.assert_allclose(difference, [2 * np.pi - 6.2, 8.0])


def test_a_stop_command_outside_the_limits_is_refused():
    with pytest.raises(InputError, match=r"stop_command\.torque"):
        Scenario.load("pendulum", ["plant.stop_command.torque=20"])
