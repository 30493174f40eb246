import json

import pytest

from safelin_ros.cli.main import main
from safelin_ros.policies import PoLsbe
from safelin_ros.runs.learn import Training
from safelin_ros.scenario import Scenario


@pytest.fixture
def learn(capsys):
    def run(*arguments, code=0):
        assert main(["learn", *map(str, arguments), "--json"]) == code
        return json.loads(capsys.readouterr().out)

    return run


def test_a_resumed_run_is_good_from_its_first_episode_and_the_earlier_files_are_kept(learn, tmp_path):
    first = learn("swing_up", "--episodes", 2, "--out", tmp_path)
    saved = (tmp_path / "model.npz").read_bytes()
    resumed = learn("swing_up", "--episodes", 1, "--out", tmp_path, "--model", tmp_path / "model.npz")
    assert first["violations"] == 0 and len(first["episode_costs"]) == len(first["oracle_costs"]) == 2
    assert resumed["episode_costs"][0] < 1.1 * resumed["oracle_costs"][0] < first["episode_costs"][0]
    assert (tmp_path / "earlier/1/model.npz").read_bytes() == saved
    assert (tmp_path / "learning.png").read_bytes().startswith(b"\x89PNG")


def test_one_seed_gives_one_run(learn):
    runs = [learn("swing_up", "--episodes", 1, "--no-oracle", "--seed", seed) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert runs[0]["oracle_costs"] is None


def test_a_crossed_limit_gives_exit_code_1(capsys):
    assert main(["learn", "swing_up", "--episodes", "1", "--set", "barriers.overshoot.max=0.5"]) == 1
    assert "crossed in 1 of 1 episodes" in capsys.readouterr().out


def test_routes_resume_with_the_model(learn, tmp_path):
    learn("changing_routes", "--episodes", 3, "--out", tmp_path, "--no-oracle")
    result = learn("changing_routes", "--episodes", 2, "--out", tmp_path, "--model", tmp_path / "model.npz")
    assert PoLsbe.load(tmp_path / "model.routes.npz").episodes_finished == 5
    assert "best fixed route" in result["oracle"]


def test_an_interrupted_run_keeps_what_it_learned(tmp_path, monkeypatch):
    episode = Training.episode

    def interrupted(training):
        episode(training)
        raise KeyboardInterrupt

    monkeypatch.setattr(Training, "episode", interrupted)
    assert main(["learn", "swing_up", "--out", str(tmp_path)]) == 3
    assert Scenario.load("swing_up").ball(tmp_path / "model.npz").samples > 40


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pendulum"], "does not learn"),
        (["swing_up", "--set", "simulator=null"], "nothing to simulate"),
        (["swing_up", "--model", "absent.npz"], "cannot read"),
    ],
)
def test_bad_input_gives_exit_code_2_and_writes_nothing(arguments, message, tmp_path, capsys):
    assert main(["learn", *arguments, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
