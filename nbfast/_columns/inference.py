"""Tells which kind a column is, also where a file reader left its numbers or dates as text."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from .._input.categories import Categories
from .._input.cells import is_date, is_number
from .._input.column import Column
from .._input.dates import HOW_TO_PARSE, is_other_date, is_readable_date
from .._input.number_text import is_missing_marker, looks_grouped, looks_numeric, proven_marks

# Text is taken for numbers from so many distinct ones on. With fewer, such as "2", "4" and "6", it is categories.
MANY_NUMBERS = 20
MANY_BESIDE_SYMBOLS = 10  # where a marker such as "?", or a symbol, shows why the reader left them as text
MANY_IN_FEW_ROWS = 8  # where they also make up half of the rows
ZERO_PADDED = re.compile(r"0\d+")  # as are postal codes and account numbers, and no measurements

SAMPLE = 200  # distinct values that decide on dates and free text
# Text is free if its values mostly have two words, and are mostly distinct and this many. Sentences need less.
MANY_PHRASES, MANY_SENTENCES, SENTENCE_WORDS = 20, 200, 6
# A run of letters between spaces, or one character of the scripts that have no spaces.
WORD = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]|(?<!\S)[^\w\s]*[^\W\d_][^\s\d_]*(?!\S)"
)

TIME = "a time, period or duration. Turn it into numbers, or declare it as 'categorical' or 'ignore' in `columns`"
OR_DECLARE = "If they are categories, declare it as 'categorical' in `columns`, or if identifiers, as 'ignore'"


def infer_kind(column: Column) -> str:
    """Return the name of a column's kind. Raise for dates and numbers that cannot be read."""
    if column.type != "other":
        return "gaussian" if column.type == "number" else "categorical"
    if column.clocks() is not None or _are_dates(column, sample := _sample(column)):
        return "datetime"
    if _is_free_text(column, sample):
        return "text"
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


def _sample(column: Column) -> list[int]:
    """Return the positions of a few distinct values from all over a column. None is missing, or a marker of that."""
    distinct = column.distinct
    present = [at for at, value in enumerate(distinct) if value is not None]
    return [at for at in present[:: len(present) // SAMPLE + 1] if not _is_marker(distinct[at])]


def _are_dates(column: Column, sample: list[int]) -> bool:
    """Return whether a column's values are mostly dates. Raise if they are spelt so that they cannot be read."""
    distinct = column.distinct
    if sample and 2 * sum(is_readable_date(distinct[at]) for at in sample) > len(sample):
        return True
    if len(others := [at for at in sample if is_other_date(distinct[at])]) > 0.9 * len(sample):
        position = next(at for at in others if not is_readable_date(distinct[at]))
        raise column.error_about_value(position, f"a date in a spelling that may be misread. {HOW_TO_PARSE}")
    for position, value in enumerate(distinct):
        if type(value) is not str and is_date(value):
            raise column.error_about_value(
                position, f"a date among other values. {HOW_TO_PARSE}" if is_readable_date(value) else TIME
            )
    return False


def _is_free_text(column: Column, sample: list[int]) -> bool:
    """Return whether a column's values are mostly distinct and mostly several words. Short capitals are codes."""
    texts = [str(column.distinct[at])[:200] for at in sample]
    counts = [sum(not (word.isupper() and len(word) < 4) for word in WORD.findall(text)) for text in texts]
    words = sorted(counts)[len(counts) // 2] if counts else 0
    if words < 2:
        return False
    is_present = np.array([*(value is not None for value in column.distinct), False])
    distinct = np.count_nonzero(is_present)
    rows = np.count_nonzero(is_present[column.factors.codes])
    if words >= SENTENCE_WORDS:
        return bool(2 * distinct > rows or distinct >= MANY_SENTENCES)
    return bool(2 * distinct > rows and distinct >= MANY_PHRASES)


def refuse_numeric_categories(categories: Categories) -> None:
    """Raise if a column that its first rows made categorical has since turned out to hold numbers.

    The message goes on from the column's name.
    """
    values = categories.values
    if _are_mostly_numeric(values) and have_turned_numeric(looks := Counter(map(look_of, values))):
        raise ValueError(
            f"began as categories, but by now {looks['number']} of its {len(values)} distinct values look "
            f"like numbers. Declare it as 'gaussian' in `columns`, and fit anew. {OR_DECLARE}."
        )


def have_turned_numeric(looks: Counter[str]) -> bool:
    """Return whether categories with these looks are too many numbers to be categories."""
    return _may_be_numbers(looks, looks.total()) and _are_many(looks["number"], math.inf)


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
    """Return whether some distinct values may be numbers. Of most columns, the first few settle that."""
    looks: Counter[str] = Counter()
    for value in values:
        looks[look_of(value)] += 1
        if not _may_be_numbers(looks, len(values)):
            return False
    return True


def _may_be_numbers(looks: Counter[str], values: int) -> bool:
    """Return whether at most three of so many values, or a tenth of them, are words, and none is a padded code."""
    return not looks["padded"] and looks["word"] <= max(3, values // 10)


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


def look_of(value: object) -> str:
    """Return whether a value looks like a "padded" code, a "number", a "marker" of a missing one, or a "word"."""
    if isinstance(value, str) and ZERO_PADDED.fullmatch(value):
        return "padded"
    return "number" if _looks_numeric(value) else "marker" if _is_marker(value) else "word"


def _looks_numeric(value: object) -> bool:
    """Return whether a value is a number, or text that is meant as one."""
    return looks_numeric(value) if isinstance(value, str) else is_number(value)


def _is_marker(value: object) -> bool:
    """Return whether a value is text such as "?" that stands for a missing number."""
    return isinstance(value, str) and is_missing_marker(value)
