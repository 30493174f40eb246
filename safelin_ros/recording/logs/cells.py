"""The cells of a CSV file as numbers."""

import numpy as np
import pandas as pd

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError

EMPTY = ("", "-", "--", "?", "na", "n/a", "#n/a", "nan", "none", "null")
_TRUTH = {"true": "1", "false": "0"}


class Cells:
    """Converts one file's columns, chunk by chunk, and checks that it keeps to one decimal mark."""

    def __init__(self) -> None:
        self._comma: str | None = None  # a cell with a decimal comma
        self._point = False

    def numbers(self, column: pd.Series, is_time: bool = False) -> tuple[Array, Array]:
        """The values, NaN where there is none, and which of those cells hold other text."""
        if column.dtype.kind in "fiub":
            values = column.to_numpy(dtype=float)
            self._point = self._point or bool((np.modf(values)[0] > 0).any())
            return values, np.zeros(len(values), bool)
        text = column.fillna("").astype(str).str.strip().str.lower().str.replace("\N{MINUS SIGN}", "-")
        text = text.replace(_TRUTH)
        filled = ~text.isin(EMPTY).to_numpy()
        pointed = text.str.replace(",", ".")
        values = pd.to_numeric(pointed, errors="coerce").to_numpy(dtype=float)
        self._note_marks(text[np.isfinite(values)])
        if is_time and pointed.str.contains(":").sum() > filled.sum() / 2:
            values = _seconds(pointed.str.upper())
        return values, filled & np.isnan(values)

    def check_marks(self) -> None:
        """Beside decimal points, `1,234` may be a thousand or one."""
        if self._comma and self._point:
            raise InputError(
                f"has decimal points, and also a comma in '{self._comma}'. Save it with one decimal mark "
                "and no thousands separator"
            )

    def _note_marks(self, numbers: pd.Series) -> None:
        commas = numbers[numbers.str.contains(",")]
        self._comma = self._comma or next(iter(commas), None)
        self._point = self._point or bool(numbers.str.contains(".", regex=False).any())


def _seconds(text: pd.Series) -> Array:
    """ISO 8601 dates, or times of day, in seconds."""
    if text.str.contains("-").any():
        spans = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce") - pd.Timestamp(0, tz="UTC")
    else:
        spans = pd.to_timedelta(text.where(text.str.contains(":")), errors="coerce")
    return spans.dt.total_seconds().to_numpy(dtype=float)
