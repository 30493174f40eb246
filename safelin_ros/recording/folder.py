"""The folder that `--out` names."""

import fcntl
import itertools
import os
from collections.abc import Iterable
from pathlib import Path

from safelin_ros.errors import InputError

BAG, REPORT, JUNIT, PLOT = OUTPUTS = "bag", "report.html", "junit.xml", "plot.png"


def clear_folder(directory: str | Path) -> str | None:
    """Make `directory` ready for a run, setting any earlier one aside."""
    return set_aside(Path(directory), OUTPUTS, "run")


def set_aside(directory: Path, names: Iterable[str], what: str) -> str | None:
    """Move those of `names` that exist to a new `earlier/N`. The returned text tells the user so."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if not os.access(directory, os.W_OK):
            raise InputError(f"cannot write in {directory}: choose another --out")
        found = [directory / name for name in names if os.path.lexists(directory / name)]
        if not found:
            return None
        if directory / BAG in found and (directory / BAG).is_dir():
            os.close(lock(directory / BAG))
        places = (directory / "earlier" / str(number) for number in itertools.count(1))
        aside = next(place for place in places if not os.path.lexists(place))
        aside.mkdir(parents=True)
        for path in found:
            path.rename(aside / path.name)
    except OSError as error:
        raise InputError(f"cannot write in {directory}: {error.strerror}; choose another --out") from error
    return f"{directory} held an earlier {what}, which is now in {aside}"


def lock(bag: Path) -> int:
    """A descriptor that marks `bag` as being written, until it is closed or its process dies."""
    descriptor = os.open(bag, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(f"another run is recording into {bag}: give each its own --out") from None
    return descriptor
