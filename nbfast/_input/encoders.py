"""How a fitted model turns the cells of one of its columns into the numbers that it scores."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import final

import numpy as np

from .. import _core
from .._util.types import Array, Floats, Unchecked
from .categories import UNKNOWN, CategoryIndex
from .cells import Category, CellError, as_number, is_number, typed_as_number, unwrap
from .column import ArrayColumn, Column
from .notation import PLAIN, Notation
from .number_text import read_number
from .rules import FINITE, Rule
from .units import is_factor, without_unit

ABSENT = "(absent)"  # how an explanation shows a missing value that counts
UNSEEN = "(unseen)"  # and a category that training never had
INFINITE = "which is infinite. Clip it, or make it missing with None or NaN"


class CellEncoder:
    """What the compiled reader of rows needs to know about a column. By default, it declines every cell."""

    def cell(self, value: Unchecked) -> float | None:
        """Return the number or the code for one cell, or None to have the rows read again as columns.

        None is the answer for a bad value, and for one whose meaning the rest of its column could change.
        """
        return None

    @property
    def plain_numbers(self) -> Rule | None:
        """The numbers that are encoded as themselves, if any. The compiled reader takes these without a call."""
        return None

    @property
    def reads_points(self) -> bool:
        """Whether text of plain digits with a decimal point means what the same plain number does."""
        return False

    @property
    def codes(self) -> dict[Category | None, int] | None:
        """The values whose codes are known, if any. The compiled reader takes these without a call."""
        return None

    @property
    def reader(self) -> _core.CellReader | None:
        """What turns one cell into several features, if the column has several."""
        return None

    def tidied(self, value: Unchecked) -> object:
        """Return a cell that the `reader` has declined as a plain value, or None if it is missing."""
        try:
            return unwrap(value)
        except CellError:
            return value


class Encoder(CellEncoder, ABC):
    """Reads one column. A subclass needs only `column`, and must refuse there whatever its block cannot score.

    The methods of `CellEncoder` make single rows quick. `displayed` and `decoded` are for people.
    """

    @abstractmethod
    def column(self, column: Column) -> Array:
        """Return the column as numbers with NaN for missing values, or as codes. Raise for a bad value.

        An encoder with a `reader` returns several features, (features, rows).
        """

    @property
    def is_shown_as_given(self) -> bool:
        """Whether `displayed` needs the cell itself. A batch's explanations then keep a copy of the column."""
        return True

    def displayed(self, encoded: float, cell: Unchecked) -> object:
        """Return a value as an explanation shows it. By default, that is as it was given."""
        return cell

    def decoded(self, encoded: Floats) -> Floats:
        """Return encoded numbers in the user's units. An encoder that transforms them must undo that here."""
        return encoded


@final
@dataclass(frozen=True)
class NumberEncoder(Encoder):
    """Reads numbers as they are. To transform them, write an encoder that holds one of these."""

    notation: Notation = PLAIN
    rule: Rule = FINITE
    complaint: str = INFINITE  # about a finite number that breaks the rule

    def column(self, column: Column) -> Array:
        """Return the column's numbers, or raise the error about the first that is not allowed."""
        numbers = column.without(self.notation.unit).numbers(self.notation.decimal_mark)
        if self.rule != FINITE:
            are_bad = self.rule.broken_by(numbers.astype(np.float64, copy=False)) & ~np.isnan(numbers)
        elif numbers.dtype.kind == "f":
            are_bad = np.isinf(numbers)
        else:
            return numbers  # integers are all finite
        if are_bad.any():
            row = int(are_bad.argmax())
            raise column.error_about_row(row, INFINITE if np.isinf(numbers[row]) else self.complaint)
        return numbers

    def cell(self, value: Unchecked) -> float | None:
        """Return one cell's number, or None to have its column read."""
        mark, unit, _ = self.notation
        try:
            value = unwrap(value) if unit is None else without_unit(unwrap(value), unit)
            typed = read_number(value) if isinstance(value, str) else None
            if typed is None:
                number = as_number(value, None)
            elif typed.mark in (None, mark or "."):
                number = typed_as_number(value, typed, mark)
            else:
                return None
        except CellError:
            return None
        return number if math.isnan(number) or self.rule.allows(number) else None

    @property
    def plain_numbers(self) -> Rule | None:
        return None if is_factor(self.notation.unit) else self.rule

    @property
    def reads_points(self) -> bool:
        return self.notation.decimal_mark != ","

    @property
    def is_shown_as_given(self) -> bool:
        return self.notation.unit is not None

    def displayed(self, encoded: float, cell: Unchecked) -> object:
        return cell if self.is_shown_as_given else encoded


@final
@dataclass(frozen=True)
class CategoryEncoder(Encoder):
    """Reads category codes, with UNKNOWN for the values that are left out."""

    categories: CategoryIndex
    numbers: Encoder | None = None  # reads the cells first, in a column of numbers that is scored by category

    @property
    def codes(self) -> dict[Category | None, int]:
        are_read_as_they_are = self.numbers is None or self.numbers.plain_numbers is not None
        return self.categories.codes if are_read_as_they_are else {}

    def column(self, column: Column) -> Array:
        """Return the column's codes."""
        if self.numbers is not None:
            column = ArrayColumn(column.name, self.numbers.column(column).astype(np.float64))  # as it was counted
        codes = column.map_distinct(self.categories.code)
        if codes.count(UNKNOWN) == len(codes) or None in self.categories.codes:
            refuse_codes_for_words(column, self.categories)
        return np.array([*codes, self.categories.codes.get(None, UNKNOWN)], np.int32).take(column.factors.codes)

    def cell(self, value: Unchecked) -> float | None:
        """Return one cell's code, or None to have its column read."""
        if self.numbers is not None and (value := self.numbers.cell(value)) is None:
            return None
        try:
            code = self.categories.code(value)
            return None if code == UNKNOWN and is_code(unwrap(value)) and self.categories.are_all_words else code
        except CellError:
            return None

    @property
    def is_shown_as_given(self) -> bool:
        return self.numbers is not None and self.numbers.is_shown_as_given

    def displayed(self, encoded: float, cell: Unchecked) -> object:
        if encoded == UNKNOWN:
            return UNSEEN if None in self.categories.codes else ABSENT
        category = self.categories.value(int(encoded))
        if category is None:
            return ABSENT
        return category if self.numbers is None else self.numbers.displayed(float(category), cell)


def is_code(value: object) -> bool:
    """Return whether an unwrapped value could be a category's code."""
    return is_number(value) or isinstance(value, bool)


def refuse_codes_for_words(column: Column, categories: CategoryIndex) -> None:
    """Raise if a column that held words now holds only numbers or booleans. Skipping them all would hide the fault."""
    if not all(value is None or is_code(value) for value in map(unwrap, column.factors.values)):
        return
    present = [position for position, value in enumerate(column.distinct) if value is not None]
    if present and categories.are_all_words:
        raise column.error_about_value(
            present[0],
            f"but in training it held words such as {next(iter(categories.codes))!r}. Pass those, not their codes",
        )
