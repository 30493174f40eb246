import json
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from safelin_ros.cli.main import main
from safelin_ros.scenario import Scenario

NO_ROS = "import sys; sys.modules['rclpy'] = None; from safelin_ros.cli.main import main; sys.exit(main())"


def safelin(capsys, *arguments):
    code = main([*map(str, arguments), "--json"])
    return code, json.loads(capsys.readouterr().out)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sim")
    command = [sys.executable, "-c", NO_ROS, "sim", "pendulum", "--duration=2", "--out", folder]
    return folder, subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_with_no_ros_out_gets_every_file_and_the_summary_shows_both_baselines_crossing(out):
    folder, text = out
    assert {path.name for path in folder.iterdir()} == {"bag", "report.html", "junit.xml", "plot.png"}
    for part in ("pendulum: PASSED", "Closest approach  swing 0.1", "% corrected", "shrank by", "Tick time"):
        assert part in text
    assert text.count("(crossed)") == 2


def test_a_report_judges_the_recording_again_and_keeps_the_earlier_report(out, tmp_path, capsys):
    folder = shutil.copytree(out[0], tmp_path / "out")
    code, result = safelin(capsys, "report", folder, "--set", "expect.min_travel={angle: 1.4}")
    assert code == 1 and result["closest"] == safelin(capsys, "sim", "pendulum", "--duration=2")[1]["closest"]
    page = (folder / "report.html").read_text()
    assert "expect.min_travel" in page and 'id="comparison"' in page
    assert (folder / "earlier/1/report.html").read_bytes() == (out[0] / "report.html").read_bytes()


def test_a_seed_fixes_the_run(capsys):
    first, again, other = (
        safelin(capsys, "sim", "pendulum", "--duration=0.5", "--seed", seed)[1]["final_state"]
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_run_of_too_few_ticks_exits_3(capsys):
    assert safelin(capsys, "sim", "pendulum", "--duration=0.1")[0] == 3


def test_the_replay_command_repeats_a_failed_run_through_a_real_shell(tmp_path, capsys):
    path = shutil.copy(Scenario.load("pendulum").path, tmp_path / "it's $HOME; `x`.yaml")
    options = ["--duration=1.5", "--baseline=unlearned", "--set", "policy.target={'angle': 1.4}", "--seed=7"]
    code, result = safelin(capsys, "sim", path, *options, "--runs=2", "--jobs=1", "--out", tmp_path)
    assert code == 1 and result["violations"] == 2 and [run["seed"] for run in result["failed"]] == [7, 8]
    assert result["scenario"].endswith("(unlearned model)")
    failed = result["failed"][1]
    words = subprocess.check_output(
        ["sh", "-c", f"printf '%s\\n' {failed['replay']}"], text=True
    ).splitlines()
    assert words == shlex.split(failed["replay"])
    assert safelin(capsys, *words[1:])[1]["closest"] == failed["closest"]
    assert failed["replay"] in ElementTree.parse(tmp_path / "junit.xml").findall(".//failure")[1].text


def test_a_clean_batch_exits_0_with_a_bound_above_zero(capsys):
    code, result = safelin(capsys, "sim", "pendulum", "--duration=1", "--runs=2", "--jobs=1")
    assert code == 0 and result["violation_rate"] == 0
    assert result["upper_bound"] == pytest.approx(1 - 0.05**0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--duration=1e9"], "over the limit"),
        (["--runs=1000000000"], "over the limit"),
        (["--jobs=2"], "add --runs"),
        (["--model=missing.npz"], "missing.npz"),
        (["--set=policy=null"], "no `policy:`"),
        (["--set=simulator=null"], "no `simulator:`"),
    ],
)
def test_bad_input_exits_2_and_leaves_the_earlier_run_in_place(tmp_path, capsys, options, cause):
    (tmp_path / "report.html").write_text("earlier")
    assert main(["sim", "pendulum", "--out", str(tmp_path), *options]) == 2
    assert cause in capsys.readouterr().err and (tmp_path / "report.html").read_text() == "earlier"


@pytest.mark.parametrize("name", ["missing", "notes.txt", "junk.mcap", "junk.db3", "."])
def test_a_report_on_what_is_no_bag_exits_2(tmp_path, capsys, name):
    if "." in name[1:]:
        (tmp_path / name).write_text("no recording at all")
    assert main(["report", str(tmp_path / name)]) == 2
    assert str(tmp_path) in capsys.readouterr().err and not (tmp_path / "report.html").exists()
