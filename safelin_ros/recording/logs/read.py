"""Opening a log of any kind."""

from collections.abc import Iterable
from pathlib import Path

from safelin_ros.errors import InputError
from safelin_ros.recording.logs.columns import wanted_columns
from safelin_ros.recording.logs.log import Log
from safelin_ros.scenario import Scenario

BAG_SUFFIXES = (".bag", ".mcap", ".db3", ".zstd")


def read_log(path: str | Path, scenario: Scenario, columns: Iterable[str] = (), role: str = "command") -> Log:
    """A bag, a bag's folder or a CSV file. Each of `columns` is `name=heading`.

    A bag's commands are those on the topic that `ros.topics` names for `role`.
    """
    path, wanted = Path(path).expanduser(), wanted_columns(scenario.plant, columns)
    try:
        path.stat()
        # Each reader's library takes a while to load.
        if path.is_dir() or path.suffix in BAG_SUFFIXES or path.name == "metadata.yaml":
            from safelin_ros.recording.logs.bag import read_bag

            return read_bag(path, scenario.plant, scenario.settings.ros, role)
        from safelin_ros.recording.logs.csv_file import read_csv

        return read_csv(path, scenario.plant, wanted)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
