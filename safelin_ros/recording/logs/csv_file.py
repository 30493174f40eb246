"""A CSV file as a log. A row's command is applied at that row's state."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.plants import Plant
from safelin_ros.recording.logs.cells import Cells
from safelin_ros.recording.logs.columns import TIME
from safelin_ros.recording.logs.header import Header, read_header
from safelin_ros.recording.logs.log import Log, steady, usable

MAX_BYTES = 2**30
MAX_ROWS = 20_000_000
CELLS_PER_CHUNK = 2_000_000


def read_csv(path: Path, plant: Plant, wanted: Mapping[str, str]) -> Log:
    """`wanted` gives the heading of the time, each state and each command, in that order."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"is larger than the limit of {MAX_BYTES} bytes: split it, or drop columns")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = read_header(file, wanted)
        table = np.concatenate([np.zeros((0, len(wanted))), *_tables(file, header)])
    table = table[np.isfinite(table[:, 0])]
    if (np.diff(table[:, 0]) < 0).sum() > len(table) / 3:  # newest first, or sorted by another column
        table = table[np.argsort(table[:, 0], kind="stable")]
    times, (states, commands) = steady(table[:, 0]), np.hsplit(table[:, 1:], [len(plant.states)])
    # Plotting tools write one row per message, and leave the other cells empty.
    sent = np.isfinite(commands).any(axis=1)
    commands = pd.DataFrame(commands[sent]).ffill().to_numpy()
    headings = (" * ".join(header.cells[i].strip() for i in each.columns) for each in header.sources.values())
    return Log(
        path.name, ", ".join(headings), *usable(times, states), *usable(times[sent], commands, keep_last=True)
    )


def _tables(file: IO[str], header: Header) -> Iterator[Array]:
    cells, width, rows = Cells(), len(header.cells), 0
    try:
        for chunk in pd.read_csv(
            file,
            sep=r"\s+" if header.separator == " " else header.separator,
            header=None,
            names=range(width + 1),
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            chunksize=CELLS_PER_CHUNK // width,
        ):
            rows += len(chunk)
            if rows > MAX_ROWS:
                raise InputError(f"has more than the limit of {MAX_ROWS} rows: split it")
            yield _table(chunk, header, cells)
    except pd.errors.ParserError as error:
        raise InputError(f"is not a table below line {header.line}: {str(error).strip()}") from error
    cells.check_marks()


def _table(chunk: pd.DataFrame, header: Header, cells: Cells) -> Array:
    """One column per source. Rows without any number, such as comments and repeated headings, are NaN."""
    used = sorted({column for source in header.sources.values() for column in source.columns})
    read = {column: cells.numbers(chunk[column], column in header.sources[TIME].columns) for column in used}
    has_numbers = np.any([np.isfinite(values) for values, _ in read.values()], axis=0)
    if not isinstance(chunk.index, pd.RangeIndex):  # pandas makes an index of a first row's spare values
        raise InputError(f"line {header.line + 1} has more values than there are headings")
    first_line = header.line + 1 + chunk.index.start
    spilled = np.isfinite(pd.to_numeric(chunk[len(header.cells)], errors="coerce").to_numpy(dtype=float))
    for row in np.flatnonzero(spilled & has_numbers)[:1]:
        raise InputError(f"line {first_line + row} has more values than there are headings")
    for column, (_, is_text) in read.items():
        for row in np.flatnonzero(is_text & has_numbers)[:1]:
            raise InputError(
                f"line {first_line + row}: '{str(chunk[column].iloc[row])[:40]}' under "
                f"'{header.cells[column].strip()}' is not a number: correct it, or delete the line"
            )
    return np.column_stack(
        [
            factor * np.prod([read[column][0] for column in columns], axis=0)
            for columns, factor in header.sources.values()
        ]
    )
