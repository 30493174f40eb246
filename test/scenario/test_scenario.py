import time

import pytest

from safelin_ros import InputError, SafetyLayer
from safelin_ros.resources import config_directory
from safelin_ros.scenario import Scenario

TEXT = (config_directory() / "pendulum.yaml").read_text()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("safety.rsk=0.1", r"safety\.rsk: unknown key 'rsk': did you mean 'risk'"),
        ("safety.risk=2", r"safety\.risk: .*less than 1"),
        ("safety.risk=.nan", r"safety\.risk"),
        ("safety.decay_rate=yes", r"safety\.decay_rate: .*true or false"),
        ("plant.dt=0", r"plant\.dt"),
        ("plant.type=pendulem", "did you mean 'pendulum'"),
        ("plant.type=nowhere:Thing", "cannot import 'nowhere'"),
        ("plant.type=os:getcwd", "must be a subclass"),
        ("plant.parameters.mas=1", r"plant\.parameters\.mas: .*did you mean 'mass'"),
        ("plant.parameters.mass=-1", r"plant\.parameters\.mass: .*greater than 0"),
        ("plant.command_limits={}", r"plant\.command_limits\.torque: is required"),
        ("plant.command_limits.torque=[3, -3]", "low below high"),
        ("barriers={}", "barriers"),
        ("barriers.swing.state=angel", r"barriers\.swing: .*did you mean 'angle'"),
        ("barriers.swing.maximum=1", r"barriers\.swing\.maximum: unknown key"),
        ("barriers.swing.min=2", "must be below max"),
        ("barriers.pillar={type: circles, circles: [[0, 0, 1]]}", r"barriers\.pillar: unknown state 'x'"),
        ("simulator.parameters.weight=1", r"simulator\.parameters\.weight"),
        ("simulator.noise.speed=1", r"simulator\.noise: unknown state 'speed'"),
        ("policy.target.angel=1", r"policy\.target"),
        ("ros.topics.command=nominal_command", "must differ"),
        ("plant.dt.more=1", "holds a value"),
        ("plant.dt", "key.path=value"),
    ],
)
def test_a_mistake_is_refused_with_its_name(override, message):
    with pytest.raises(InputError, match=message):
        Scenario.load("pendulum", [override]).check_all()


@pytest.mark.parametrize(("text", "value"), [("1", 1.0), ("1.0", 1.0), ("1e-3", 0.001)])
def test_numbers_work_however_they_are_written(text, value):
    scenario = Scenario.load("pendulum", [f"plant.parameters.damping={text}", f"barriers.swing.max={text}"])
    assert scenario.plant.damping == scenario.barriers()[0].max == value


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_scenario(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    assert Scenario.load(tmp_path / "a.yaml").settings == Scenario.load("pendulum").settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("  speed:", "  swing:"), "'swing' appears twice"),
        ("", "should hold sections"),
        ("plant:\n\ttype: pendulum", "not valid YAML"),
        ("plant: !!python/name:os.getcwd", "not valid YAML"),
        ("a: &a [*a]", "refers to itself"),
        ("a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "limit"),
        ("#" * 5_000_000, "limit"),
    ],
    ids=["repeated", "empty", "tab", "tag", "cycle", "aliases", "large"],
)
def test_a_broken_file_is_refused_quickly_with_its_cause(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    started = time.process_time()
    with pytest.raises(InputError, match=message):
        Scenario.load(tmp_path / "a.yaml")
    assert time.process_time() - started < 3


def test_a_torque_plant_on_hardware_must_state_its_stop_command():
    with pytest.raises(InputError, match="stop_command is required"):
        Scenario.load("pendulum", ["simulator=null", "plant.stop_command=null"]).check_for_hardware()


def test_the_filter_is_the_same_whatever_the_truth_is():
    ball = Scenario.load("pendulum").simulated_ball()
    commands = [
        SafetyLayer(Scenario.load("pendulum", [truth]), ball).step([0.8, 0.2], [5.0]).command.tolist()
        for truth in ("simulator=null", "simulator.parameters.mass=9", "simulator.noise.velocity=1")
    ]
    assert commands[0] == commands[1] == commands[2]
