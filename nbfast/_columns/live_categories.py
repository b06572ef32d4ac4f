"""How a live model reads a column whose categories come and go: to answer, and to learn."""

import math

from .. import _core
from .._input.categories import UNKNOWN, Categories, CategoryIndex, caseless, loose_spelling
from .._input.cells import Category, CellError, as_category, unwrap
from .._input.encoders import CellEncoder, is_code
from .._util.types import Unchecked
from .inference import is_review_due


def book_of(categories: Categories) -> _core.CodeBook:
    """Return a book that begins with a fixed column's categories."""
    return _core.CodeBook([_entry(value) for value in categories.values if value is not None])


def _entry(value: Category) -> _core.Category:
    """Return what a book keeps of a category."""
    return _core.Category(value, loose_spelling(value), caseless(value) if isinstance(value, str) else None)


class LiveCategories(CategoryIndex):
    """Finds codes in a book, as it is at the time."""

    def __init__(self, book: _core.CodeBook) -> None:
        self.book = book

    @property
    def codes(self) -> dict[Category | None, int]:
        return self.book.codes

    @property
    def are_all_words(self) -> bool:
        return self.book.are_all_words

    def code_by_spelling(self, spelling: Category) -> int:
        return UNKNOWN if (code := self.book.code_by_spelling(spelling)) is None else code

    def value(self, code: int) -> Category:
        return self.book.value(code)


class NewCategories(CellEncoder):
    """Reads a column that is being learnt. Each spelling has a code of its own, and a new one gets the next."""

    def __init__(self, family: _core.CategoryColumns, column: int, book: _core.CodeBook, is_guessed: bool) -> None:
        self.family = family
        self.column = column
        self.book = book
        self.is_guessed = is_guessed

    @property
    def codes(self) -> dict[Category | None, int]:
        return self.book.codes

    def cell(self, value: Unchecked) -> float | None:
        try:
            category = as_category(value)
        except CellError:
            return None
        if category is None:
            return math.nan
        if category in self.book.codes:
            return self.book.codes[category]
        if self._needs_its_column(value, category):
            return None
        return self.family.admit(self.column, _entry(category))

    def _needs_its_column(self, value: Unchecked, category: Category) -> bool:
        """Return whether a new category may be a fault or a widened float32, or may change the column's kind."""
        if isinstance(category, float) and loose_spelling(category) != category:
            return True
        if not self.is_guessed:
            return False
        size = len(self.book.codes)
        return is_review_due(size, size + 1) or (self.book.are_all_words and is_code(unwrap(value)))
