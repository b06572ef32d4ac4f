"""A column's categories, and how other spellings of them are matched."""

import datetime
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .._util.cached import cached_property
from .._util.types import Unchecked
from .cells import Category, as_category, plain_number, typed_as_number
from .characters import standardize
from .number_text import read_number

UNKNOWN = -1  # the code of a value that is left out
PANDAS_DURATION = re.compile(r"(-?\d{1,9}) days \+?(\d\d):(\d\d):(\d\d(?:\.\d+)?)")


class CategoryIndex(ABC):
    """Finds the code of a cell's category."""

    @property
    @abstractmethod
    def codes(self) -> dict[Category | None, int]:
        """The code of each category."""

    @property
    @abstractmethod
    def are_all_words(self) -> bool:
        """Whether there are categories, and none of them is a number, its text or a boolean."""

    @abstractmethod
    def code_by_spelling(self, spelling: Category) -> int:
        """Return the code of the only category that has a loose spelling, or else UNKNOWN."""

    @abstractmethod
    def value(self, code: int) -> Category | None:
        """Return the category that a code stands for."""

    def code(self, value: Unchecked) -> int:
        """Return the code of a cell's category, or else of the only one that it matches loosely, or else UNKNOWN."""
        codes = self.codes
        if type(value) is str and value in codes:
            return codes[value]
        category = as_category(value)
        if category is None or category in codes:
            return codes.get(category, UNKNOWN)
        return self.code_by_spelling(loose_spelling(category))


@dataclass(frozen=True)
class Categories(CategoryIndex):
    """Numbers and then text, sorted. A category's code is its position.

    None may come last. It is the gap, in a column where being absent is a category too.
    """

    values: tuple[Category | None, ...]
    joined: tuple[tuple[Category | None, int], ...] = ()  # further spellings, each with the code that it shares

    @classmethod
    def of(cls, values: Iterable[Category | None]) -> "Categories":
        """Sort the values and drop their repeats."""
        distinct = dict.fromkeys(values)
        return cls(tuple(sorted(distinct, key=lambda value: (value is None, isinstance(value, str), value))))

    def __len__(self) -> int:
        return len(self.values)

    def with_gap(self) -> "Categories":
        """Return these categories, and the gap as one more."""
        return Categories((*self.values, None), self.joined)

    @cached_property
    def codes(self) -> dict[Category | None, int]:
        return {value: code for code, value in enumerate(self.values)} | dict(self.joined)

    @cached_property
    def _loose_codes(self) -> dict[Category, int]:
        """Codes by loose spelling. A spelling that fits several categories is unknown."""
        codes: dict[Category, int] = {}
        for code, value in enumerate(self.values):
            if value is not None:
                spelling = loose_spelling(value)
                codes[spelling] = UNKNOWN if spelling in codes else code
        if self.values == (True, None):  # where training had True or nothing, False means nothing
            codes[False] = self.codes[None]
        return codes

    @cached_property
    def are_all_words(self) -> bool:
        present = [value for value in self.values if value is not None]
        return bool(present) and all(isinstance(loose_spelling(value), str) for value in present)

    def code_by_spelling(self, spelling: Category) -> int:
        return self._loose_codes.get(spelling, UNKNOWN)

    def value(self, code: int) -> Category | None:
        return self.values[code]

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.values, self.joined)


def caseless(text: str) -> str:
    """Return a text without its differences of case, width and spacing, and without a final full stop."""
    folded = text.lower() if text.isascii() else standardize(text, fold_case=True)
    return " ".join(folded.split()).removesuffix(".")


def loose_spelling(category: Category) -> Category:
    """Return what a category has in common with its other spellings: "02" with 2, and "FREE." with "free"."""
    if not isinstance(category, str):
        # A container may widen float32(0.1) to 0.10000000149011612.
        is_narrow = isinstance(category, float) and abs(category) < 1e38 and float(np.float32(category)) == category
        return float(str(np.float32(category))) if is_narrow else category
    if (number := plain_number(category)) is not None:
        return number
    typed = read_number(category) if any(map(str.isdigit, category[:40])) else None
    if typed is not None and typed.has_symbol and not typed.is_ambiguous:  # "$5.00" with "$5"
        return typed_as_number(category, typed, None)
    if duration := PANDAS_DURATION.fullmatch(category):  # Python writes the same duration another way
        days, hours, minutes, seconds = map(float, duration.groups())
        return str(datetime.timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds))
    return caseless(category)
