"""Which columns of a table hold the time, the states and the commands."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from safelin_ros.errors import InputError, unknown_name
from safelin_ros.plants import Plant

TIME = "time"
_BASE_UNITS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "m": 1.0, "cm": 1e-2}
_BASE_UNITS |= {"mm": 1e-3, "rad": 1.0, "deg": math.pi / 180, "°": math.pi / 180}
UNITS = {unit + per: factor for unit, factor in _BASE_UNITS.items() for per in ("", "/s", "/s^2", "/s²")}
UNITS |= {"rpm": math.pi / 30, "km/h": 1 / 3.6, "n": 1.0, "nm": 1.0, "n m": 1.0, "n*m": 1.0, "-": 1.0}
_WITH_UNIT = re.compile(r"(.*?)\s*[\[(]\s*([^\[(]*?)\s*[\])]")


class Source(NamedTuple):
    """A quantity is the product of these columns, times `factor`."""

    columns: tuple[int, ...]
    factor: float = 1.0


def wanted_columns(plant: Plant, options: Iterable[str] = ()) -> dict[str, str]:
    """The heading of the time, each state and each command. Each option is `name=heading`."""
    # A joint's name stands for its position and for its command alike.
    commands = (f"{name}_command" if name in plant.states else name for name in plant.commands)
    wanted = {name: name for name in (TIME, *plant.states, *commands)}
    for option in options:
        name, _, heading = (part.strip() for part in option.partition("="))
        if not heading:
            raise InputError(f"--column {option}: write NAME=HEADING, such as {plant.states[0]}=column_3")
        if name not in wanted:
            swapped = f"; the plant's name comes first: {heading}={name}" if heading in wanted else ""
            raise InputError(f"--column {option}: {unknown_name('name', name, wanted)}{swapped}")
        wanted[name] = heading
    return wanted


def find_sources(header: Sequence[str], wanted: Mapping[str, str]) -> dict[str, Source]:
    """The source of each wanted quantity that `header` has."""
    found = {name: _column(header, heading) or _product(header, heading) for name, heading in wanted.items()}
    return {name: source for name, source in found.items() if source}


def unit_factor(text: str) -> float | None:
    """What turns a unit such as `ms` or `[deg]` into SI, if it is a known one."""
    return UNITS.get(text.strip("[]() ").lower())


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", heading).strip(" #%'\"").casefold()


def _column(header: Sequence[str], heading: str) -> Source | None:
    """A heading that names a known unit, such as `angle [deg]`, is converted to SI."""
    exact, loose = [], []
    for index, cell in enumerate(header):
        split = _WITH_UNIT.fullmatch(cell.strip())
        factor = unit_factor(split[2]) if split else None
        names = [cell, split[1]] if split and factor else [cell]
        if cell.strip() == heading:
            exact.append(Source((index,), factor or 1.0))
        if _plain(heading) in map(_plain, names):
            loose.append(Source((index,), factor or 1.0))
    matches = exact or loose
    if len(matches) > 1:
        places = " and ".join(str(match.columns[0] + 1) for match in matches[:2])
        raise InputError(f"columns {places} are both headed '{heading}': rename or remove one")
    return matches[0] if matches else None


def _product(header: Sequence[str], heading: str) -> Source | None:
    columns: tuple[int, ...] = ()
    factor = 1.0
    for term in heading.split("*"):
        if source := _column(header, term.strip()):
            columns, factor = columns + source.columns, factor * source.factor
            continue
        try:
            factor *= float(term)
        except ValueError:
            return None
    return Source(columns, factor) if columns else None
