import json

import numpy as np
import pytest

from benchmarks.fit import real_logs, replays
from benchmarks.fit.driving import drive, pendulum_driver, write_csv
from safelin_ros.cli.main import main
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario


def replayed(capsys, *arguments):
    capsys.readouterr()
    code = main(["replay", *map(str, arguments), "--json"])
    return code, json.loads(capsys.readouterr().out)


def assert_safe_ticks_pass_and_the_forecast_holds(result):
    assert result.cut < 0.05
    for name in "xy":
        found = result.forecast["states"][name]
        assert found["left"] <= 0.01 * result.forecast["count"]
        assert found["half_width"] <= max(0.06, 4 * found["p99_error"])


@pytest.mark.skipif(not real_logs.DATA.is_dir(), reason="the third-party logs are not in ../shared/data")
@pytest.mark.parametrize("fitted", [False, True])
@pytest.mark.parametrize("which", [0, 1])
def test_a_real_neato_is_left_alone_where_it_was_safe(which, fitted):
    cases = replays.neatos()
    result = replays.judge(*cases[which], cases[1 - which][1] if fitted else None)
    assert_safe_ticks_pass_and_the_forecast_holds(result)


@pytest.mark.parametrize("fitted", [False, True])
def test_a_simulated_turtlebot_is_left_alone_where_it_was_safe(fitted):
    other = replays.turtlebot(3, 20)[1] if fitted else None
    assert_safe_ticks_pass_and_the_forecast_holds(replays.judge(*replays.turtlebot(2, 30), other))


def test_it_names_the_barrier_that_would_have_saved_a_monitored_run(tmp_path, capsys):
    post = "barriers={post: {type: circles, circles: [[2.5, 0.1, 0.5]]}}"
    overrides = ["safety.monitor_only=true", "simulator.initial_samples=0", post]
    options = [f"--set={each}" for each in overrides]
    assert main(["sim", "diff_drive", "--duration=6", "--out", str(tmp_path), *options]) == 1
    code, result = replayed(capsys, "diff_drive", tmp_path, *options, "--out", tmp_path / "replay")
    first = result["logs"][0]["interventions"][0]
    monitored = Loop(Scenario.load("diff_drive", overrides)).run(duration=6, detail=False)
    assert code == 1 and first["reason"] == "held back by barrier 'post'"
    assert first["start"] == pytest.approx(
        monitored.times[np.argmax(monitored.statuses != "passed")], abs=0.06
    )
    assert result["shares"]["passed"] == pytest.approx(np.mean(monitored.statuses == "passed"), abs=0.02)
    assert "post" in (tmp_path / "replay" / "report.html").read_text()


@pytest.fixture
def log(tmp_path):
    scenario = Scenario.load("pendulum")
    rows = drive(scenario, pendulum_driver(), 6.0)
    return write_csv(tmp_path / "log.csv", scenario.plant, np.delete(rows, slice(150, 180), axis=0))


def test_each_log_is_replayed_by_itself_and_a_gap_in_it_is_a_stop(log, capsys):
    code, result = replayed(capsys, "pendulum", log, log)
    first, second = result["logs"]
    assert code == 0 and first == second
    assert "no new state for 0.25 s" in [each["reason"] for each in first["interventions"]]
    assert first["forecast"]["count"] > 200


def test_a_log_with_no_scans_is_refused_where_a_barrier_needs_them(tmp_path, capsys):
    scenario = Scenario.load("diff_drive")
    log = write_csv(tmp_path / "log.csv", scenario.plant, drive(scenario, lambda *_: np.full(2, 0.2), 2.0))
    assert main(["replay", "diff_drive", str(log)]) == 2
    assert "holds no scans, and barrier 'lidar' needs them" in capsys.readouterr().err
