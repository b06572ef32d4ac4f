"""Tells a column of numbers from one of categories, also where a file reader left the numbers as text."""

import math
import re
from collections.abc import Sequence

from .._input.categories import Categories
from .._input.cells import is_date, is_number
from .._input.column import Column
from .._input.number_text import is_missing_marker, looks_grouped, looks_numeric, proven_marks

# Text is taken for numbers from so many distinct ones on. With fewer, such as "2", "4" and "6", it is categories.
MANY_NUMBERS = 20
MANY_BESIDE_SYMBOLS = 10  # where a marker such as "?", or a symbol, shows why the reader left them as text
MANY_IN_FEW_ROWS = 8  # where they also make up half of the rows
ZERO_PADDED = re.compile(r"0\d+")  # as are postal codes and account numbers, and no measurements

DATE = "a date or time. Turn it into numbers, or declare it as 'categorical' or 'ignore' in `columns`"
OR_DECLARE = "If they are categories, declare it as 'categorical' in `columns`, or if identifiers, as 'ignore'"


def infer_kind(column: Column) -> str:
    """Return "gaussian" or "categorical". Raise for dates, and for numbers among which some cannot be read."""
    if column.type != "other":
        return "gaussian" if column.type == "number" else "categorical"
    for position, value in enumerate(column.distinct):
        if is_date(value):
            raise column.error_about_value(position, DATE)
    values = [value for value in column.distinct if value is not None]
    if not _are_mostly_numeric(values):
        return "categorical"
    unreadable = [
        position
        for position, (value, typed) in enumerate(zip(column.distinct, column.typed_numbers, strict=True))
        if not (value is None or typed is not None or isinstance(value, bool) or is_number(value) or _is_marker(value))
    ]
    if not unreadable:
        if not (any(map(is_number, values)) or _is_text_of_numbers(column)):
            return "categorical"
        _refuse_points_that_may_group(column)
        return "gaussian"
    if _are_many(numeric := sum(map(_looks_numeric, values)), len(column.factors.codes)):
        raise column.error_about_value(
            unreadable[0],
            f"which is not a number, though {numeric} of its {len(values)} distinct values look like numbers. "
            f"Convert the column, or make such values missing. {OR_DECLARE}",
        )
    return "categorical"


def refuse_numeric_categories(categories: Categories) -> None:
    """Raise if a column that its first rows made categorical has since turned out to hold numbers.

    The message goes on from the column's name.
    """
    values = categories.values
    if _are_mostly_numeric(values) and _are_many(numeric := sum(map(_looks_numeric, values)), math.inf):
        raise ValueError(
            f"began as categories, but by now {numeric} of its {len(values)} distinct values look "
            f"like numbers. Declare it as 'gaussian' in `columns`, and fit anew. {OR_DECLARE}."
        )


def _refuse_points_that_may_group(column: Column) -> None:
    """Raise for a column such as "950", "1.200", "12.500", which the default would turn into 950, 1.2 and 12.5."""
    numbers = list(filter(None, column.typed_numbers))
    doubtful = [number for number in numbers if number.has_two_readings]
    if not proven_marks(numbers) and looks_grouped(doubtful, numbers):
        raise column.error_about_value(
            column.typed_numbers.index(doubtful[0]),
            "in which the point may be a decimal one or may group thousands. Convert the column, "
            "or declare it as 'gaussian' in `columns` to read decimal points",
        )


def _are_mostly_numeric(values: Sequence[object]) -> bool:
    """Return whether at most three of the values, or a tenth of them, are words, and none is a padded code."""
    words_allowed = max(3, len(values) // 10)
    for value in values:
        if isinstance(value, str) and ZERO_PADDED.fullmatch(value):
            return False
        words_allowed -= is_word(value)
        if words_allowed < 0:
            return False
    return True


def _is_text_of_numbers(column: Column) -> bool:
    """Return whether a column of nothing but numbers' text and markers has too many values to be categories."""
    numbers = set(filter(None, column.typed_numbers))
    rows = len(column.factors.codes)
    has_symbols = any(number.has_symbol for number in numbers)
    if has_symbols and 2 * len(numbers) >= rows:  # amounts that hardly repeat, however few
        return True
    if has_symbols or any(map(_is_marker, column.distinct)):
        return len(numbers) >= MANY_BESIDE_SYMBOLS or _are_many(len(numbers), rows)
    return _are_many(len(numbers), rows)


def _are_many(distinct_numbers: int, rows: float) -> bool:
    """Return whether so many distinct numbers, in so many rows, are too many to be categories."""
    return distinct_numbers >= MANY_NUMBERS or distinct_numbers >= max(MANY_IN_FEW_ROWS, rows / 2)


def is_word(value: object) -> bool:
    """Return whether a value is neither meant as a number nor stands for a missing one."""
    return not (_looks_numeric(value) or _is_marker(value))


def _looks_numeric(value: object) -> bool:
    """Return whether a value is a number, or text that is meant as one."""
    return looks_numeric(value) if isinstance(value, str) else is_number(value)


def _is_marker(value: object) -> bool:
    """Return whether a value is text such as "?" that stands for a missing number."""
    return isinstance(value, str) and is_missing_marker(value)
