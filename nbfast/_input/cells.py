"""What the value in one cell means, as a number or as a category. Every container and every call goes by this."""

import datetime
import math
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np

from .._util.types import Unchecked
from .characters import compose
from .libraries import is_instance
from .number_text import LONGEST_NUMBER, DecimalMark, TypedNumber, is_missing_marker, read_number

# Python's own equality makes one category of 2 and 2.0, and of True and 1.
Category: TypeAlias = str | bool | int | float

TRUTHS = {"true": True, "false": False}


class CellError(ValueError):
    """Says what is wrong with a value, as a clause. The caller adds where the value is."""


class NestedCellError(CellError, TypeError):
    """A cell holds a list or a dict. scikit-learn's checks ask for a `TypeError` here."""


def is_null(value: object) -> bool:
    """Return whether the value is None, NaN, or another library's way of saying that it is missing."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def unwrap(value: Unchecked) -> Unchecked:
    """Return a cell as a plain Python value, with text stripped. Return None if it is missing or blank."""
    if type(value) is str:
        return value.strip() or None
    value = _as_python(value)
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return str.__str__(value).strip() or None
    if is_null(value) or (isinstance(value, Decimal) and value.is_nan()):
        return None
    if isinstance(value, Collection):
        raise NestedCellError(
            "which is nested. Each cell of this argument must be a string or a number. "
            "Flatten the column, or leave it out"
        )
    if isinstance(value, complex):
        raise CellError("which is complex. Split the column into real ones")
    return value


def _as_python(value: Unchecked) -> Unchecked:
    """Take a value out of the scalar types of enums, NumPy, pandas and Arrow."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.char}8[us]").item()
    if isinstance(value, np.floating):
        return float(str(value))  # so that float32(0.1) is 0.1
    if isinstance(value, np.generic):
        return value.item()
    if is_instance(value, "pyarrow", "Scalar"):
        value = value.as_py()
    if is_instance(value, "pandas", "Timedelta"):
        return value.to_pytimedelta()
    return value.to_pydatetime(warn=False) if is_instance(value, "pandas", "Timestamp") else value


def is_number(value: object) -> bool:
    """Return whether an unwrapped value has a numeric type. Booleans do not."""
    return isinstance(value, float | int | Real | Decimal) and not isinstance(value, bool)


def is_date(value: object) -> bool:
    """Return whether an unwrapped value is a date, a time or a duration."""
    return isinstance(value, datetime.date | datetime.time | datetime.timedelta) or type(value).__name__ == "Period"


def as_number(value: Unchecked, mark: DecimalMark | None) -> float:
    """Return an unwrapped value as a number, or NaN if it is missing. `mark` is the decimal mark of its column."""
    if isinstance(value, str):
        return typed_as_number(value, read_number(value), mark)
    if value is None:
        return math.nan
    if not isinstance(value, float | int | Real | Decimal):
        raise CellError("which is not a number")
    try:
        return float(value)
    except OverflowError:
        return math.inf


def typed_as_number(text: str, typed: TypedNumber | None, mark: DecimalMark | None) -> float:
    """Return the number that a text is, given both of its readings."""
    if typed is None:
        if is_missing_marker(text):
            return math.nan
        raise CellError("which is not a number. Write numbers as 1234.5, and missing values as None or NaN")
    if typed.with_point is None or typed.with_comma is None or not typed.has_two_readings:
        return typed.with_point or typed.with_comma or 0.0
    if mark is None and typed.is_ambiguous:
        raise CellError(
            f"which may be {typed.with_point:.15g} or {typed.with_comma:.15g}, and nothing in the column settles "
            "it. Tell the file's reader which mark is the decimal one, or convert the column"
        )
    return typed.with_comma if mark == "," else typed.with_point


def as_category(value: Unchecked) -> Category | None:
    """Return the category that a cell names, or None if it is missing.

    A value and its text are one category. Other spellings of a number, such as "007", stay text.
    """
    value = unwrap(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    if is_number(value):
        return _number_as_category(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and value.tzinfo is None:
        value = value.date()
    return _text_as_category(str(value))


def _number_as_category(value: Unchecked) -> Category:
    """Return a number as an int if it is whole, as a float if that is exact, and otherwise as text."""
    number = as_number(value, None)
    if not math.isfinite(number):
        return str(value)
    if value == int(value):  # exactly, as a float would merge long decimal identifiers
        return int(value)
    is_exact = not isinstance(value, Decimal) or Decimal(repr(number)) == value
    return number if is_exact else f"{value:f}".rstrip("0")


def _text_as_category(text: str) -> Category:
    """Return a text as the boolean or number that Python would write so, and otherwise as it is."""
    if len(text) <= 5 and text.lower() in TRUTHS:
        return TRUTHS[text.lower()]
    number = plain_number(text)
    if number is None or repr(number) != text:
        return compose(text)
    return int(number) if number == int(number) else number


def plain_number(text: str) -> int | float | None:
    """Return the finite number that a text is as Python writes numbers, or None. Whole ones keep every digit."""
    if not text[-1:].isdigit() or text[0].isalpha() or len(text) > LONGEST_NUMBER or "_" in text:
        return None
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return None
