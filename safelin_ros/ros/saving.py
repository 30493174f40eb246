"""Where the estimator keeps what it learns."""

import os
import time
from pathlib import Path

from safelin_ros.errors import InputError
from safelin_ros.learning.model_file import load_model
from safelin_ros.scenario import Scenario


def save_path(scenario: Scenario, model: str, namespace: str) -> Path:
    """`learning.save_path`, or else a new file under `$ROS_HOME/safelin`. Never a model that was fitted."""
    chosen = scenario.settings.learning.save_path
    if chosen is None:
        folder = Path(os.environ.get("ROS_HOME") or "~/.ros", "safelin", namespace.strip("/")).expanduser()
        return folder / f"{scenario.name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.npz"
    path = scenario.directory / Path(chosen).expanduser()
    if path.exists() and not _may_replace(path, scenario, model):
        raise InputError(
            f"learning.save_path: {path} is the model in use, a fitted model or some other file, "
            "and would be overwritten. Choose another path."
        )
    return path


def _may_replace(path: Path, scenario: Scenario, model: str) -> bool:
    """Only what an estimator saved earlier for this scenario may be replaced."""
    try:
        ball = load_model(path, scenario.dynamics)
    except InputError:
        return False
    fitted = ball.initial is not None and ball.initial.count == ball.current.count
    return not fitted and not (model and path.samefile(model))
