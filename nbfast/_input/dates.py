"""Reads a column of dates as their weekday, hour and month, and perhaps their instant."""

import datetime
import re
from dataclasses import dataclass
from typing import final

import numpy as np

from .. import _core
from .._util.types import Array, Floats, Unchecked
from .cells import CellError, unwrap
from .column import Column
from .encoders import Encoder
from .number_text import is_missing_marker

WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
PARTS = WEEKDAYS, tuple(f"{hour:02}:00" for hour in range(24)), MONTHS  # the names of each part's codes
PART_SIZES = tuple(map(len, PARTS))

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d.*)?")
_DAY, _NAME = r"([12]\d|3[01]|0?[1-9])", "(" + "|".join(f"{name}|{name[:3]}" for name in MONTHS) + r"|Sept)\.?"
_YEAR, _TIME = r"(1[89]|2[01])\d\d", r"([T ,:]+(at )?\d\d?:\d\d.*)?"
_NTH = rf"{_DAY}(st|nd|rd|th)?"
_IN_DIGITS = rf"{_DAY}[-/.]{_DAY}[-/.]{_YEAR}|{_DAY}/{_DAY}/\d\d|{_YEAR}[-/.]{_DAY}[-/.]{_DAY}"
_IN_WORDS = rf"([a-z]{{3,9}},? )?({_NTH}[-/ ]{_NAME}|{_NAME}[-/ ]{_NTH}),?[-/ ]({_YEAR}|\d\d)"
OTHER_DATE = re.compile(f"({_IN_DIGITS}|{_IN_WORDS}){_TIME}", re.IGNORECASE)
HOW_TO_PARSE = (
    "Parse the column first, as with pandas.to_datetime(column, format=...), "
    "or declare it as 'categorical' or 'ignore' in `columns`"
)


def is_readable_date(value: object) -> bool:
    """Return whether an unwrapped value is a date, or ISO 8601 text that begins with a whole one."""
    if not isinstance(value, str):
        return isinstance(value, datetime.date)
    try:
        return bool(ISO_DATE.fullmatch(value) and datetime.datetime.fromisoformat(value))
    except ValueError:
        return False


def is_other_date(value: object) -> bool:
    """Return whether an unwrapped value is text that spells a date in any of the usual ways."""
    return isinstance(value, str) and len(value) < 60 and OTHER_DATE.fullmatch(value) is not None


@final
@dataclass(frozen=True)
class DateEncoder(Encoder):
    """Gives the codes of the three parts, by each value's own clock."""

    with_instant: bool = False  # a fourth feature has the seconds since 1970

    @property
    def reader(self) -> _core.DateReader:
        return _core.DateReader(len(PARTS) + self.with_instant)

    def tidied(self, value: Unchecked) -> object:
        value = super().tidied(value)
        return None if _is_missing(value) else value

    def column(self, column: Column) -> Floats:
        """Return the features, (features, rows)."""
        if (clocks := column.clocks()) is not None:
            return self.reader.read_clocks(*map(_seconds, clocks)).T
        codes, values = column.factors
        parts = self.reader.read_values([*values, None])
        for position in np.flatnonzero(np.isnan(parts[:-1, 0])).tolist():
            try:
                value = unwrap(values[position])
            except CellError as error:
                raise column.error_about_value(position, error) from None
            parts[position] = self.reader.read_values([value])
            if np.isnan(parts[position, 0]) and not _is_missing(value):
                raise column.error_about_value(position, f"which is neither a date nor ISO 8601 text. {HOW_TO_PARSE}")
        return parts.take(codes, axis=0).T


def _is_missing(value: object) -> bool:
    """Return whether an unwrapped value stands for no date."""
    return value is None or (isinstance(value, str) and (is_missing_marker(value) or value == "NaT"))


def _seconds(times: Array) -> Floats:
    """Return NumPy's times as whole seconds since 1970, with NaN for NaT."""
    return np.where(np.isnat(times), np.nan, times.astype("M8[s]").astype(np.int64))
