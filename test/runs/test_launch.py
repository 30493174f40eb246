"""What can be checked of the launch files without `launch`, which no registry has."""

import ast
import json
import sys
from pathlib import Path

import pytest

from safelin_ros.cli import plan
from safelin_ros.runs.launch_arguments import ARGUMENTS, TOPICS, full_namespace, own_values
from safelin_ros.scenario.ros import Topics

ROOT = Path(__file__).parents[2]
BLANK = dict.fromkeys(ARGUMENTS, "")


def foreign_imports(path, seen):
    """The packages that importing `path` brings in, through all of our own modules."""
    for node in ast.parse(path.read_text()).body:
        for name in [node.module] if isinstance(node, ast.ImportFrom) else getattr(node, "names", ()):
            parts = getattr(name, "name", name).split(".")
            if parts[0] != "safelin_ros":
                yield parts[0]
                continue
            packages = [ROOT.joinpath(*parts[:end], "__init__.py") for end in range(1, len(parts) + 1)]
            for file in {*filter(Path.is_file, [*packages, ROOT.joinpath(*parts).with_suffix(".py")])} - seen:
                seen.add(file)
                yield from foreign_imports(file, seen)


@pytest.mark.parametrize("path", [*sorted(ROOT.glob("launch/*.py")), ROOT / "safelin_ros/ros/viewer.py"])
def test_what_runs_on_the_systems_python_imports_only_what_ros_brings(path):
    found = set(foreign_imports(path, set())) - sys.stdlib_module_names
    assert found and found <= {"launch", "launch_ros", "rclpy"}


def test_every_topic_has_a_launch_argument():
    assert set(TOPICS) == set(Topics.model_fields)


def test_a_parents_own_arguments_are_not_taken_for_ours():
    scope = BLANK | {"model": "robot.urdf", "scan": "true", "use_sim_time": "true", "command": "safe"}
    values, ignored = own_values(scope, BLANK, passed=["command"])
    assert values == BLANK | {"use_sim_time": "true", "command": "safe"}
    assert ignored == ["model", "scan"]


@pytest.mark.parametrize(
    ("pushed", "given", "passed", "expected"),
    [
        ("", "", False, ""),
        ("", "left", False, "/left"),
        ("/fleet", "", False, "/fleet"),
        ("/fleet", "left", True, "/fleet/left"),
        ("/fleet/left", "left", True, "/fleet/left"),
        ("/left/arm", "left", False, "/left/arm"),
        ("/fleet", "/left", True, "/left"),
    ],
)
def test_a_pushed_namespace_is_neither_lost_nor_doubled(pushed, given, passed, expected):
    assert full_namespace(pushed, given, passed) == expected


def planned(monkeypatch, folder, without=(), **given):
    request = {"given": BLANK | given, "without": list(without), "folder": str(folder)}
    monkeypatch.setattr(sys, "argv", ["safelin_plan", json.dumps(request)])
    return plan.main()


def test_a_robots_plan_restarts_its_helpers_and_hands_each_node_the_parameter_file(monkeypatch, tmp_path):
    (file := tmp_path / "params.yaml").touch()
    given = {"scenario": "diff_drive", "params_file": str(file), "command": "safe"}
    assert planned(monkeypatch, tmp_path, ["simulator", "policy"], **given) == 0
    nodes = json.loads((tmp_path / "plan.json").read_text())["nodes"]
    assert {node["name"] for node in nodes if node["restarted"]} == {"dynamics_estimator", "watchdog"}
    assert all(
        str(file) in node["arguments"] and "command='safe'" in str(node["arguments"]).replace("\\", "")
        for node in nodes
    )


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"seed": "x"}, "whole number"),
        ({"params_file": "none.yaml"}, "no file"),
        ({"set": "a='b"}, "quotation"),
    ],
)
def test_a_bad_launch_argument_is_named(monkeypatch, tmp_path, capsys, given, cause):
    assert planned(monkeypatch, tmp_path, scenario="pendulum", **given) == 2
    assert cause in capsys.readouterr().err
