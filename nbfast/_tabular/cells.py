"""What the value in one cell means, as a number or as a category."""

import datetime
import math
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import cached_property
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from .._text.characters import compose

# Python's own equality makes one category of 2 and 2.0, and of True and 1.
Category: TypeAlias = str | bool | int | float

TRUTHS = {"true": True, "false": False}
LONGEST_NUMBER = 400  # characters
LARGEST_COUNT = 2**53  # past this, float64 skips whole numbers
# Also as spreadsheets print them: with a decimal comma, grouped thousands, a currency, a per cent sign or a unit.
LOOKS_NUMERIC = re.compile(
    r"[(<>≤≥~]? ?[-+\u2212]?[$€£¥]? ?-?((\d+|\d{1,3}([.,'\u2019\s]\d{3})+)([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?"
    r"(\s?[$€£¥%]|\s[^\d\s]{1,6}|[kcm]?[gmls]|lbs?|[kKMG]B?|°[CF]?)?\)?"
)


class CellError(ValueError):
    """Says what is wrong with a value. The caller adds where it is."""


def unwrap(value: Any) -> Any:
    """A plain Python value, or None for any way of saying that it is missing."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.char}8[us]").item()
    elif isinstance(value, np.floating):
        value = float(str(value))  # so that float32(0.1) is 0.1
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return str.__str__(value).strip() or None
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, Collection):
        raise CellError("which is nested. Flatten the column, or declare it as 'ignore' in `columns`")
    if isinstance(value, complex):
        raise CellError("which is complex. Split the column into real ones")
    return None if is_number(value) and value != value else value


def is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def is_date(value: object) -> bool:
    return isinstance(value, datetime.date | datetime.time | datetime.timedelta) or type(value).__name__ == "Period"


def parse_number(value: Any) -> float | None:
    """An unwrapped value as a number, if it is one or its text."""
    if isinstance(value, str) and ("_" in value or len(value) > LONGEST_NUMBER):
        return None
    try:
        return float(value) if isinstance(value, str | Real | Decimal) else None
    except OverflowError:
        return math.inf
    except ValueError:
        return None


def as_number(value: Any, *, is_count: bool) -> float:
    """NaN for a missing value."""
    value = unwrap(value)
    number = math.nan if value is None else parse_number(value)
    if number is None:
        raise CellError("which is not a number. Write numbers as 1234.5, and missing values as None or NaN")
    if math.isinf(number):
        raise CellError("which is infinite. Clip it, or make it missing with None or NaN")
    if is_count and not (math.isnan(number) or (0 <= number <= LARGEST_COUNT and number.is_integer())):
        raise CellError("but a Poisson column takes whole numbers from 0 to 2**53. Declare other numbers as 'gaussian'")
    return number


def as_category(value: Any) -> Category | None:
    """A value and its text are one category. Other spellings of a number, such as "007", stay text."""
    value = unwrap(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and value.tzinfo is None:
        value = value.date()
    if not is_number(value):
        value = str(value)
        if len(value) <= 5 and value.lower() in TRUTHS:
            return TRUTHS[value.lower()]
        if (whole := _whole_number(value)) is not None and str(whole) == value:
            return whole
    number = parse_number(value)
    if number is None or not math.isfinite(number) or (isinstance(value, str) and repr(number) != value):
        return compose(str(value))
    return int(number) if number.is_integer() else number


def _whole_number(text: str) -> int | None:
    with suppress(ValueError):
        return int(text) if text[-1:].isdigit() and len(text) <= LONGEST_NUMBER else None
    return None


def _loosely(category: Category) -> Category:
    if not isinstance(category, str):
        # A container may widen float32(0.1) to 0.10000000149011612.
        is_narrow = isinstance(category, float) and abs(category) < 1e38 and float(np.float32(category)) == category
        return float(str(np.float32(category))) if is_narrow else category
    if (whole := _whole_number(category)) is not None and "_" not in category:
        return whole
    number = parse_number(category)
    return number if number is not None and math.isfinite(number) else compose(category.casefold(), "NFKC")


def looks_numeric(category: Category) -> bool:
    if isinstance(category, str):
        return len(category) < 40 and LOOKS_NUMERIC.fullmatch(category) is not None
    return not isinstance(category, bool)


@dataclass(frozen=True)
class Categories:
    """A column's categories: numbers and then text, sorted. A category's code is its position."""

    values: tuple[Category, ...]

    @classmethod
    def of(cls, values: Iterable[Category]) -> "Categories":
        return cls(tuple(sorted(dict.fromkeys(values), key=lambda value: (isinstance(value, str), value))))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def codes(self) -> dict[Category, int]:
        return {value: code for code, value in enumerate(self.values)}

    @cached_property
    def _loose_codes(self) -> dict[Category, int]:
        codes: dict[Category, int] = {}
        for code, key in enumerate(map(_loosely, self.values)):
            codes[key] = -1 if key in codes else code
        return codes

    def code(self, value: Any) -> int:
        """-1 for a missing value, or one that matches no category or, apart from its spelling, several."""
        if type(value) is str and value in self.codes:
            return self.codes[value]
        category = as_category(value)
        if category is None:
            return -1
        return self.codes[category] if category in self.codes else self._loose_codes.get(_loosely(category), -1)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.values,)
