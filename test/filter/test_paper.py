import numpy as np
import pytest

from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

PAPER = ["safety.rule=paper", "barriers={speed: {type: bounds, state: velocity, max: 2.0}}"]
SOFT_MOTOR = """
import numpy as np
from safelin_ros.plants.pendulum import Pendulum

class Soft(Pendulum):
    def features(self, state, command):
        return np.concatenate([super().features(state, command), np.sin(command / 5)], axis=-1)
"""


def test_the_slack_is_equation_11():
    scenario = Scenario.load("pendulum", PAPER)
    condition = scenario.condition(scenario.simulated_ball())
    state, command, model = np.array([0.2, 0.5]), np.array([1.0]), condition.model
    condition.at(state)
    margin = model.confidence.noise.max() * np.sqrt(2 * 2 * np.log(500 * 2 / 0.005))
    expected = (
        2 - scenario.dynamics.step(model.weights, state, command)[1] - margin - np.exp(-0.1) * (2 - 0.5)
    )
    assert condition.slack(model.points(state, command[None])).item() == pytest.approx(expected)
    lam = model.confidence.noise.max() ** 2 / (scenario.dynamics.norm_bound**2).sum()
    assert model.ball.current.regularizer == pytest.approx(lam, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_theorem_1_bounds_h_from_below_for_any_model_in_the_ball(seed):
    limit = "barriers={speed: {type: bounds, state: vx, max: 1.0}}"
    overrides = [
        "safety.rule=paper",
        limit,
        "simulator.initial_samples=40",
        "policy={type: constant, command: {ax: 3}}",
    ]
    scenario = Scenario.load("point_mass", overrides)
    loop = Loop(scenario, seed)
    loop.learns, model = False, loop.core.tracker.model
    model.adopt(model.confidence.sample(np.random.default_rng(seed), 30.0))
    assert not np.allclose(model.weights, model.confidence.center)
    record = loop.run(scenario.policy().act, duration=3.0, detail=False)
    predicted = scenario.dynamics.step(model.weights, record.states, record.commands)
    error = np.abs(predicted - loop.simulator.plant.step(record.states, record.commands))[:, 2].max()
    assert record.closest["speed"] >= -error / loop.core.certificate.condition.eta
    assert Loop(scenario, seed, baseline="unfiltered").run(duration=3.0).closest["speed"] < -3


def test_equation_18_implies_equation_11_for_every_command(tmp_path):
    (tmp_path / "soft.py").write_text(SOFT_MOTOR)
    (tmp_path / "soft.yaml").write_text(Scenario.load("pendulum").path.read_text())
    scenario = Scenario.load(
        tmp_path / "soft.yaml", [*PAPER, "plant.type=soft:Soft", "safety.paper_noise=barrier"]
    )
    condition = scenario.condition(scenario.simulated_ball())
    assert not scenario.dynamics.affine_in_command
    states, commands = scenario.plant.sample(np.random.default_rng(0), 50)
    for state in states[:10]:
        condition.at(state)
        points = condition.model.points(state, commands)
        bound = condition.slack(points)
        assert (bound < condition.mean_slack(points)).all()
        assert np.polyfit(commands[:, 0], bound[:, 0], 2)[0] == pytest.approx(
            0, abs=1e-9
        )  # linear in the command
