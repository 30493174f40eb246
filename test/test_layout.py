import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "safelin_ros"
ORDER = [
    *("kernels", "plants", "learning", "estimation", "world", "limits", "filter", "policies", "simulation"),
    *("scenario", "layer", "messages", "recording", "fitting", "reports", "runs", "ros", "cli"),
]


def imports(folder):
    for path in (PACKAGE / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.name, (prefix + alias.name).split(".")) for alias in node.names)


@pytest.mark.parametrize("folder", ORDER)
def test_a_folder_imports_only_from_those_above_it_and_only_one_imports_ros(folder):
    below = ORDER[ORDER.index(folder) + 1 :]
    for file, parts in imports(folder):
        assert not (parts[0] == "safelin_ros" and parts[1] in below), file
        assert folder == "ros" or not (parts[0] in ("rclpy", "launch") or parts[0].endswith("_msgs")), file
