"""A column of categories, with a probability for each in each class."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from .. import _core
from .._drift.columns import Usual, UsualCategories
from .._input.categories import Categories
from .._input.cells import Category
from .._input.column import Column
from .._input.encoders import CategoryEncoder, CellEncoder, Encoder, refuse_codes_for_words
from .._input.matrix import Dense
from .._plan.lookup import Lookup
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.code_counts import CodeCounts
from .._statistics.subtraction import FADED, fading, not_learnt, subtracted
from .._storage.values import Reader, Writer, check
from .._util.types import Floats, Key, Unchecked
from .flags import flag_distribution, flag_encoder, flag_parts
from .kind import ColumnKind, Counter, Distribution, Part, Smoothing
from .live_categories import LiveCategories, NewCategories, book_of
from .spellings import has_twins, join_spellings

FEWEST_CODES = 5  # in fewer rows, numbers after words are more likely new categories, as "2" is after "more"
SPARE_CODES = 8  # that a live column has room for at first


@dataclass(frozen=True)
class Categorical(ColumnKind):
    """Takes any value that is not nested. Spellings are counted apart, so that any batching gives the same counts."""

    name = "categorical"

    categories: Categories
    counts: Floats  # (classes, categories)
    is_guessed: bool = False  # the kind was neither declared nor given by a category type, so it may still change

    @classmethod
    def count(cls, batch: Batch[Column], earlier: Self | None, *, is_declared: bool) -> Self:
        column = batch.X
        if earlier is not None and not is_declared and len(batch.labels) >= FEWEST_CODES:
            refuse_codes_for_words(column, earlier.categories)
        values = column.categories
        check_cells(len(values), batch.classes, f"Column {column.name!r} has")
        shifted = Dense((column.factors.codes + 1)[:, None])  # missing values, at -1, go to a code that is then dropped
        counts = CodeCounts.of(batch.with_rows(shifted)).counts[:, 1:]
        # A category that only rows without weight have is left out.
        kept = [code for code in np.flatnonzero(counts.any(axis=0)).tolist() if values[code] is not None]
        counted = cls.gathered(counts[:, kept], [values[code] for code in kept])
        return replace(counted, is_guessed=not is_declared and column.type != "category")

    @classmethod
    def gathered(cls, counts: Floats, values: Sequence[Category | None]) -> Self:
        """Return the statistics for columns of counts in any order, in which a category may repeat."""
        categories = Categories.of(values)
        totals = np.zeros((len(counts), len(categories)))
        np.add.at(totals.T, np.array([categories.codes[value] for value in values], np.intp), counts.T)
        return cls(categories, totals)

    @property
    def weights(self) -> Floats:
        weights: Floats = self.counts.sum(axis=1)
        return weights

    def __add__(self, other: Self) -> Self:
        known = self.categories.codes
        is_guessed = self.is_guessed and other.is_guessed
        if all(value in known for value in other.categories.values):  # no need to sort again
            counts = self.counts.copy()
            counts[:, [known[value] for value in other.categories.values]] += other.counts
            return replace(self, counts=counts, is_guessed=is_guessed)
        total = self.gathered(np.hstack([self.counts, other.counts]), self.categories.values + other.categories.values)
        return replace(total, is_guessed=is_guessed)

    def __sub__(self, other: Self) -> Self:
        known = self.categories.codes
        taken = np.zeros_like(self.counts)
        if not all(value in known for value in other.categories.values):
            raise not_learnt()
        taken[:, [known[value] for value in other.categories.values]] = other.counts
        return self._with_counts(subtracted(self.counts, taken), least=0)

    def decayed(self, factor: float) -> Self:
        counts = self.counts * fading(self.weights, factor)[:, None]
        return self._with_counts(counts, least=FADED * min(1, counts.max(initial=0)))

    def _with_counts(self, counts: Floats, least: float) -> Self:
        """Return the statistics with new counts, and without the categories whose counts are none above `least`."""
        kept = np.flatnonzero((counts > least).any(axis=0)).tolist()
        if len(kept) == len(self.categories):
            return replace(self, counts=counts)
        categories = Categories.of([self.categories.values[code] for code in kept])
        return replace(self, categories=categories, counts=counts[:, kept])

    def by_class(self, change: ClassChange) -> Self:
        return replace(self, counts=change(self.counts))

    def distribution(self, class_weights: Floats, smoothing: Smoothing) -> Distribution:
        """Return the smoothed probabilities."""
        categories, counts = self._with_twins_joined()
        size = max(1, len(categories))  # a block needs a slot even for a column that never had a value
        table = _core.CodeTable(counts.T if len(categories) else np.zeros((1, len(counts))), [size])
        family = _core.CategoryColumns(class_weights, self.weights[:, None], table, smoothing.alpha, may_be_flags=True)
        family.refresh()
        if len(family.flagged):
            return flag_distribution(family, flag_encoder(categories.values[0]), categories.values[0])
        family.estimate_features()
        block = Lookup(family.table, np.array([size]), accepted=np.array([np.inf]))
        shares = family.shares()[: len(categories)].T
        return Distribution(CategoryEncoder(categories), block, list(categories.values), shares)

    def usual(self, missing: float, encoder: Encoder) -> Usual:
        categories, counts = self._with_twins_joined()
        return UsualCategories(missing, None, categories, counts.sum(axis=0))

    def _with_twins_joined(self) -> tuple[Categories, Floats]:
        """Return the categories and their counts, with the spellings that mean the same as one."""
        if not has_twins(self.categories):
            return self.categories, self.counts
        kept, codes = join_spellings(self.categories, self.counts)
        return kept, self.gathered(self.counts, [kept.values[code] for code in codes]).counts

    def stored(self, writer: Writer) -> Floats:
        writer.details["categories"] = list(self.categories.values)
        writer.details["is_guessed"] = self.is_guessed
        return self.counts

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        categories = read_categories(reader.details)
        check(None not in categories.codes and len(categories) == table.shape[1], "the categories lack their counts")
        check((table >= 0).all() and table.any(axis=0).all(), "a category has no count")
        return cls(categories, table.copy(), bool(reader.details.get("is_guessed", True)))


class CategoryCounter(Counter):
    """Keeps a live model's categorical columns."""

    is_shared = True

    family: _core.CategoryColumns

    def __init__(
        self, columns: Mapping[Key, Categorical], weights: Floats, smoothing: Smoothing, guessed: Set[Key]
    ) -> None:
        super().__init__(columns, weights, smoothing, guessed)
        self.are_guessed = [key in guessed and column.is_guessed for key, column in columns.items()]
        self.books = [book_of(column.categories) for column in columns.values()]
        counts = [np.pad(column.counts.T, ((0, SPARE_CODES), (0, 0))) for column in columns.values()]
        table = _core.CodeTable(np.concatenate(counts), list(map(len, counts)))
        present = np.column_stack([column.weights for column in columns.values()])
        self.family = _core.CategoryColumns(
            weights, present, table, smoothing.alpha, books=self.books, may_be_flags=True
        )

    def encoders(self) -> list[CellEncoder]:
        return [NewCategories(self.family, at, book, self.are_guessed[at]) for at, book in enumerate(self.books)]

    def parts(self) -> list[Part]:
        family = self.family
        codes = self.family.codes
        scored = self.family.scored
        lone_values = [self.books[at].value(int(family.lone_values[at])) for at in family.flagged]
        flags = flag_parts(family, self.keys, [flag_encoder(value) for value in lone_values])
        if not len(scored):
            return flags
        block = Lookup(family.table, codes.rooms[scored], np.full(len(scored), np.inf), codes.starts[scored])
        encoders: dict[Key, Encoder] = {self.keys[at]: CategoryEncoder(LiveCategories(self.books[at])) for at in scored}
        return [Part(block, encoders), *flags]

    def statistics(self) -> list[ColumnKind]:
        table = self.family.codes
        columns = []
        for book, start, is_guessed in zip(self.books, table.starts, self.are_guessed, strict=True):
            counts = table.counts[start + np.array(list(book.codes.values()), np.intp)]
            is_counted = counts.any(axis=1)  # all are, unless the process was forked during a change
            counted = Categorical.gathered(counts[is_counted].T, list(compress(book.codes, is_counted)))
            columns.append(replace(counted, is_guessed=is_guessed))
        return list(columns)


Categorical.counter = CategoryCounter


def read_categories(details: Unchecked) -> Categories:
    """Return the categories in a stored column's details."""
    values = details["categories"]
    check(
        all(isinstance(value, str | int | float | None) and value == value for value in values), "a category is nested"
    )
    categories = Categories.of(values)
    check(list(categories.values) == values, "a column's categories repeat, or are not in order")
    return categories


def check_cells(categories: int, classes: int, subject: str) -> None:
    """Raise an error that begins with the subject if a table for so many categories would pass the limit."""
    if (categories + 1) * classes > _core.MOST_CATEGORY_CELLS:
        raise ValueError(
            f"{subject} {categories:,} categories. With {classes:,} classes that is past the limit of "
            f"{_core.MOST_CATEGORY_CELLS:,} cells. Declare identifiers as 'ignore' in `columns`."
        )
