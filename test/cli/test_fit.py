import pytest

from benchmarks.fit.driving import drive, pendulum_driver, safelin_fit, write_csv
from safelin_ros import SafetyLayer
from safelin_ros.cli.main import main
from safelin_ros.scenario import Scenario


@pytest.fixture
def log(tmp_path):
    scenario = Scenario.load("pendulum", ["simulator.faults.delay=0.04"])
    return write_csv(tmp_path / "log.csv", scenario.plant, drive(scenario, pendulum_driver(), 4.0))


def test_it_prints_its_findings_and_writes_a_model_that_carries_the_delay(log, tmp_path, capsys):
    assert main(["fit", "pendulum", str(log), "--out", str(tmp_path / "rig.npz")]) == 0
    printed = capsys.readouterr().out
    for text in ("Command delay: 40 ms", "noise", "held-out error", "nominal model", "99% bound covers"):
        assert text in printed
    assert SafetyLayer.load("pendulum", tmp_path / "rig.npz").core.tracker.model.stated_delay == 2


def test_logs_add_up_but_one_that_is_named_twice_counts_once(log, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text(log.read_text())
    counts = [
        safelin_fit("pendulum", logs, tmp_path / "m.npz")["samples"] for logs in ([log, log], [log, other])
    ]
    assert counts == [197, 394]


def test_a_recorded_run_can_be_fitted(tmp_path):
    overrides = ["--set", "policy={type: random}", "--set", "simulator.duration=4"]
    assert main(["sim", "pendulum", "--out", str(tmp_path / "run"), *overrides]) == 0
    result = safelin_fit("pendulum", [tmp_path / "run"], tmp_path / "m.npz")
    assert result["delay"]["steps"] == 0
    assert result["commands"]["torque"]["gain"] == pytest.approx(0.333 / 0.6, abs=0.05)


@pytest.mark.parametrize("name", ["log.csv", "link.npz", "notes.txt", "."])
def test_out_replaces_nothing_but_a_model(log, tmp_path, name, capsys):
    (tmp_path / "link.npz").symlink_to(log)
    (tmp_path / "notes.txt").write_text("keep")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert main(["fit", "pendulum", str(log), "--out", str(tmp_path / name)]) == 2
    assert "is not a model file" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "text", [None, "", "time,angle,velocity,torque\n", "time,angle,velocity,torque\n0,0,0,0"]
)
def test_a_missing_or_empty_log_exits_2_and_leaves_the_old_model(log, tmp_path, text, capsys):
    model, bad = tmp_path / "m.npz", tmp_path / "bad.csv"
    safelin_fit("pendulum", [log], model)
    before = model.read_bytes()
    if text is not None:
        bad.write_text(text)
    assert main(["fit", "pendulum", str(log), str(bad), "--out", str(model)]) == 2
    assert "bad.csv" in capsys.readouterr().err
    assert model.read_bytes() == before
