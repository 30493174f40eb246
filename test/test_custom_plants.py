"""The car, the examples in docs/custom-plants.md, and the mistakes that people make in following them."""

import re
from pathlib import Path

import numpy as np
import pytest

from benchmarks.balancing import POLE
from safelin_ros import InputError, SafetyLayer
from safelin_ros.cli.main import main
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

ROOT = Path(__file__).resolve().parents[1]
PAGE = (ROOT / "docs" / "custom-plants.md").read_text()
PLANT, BACKUP, BARRIER, GRADIENT, GYMNASIUM = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
SECTIONS = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
CODE = PLANT + BARRIER + GRADIENT


def load(folder, code=CODE, overrides=()):
    (folder / "car.py").write_text(code)
    (folder / "mine.yaml").write_text("".join(SECTIONS))
    return SafetyLayer.load(folder / "mine.yaml", overrides=overrides)


def test_the_page_shows_the_shipped_files():
    assert all(block in (ROOT / "config" / "car.py").read_text() for block in (PLANT, BARRIER))
    assert all(block in (ROOT / "config" / "car.yaml").read_text() for block in SECTIONS)


@pytest.mark.parametrize("command", ["check", "sim"])
def test_the_pages_commands_pass(command):
    assert main([command, "car"]) == 0


def test_the_pages_backup_holds_a_cart_pole(tmp_path):
    (tmp_path / "own.py").write_text(BACKUP)
    (file := tmp_path / "own.yaml").write_text((ROOT / "config" / "cart_pole_rail.yaml").read_text())
    layer = SafetyLayer.load(file, overrides=[*POLE, "plant.type=own:Steadied"])
    assert layer.step([0.0, 0.1, 0.0, 0.0], [-15.0]).command == pytest.approx([7.0])


@pytest.mark.parametrize("seed", range(3))
def test_the_car_comes_near_its_limits_and_skids_only_without_the_filter(seed):
    scenario = Scenario.load("car")
    closest = Loop(scenario, seed).run(detail=False).closest
    assert 0 < closest["speed"] < 0.2 and 0 < closest["grip"] < 1.0
    for baseline in ("unfiltered", "unlearned"):
        assert Loop(scenario, seed, baseline=baseline).run(detail=False).closest["grip"] < 0


def test_a_written_gradient_gives_the_same_command(tmp_path):
    numeric, written = (
        load(tmp_path, overrides=[f"barriers.grip.type=car:{name}"]).step([1.2, 0.5], [0.1, 1.0])
        for name in ("Grip", "FastGrip")
    )
    assert numeric.barrier == "grip"
    assert written.command == pytest.approx(numeric.command, abs=1e-4)


def test_the_gymnasium_example_holds_full_torque_within_the_limit():
    pytest.importorskip("gymnasium")
    names = {}
    exec(GYMNASIUM, names)
    assert names["info"]["safety"].status == "corrected"
    assert 0.5 < names["angle_and_velocity"](names["observation"])[0] < 1.0


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("self.wheelbase], axis=-1)", "self.wheelbase])", r"Car.step gives shape.*axis=-1"),
        ("[speed + gained, speed", "[speed, speed + gained, speed", r"Car.step returns shape \(3,\).*\(2,\)"),
        (
            "steering = state[..., 0], command",
            "steering = state[0], command",
            r"Car.step.*state\[\.\.\., i\]",
        ),
        ("def step", "def advance", r"write step\(self, state, command\)"),
        ("/ self.mass", "/ self.weight", "Car.step.*weight"),
        ("np.tanh(30 * speed)", "speed * np.nan", "Car.features returned NaN"),
        ("np.tanh(30 * speed)", "1.0", "Car.features failed"),
        ("self.lock * steering", "self.lock", "'steering' has no effect"),
        ('"yaw_rate": (-4.0', '"yawrate": (-4.0', "did you mean 'yaw_rate'"),
        ("class Car(Plant)", "class Car", "subclass of safelin_ros.Plant"),
        ("sideways], axis=-1)", "sideways])", r"Grip.value gives shape.*axis=-1"),
        (
            "slope], axis=-2)",
            "slope], axis=-2)[..., 0, :]",
            r"gradient returns shape \(2,\); expected \(2, 2\)",
        ),
        ("[-slope, slope]", "[slope, -slope]", "gradient is not the slope"),
    ],
)
def test_a_mistake_is_named_at_load(tmp_path, right, wrong, message):
    assert CODE.count(right) == 1
    with pytest.raises(InputError, match=message):
        load(tmp_path, CODE.replace(right, wrong), ["barriers.grip.type=car:FastGrip"])


def test_features_are_optional(tmp_path):
    layer = load(tmp_path, CODE.replace("def features", "def unused"))
    assert layer.predict(np.zeros(2), [0.158, 0.0])[0] == pytest.approx([0.1, 0.0])


SLED = """
import numpy as np
from safelin_ros import Plant

class Sled(Plant):
    states, commands, rates = ("x", "v"), ("force",), {"x": "v"}

    def step(self, state, command):
        return state + self.dt * np.stack([state[..., 1], command[..., 0]], axis=-1)
"""


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('{"x": "v"}', "{}", "write rates = {'x'"),
        ('{"x": "v"}', '{"v": "x"}', "write rates = {'x'"),
        ('("force",)', '("force")', "tuples of different names"),
        ("return state +", "state[..., 0] += 1e-3; return state +", "changes its arguments"),
        (
            "    def step",
            "    linear = True\n    def features(self, x, u): return x**2\n    def step",
            "affine",
        ),
    ],
)
def test_a_description_that_would_make_the_filter_brake_too_late_is_refused(tmp_path, right, wrong, message):
    (tmp_path / "sled.py").write_text(SLED.replace(right, wrong))
    document = {
        "plant": {"type": "sled:Sled", "dt": 0.02, "command_limits": {"force": [-1, 1]}},
        "barriers": {"end": {"type": "bounds", "state": "x", "max": 1}},
    }
    with pytest.raises(InputError, match=message):
        Scenario(document, tmp_path / "sled.yaml")


def test_an_init_that_cannot_be_called_is_named(tmp_path):
    code = f"{CODE}\n\nclass Mine(Grip):\n    def __init__(self, limit):\n        self.limit = limit\n"
    with pytest.raises(InputError, match=r"car:Mine has an __init__ .* prepare"):
        load(tmp_path, code, ["barriers.grip.type=car:Mine"])
