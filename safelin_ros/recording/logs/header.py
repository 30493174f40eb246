"""Finding the row of headings in a CSV file, and the separator that it uses."""

import csv
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

from safelin_ros.errors import InputError
from safelin_ros.recording.logs.columns import Source, find_sources, unit_factor

SEPARATORS = (",", ";", "\t", "|", " ")
LINES_SEARCHED = 100
LONGEST_LINE = 100_000  # characters


class Header(NamedTuple):
    line: int  # from 1
    separator: str
    cells: list[str]
    sources: dict[str, Source]


def read_header(file: IO[str], wanted: Mapping[str, str]) -> Header:
    """The first line that has every wanted heading. It leaves `file` at the line after."""
    best = Header(0, ",", [], {})
    for number, separator, cells in _candidates(file):
        header = Header(number, separator, cells, find_sources(cells, wanted))
        if len(header.sources) == len(wanted):
            return _with_units(header, file)
        if len(header.sources) > len(best.sources) or not best.cells:
            best = header
    if not best.cells:
        raise InputError("has no row of headings. A log is a bag, or a CSV file saved as UTF-8")
    missing = [name for name in wanted if name not in best.sources]
    headings = ", ".join(cell.strip() for cell in best.cells)
    raise InputError(
        f"has no column {', '.join(repr(wanted[name]) for name in missing)}. Line {best.line} has: "
        f"{headings[:600]}. Name one with --column {missing[0]}=HEADING"
    )


def _candidates(file: IO[str]) -> Iterator[tuple[int, str, list[str]]]:
    for number in range(1, LINES_SEARCHED + 1):
        line = file.readline(LONGEST_LINE)
        if "\0" in line or len(line) == LONGEST_LINE:
            return
        for separator in SEPARATORS:
            if len(cells := _split(line, separator)) > 2:
                yield number, separator, cells


def _split(line: str, separator: str) -> list[str]:
    line = line.strip("# \r\n") if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _with_units(header: Header, file: IO[str]) -> Header:
    """Apply a row of units under the headings. Like any row without numbers, it is skipped later."""
    start = file.tell()
    units = dict(enumerate(_split(file.readline(LONGEST_LINE), header.separator)))
    file.seek(start)
    sources = {}
    for name, (columns, factor) in header.sources.items():
        for column in columns:
            factor *= unit_factor(units.get(column, "")) or 1.0
        sources[name] = Source(columns, factor)
    return header._replace(sources=sources)
