"""Tells which kind a column is, also where a file reader left its numbers or dates as text."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from itertools import compress

import numpy as np

from .._input.cells import is_date, is_number
from .._input.column import Column, WithoutUnit
from .._input.date_text import looks_like_date
from .._input.number_text import is_missing_marker, looks_grouped, looks_numeric, proven_marks
from .._input.units import unit_of

# Text is taken for numbers from so many distinct ones on. With fewer, such as "2", "4" and "6", it is categories.
MANY_NUMBERS = 20
MANY_BESIDE_SYMBOLS = 10  # where a marker such as "?", a symbol or a unit shows why the reader left them as text
MANY_IN_FEW_ROWS = 8  # where they also make up half of the rows
MOST_STRAYS = 3  # distinct values of another sort, in a short column
ZERO_PADDED = re.compile(r"0\d+")  # as are postal codes and account numbers, and no measurements

SAMPLE = 200  # distinct values that decide on dates and free text
# Text is free if its values mostly have two words, and are mostly distinct and this many. Sentences need less.
MANY_PHRASES, MANY_SENTENCES, SENTENCE_WORDS = 20, 200, 6
# A run of letters between spaces, or one character of the scripts that have no spaces.
WORD = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]|(?<!\S)[^\w\s]*[^\W\d_][^\s\d_]*(?!\S)"
)

FULL_YEAR = re.compile(r"\d{4}")
PARTS = re.compile(r"\w+")
OR_DECLARE = "If they are categories, declare it as 'categorical' in `columns`, or if identifiers, as 'ignore'"


def infer_kind(column: Column) -> str:
    """Return the name of a column's kind. Raise if it is plainly numbers or dates, and some value is not."""
    if column.type != "other":
        return "gaussian" if column.type == "number" else "categorical"
    if column.clocks() is not None:
        return "datetime"
    present = [value for value in column.distinct if value is not None]
    sample = [value for value in present[:: len(present) // SAMPLE + 1] if not _is_marker(value)]
    readings = (
        (_are_dates, "datetime"),
        (_are_numbers, "gaussian"),
        (_is_free_text, "text"),
        (_has_repeating_parts, "text"),
    )
    kind = next((kind for fits, kind in readings if sample and fits(column, sample)), "categorical")
    if kind == "categorical":
        _refuse_stray_dates(column)
    return kind


def _are_dates(column: Column, sample: Sequence[object]) -> bool:
    """Return whether a column's values are mostly dates. With short years nearly all must be, as codes may fit too."""
    dates = [looks_like_date(value) if isinstance(value, str) else isinstance(value, date) for value in sample]
    has_years = any(FULL_YEAR.search(str(value)) for value in compress(sample, dates))
    return sum(dates) > (0.5 if has_years else 0.9) * len(sample)


def _refuse_stray_dates(column: Column) -> None:
    """Raise if a column that is neither dates nor times has a value of such a type."""
    for position, value in enumerate(column.distinct):
        if type(value) is not str and is_date(value):
            raise column.error_about_value(
                position,
                "a period, or a date or time among other values. Convert the column, "
                "or declare it as 'categorical' or 'ignore' in `columns`",
            )


def _are_numbers(column: Column, sample: Sequence[object]) -> bool:
    """Return whether a column is numbers, perhaps with a unit. Raise if it plainly is, but for some values."""
    if 2 * sum(map(_looks_numeric, sample)) < len(sample) and unit_of(sample) is None:
        return False
    bare = column.without(column.unit)
    values = [value for value in bare.distinct if value is not None]
    if not _are_mostly_numeric(values):
        return False
    unreadable = [
        position
        for position, (value, typed) in enumerate(zip(bare.distinct, bare.typed_numbers, strict=True))
        if not (value is None or typed is not None or isinstance(value, bool) or is_number(value) or _is_marker(value))
    ]
    has_numbers = bare is not column or len(values) - len(unreadable) > MOST_STRAYS  # and not only several units
    if unreadable and has_numbers and _are_many(sum(map(_looks_numeric, values)), len(column.factors.codes)):
        odd = min(unreadable, key=lambda position: _looks_numeric(bare.distinct[position]))
        raise bare.error_about_value(
            odd,
            f"which cannot be read as a number, though most of its {len(values)} distinct values are meant as "
            f"numbers. Convert the column, or make such values missing. {OR_DECLARE}",
        )
    has_typed_values = any(is_number(value) or is_date(value) for value in column.distinct)
    if unreadable or not (has_typed_values or _is_text_of_numbers(bare)):
        return False
    _refuse_points_that_may_group(bare)
    return True


def _is_free_text(column: Column, sample: Sequence[object]) -> bool:
    """Return whether a column's values are mostly distinct and mostly several words. Short capitals are codes."""
    texts = [str(value)[:200] for value in sample]
    counts = [sum(not (word.isupper() and len(word) < 4) for word in WORD.findall(text)) for text in texts]
    words = sorted(counts)[len(counts) // 2]
    if words < 2:
        return False
    distinct, rows = _distinct_and_rows(column)
    if words >= SENTENCE_WORDS:
        return 2 * distinct > rows or distinct >= MANY_SENTENCES
    return 2 * distinct > rows and distinct >= MANY_PHRASES


def _has_repeating_parts(column: Column, sample: Sequence[object]) -> bool:
    """Return whether a column's values are mostly distinct, and mostly share a word with some others but not all."""
    split = [PARTS.findall(str(value)[:200].casefold()) for value in sample]
    words = [{part for part in parts if part.isalpha()} for parts in split if len(parts) > 1]
    times = Counter(word for own in words for word in own)
    telling = {word for word, count in times.items() if 1 < count < 0.9 * len(sample)}
    if 2 * sum(not own.isdisjoint(telling) for own in words) <= len(sample):
        return False
    distinct, rows = _distinct_and_rows(column)
    return 2 * distinct > rows and distinct >= MANY_PHRASES


def _distinct_and_rows(column: Column) -> tuple[int, int]:
    """Return how many distinct values a column has, and how many rows have one."""
    is_present = np.array([*(value is not None for value in column.distinct), False])
    return int(is_present.sum()), int(is_present[column.factors.codes].sum())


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
    """Return whether at most three of some distinct values, or a tenth, are words, and none is a padded code."""
    words = 0
    for value in values:
        words += not (_looks_numeric(value) or _is_marker(value))
        if words > max(MOST_STRAYS, len(values) // 10) or (isinstance(value, str) and ZERO_PADDED.fullmatch(value)):
            return False
    return True


def _is_text_of_numbers(column: Column) -> bool:
    """Return whether a column of nothing but numbers' text and markers has too many values to be categories."""
    typed = set(filter(None, column.typed_numbers))
    numbers = typed or set(filter(is_number, column.distinct))  # times are seconds by now
    rows = len(column.factors.codes)
    has_symbols = any(number.has_symbol for number in typed)
    if has_symbols and 2 * len(numbers) >= rows:  # amounts that hardly repeat, however few
        return True
    if has_symbols or isinstance(column, WithoutUnit) or any(map(_is_marker, column.distinct)):
        return len(numbers) >= MANY_BESIDE_SYMBOLS or _are_many(len(numbers), rows)
    return _are_many(len(numbers), rows)


def _are_many(distinct_numbers: int, rows: float) -> bool:
    """Return whether so many distinct numbers, in so many rows, are too many to be categories."""
    return distinct_numbers >= MANY_NUMBERS or distinct_numbers >= max(MANY_IN_FEW_ROWS, rows / 2)


def is_review_due(before: int, after: int) -> bool:
    """Return whether guessed categories have grown enough to ask for their kind again: to 20, 40, 80 and so on."""
    return (after // MANY_NUMBERS).bit_length() > (before // MANY_NUMBERS).bit_length()


def _looks_numeric(value: object) -> bool:
    """Return whether a value is a number, or text that is meant as one."""
    return looks_numeric(value) if isinstance(value, str) else is_number(value)


def _is_marker(value: object) -> bool:
    """Return whether a value is text such as "?" that stands for a missing number."""
    return isinstance(value, str) and is_missing_marker(value)
