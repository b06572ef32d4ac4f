"""A column of categories, with a probability for each in each class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._input.categories import Categories
from .._input.cells import Category
from .._input.column import Column
from .._input.encoders import CategoryEncoder, refuse_codes_for_words
from .._input.matrix import Dense
from .._plan.lookup import Lookup
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.code_counts import MOST_CATEGORY_CELLS, CodeCounts
from .._statistics.subtraction import FADED, not_learnt, subtracted
from .._storage.values import Reader, Writer, check
from .._util.numbers import check_finite, log
from .._util.types import Floats, Unchecked
from .inference import refuse_numeric_categories
from .kind import ColumnKind, Distribution, Smoothing
from .spellings import has_twins, join_spellings

FEWEST_CODES = 5  # in fewer rows, numbers after words are more likely new categories, as "2" is after "more"


@dataclass(frozen=True)
class Categorical(ColumnKind):
    """Takes any value that is not nested. Spellings are counted apart, so that any batching gives the same counts."""

    name = "categorical"

    categories: Categories
    counts: Floats  # (classes, categories)
    is_guessed: bool = False  # the kind was neither declared nor given by a category type. This is not saved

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
        if all(value in known for value in other.categories.values):  # no need to sort again
            counts = self.counts.copy()
            counts[:, [known[value] for value in other.categories.values]] += other.counts
            return replace(self, counts=counts)
        total = self.gathered(np.hstack([self.counts, other.counts]), self.categories.values + other.categories.values)
        if other.is_guessed:
            refuse_numeric_categories(total.categories)
        return replace(total, is_guessed=other.is_guessed)

    def __sub__(self, other: Self) -> Self:
        known, taken = self.categories.codes, np.zeros_like(self.counts)
        if not all(value in known for value in other.categories.values):
            raise not_learnt()
        taken[:, [known[value] for value in other.categories.values]] = other.counts
        return self._with_counts(subtracted(self.counts, taken), least=0)

    def decayed(self, factor: float) -> Self:
        counts = self.counts * factor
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

    def distribution(self, gaps: Floats, smoothing: Smoothing) -> Distribution:
        """Return the smoothed probabilities."""
        categories, counts = self.categories, self.counts
        if has_twins(categories):
            categories, codes = join_spellings(categories, counts)
            counts = self.gathered(counts, [categories.values[code] for code in codes]).counts
        if len(categories) == 1 and gaps.any():  # such as True or absent
            categories, counts = categories.with_gap(), np.column_stack([counts, gaps])
        probabilities = smoothed(counts, smoothing.alpha)
        size = max(1, len(categories))  # a block needs a slot even for a column that never had a value
        table = np.zeros((size + 1, len(counts)))
        table[: len(categories)] = log(probabilities.T)
        block = Lookup(table, np.array([size]), accepted=np.array([np.inf]))
        return Distribution(CategoryEncoder(categories), block, list(categories.values), probabilities)

    def stored(self, writer: Writer) -> Floats:
        writer.details["categories"] = list(self.categories.values)
        return self.counts

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        categories = read_categories(reader.details)
        check(None not in categories.codes and len(categories) == table.shape[1], "the categories lack their counts")
        check((table >= 0).all() and table.any(axis=0).all(), "a category has no count")
        return cls(categories, table.copy())


def smoothed(counts: Floats, alpha: float) -> Floats:
    """Return probabilities for (classes, categories). A class without values gets those of all classes together."""
    counts = np.where(counts.any(axis=1, keepdims=True), counts, counts.sum(axis=0)) + alpha
    totals = counts.sum(axis=1, keepdims=True)
    check_finite(totals)
    probabilities: Floats = counts / totals
    return probabilities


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
    if (categories + 1) * classes > MOST_CATEGORY_CELLS:
        raise ValueError(
            f"{subject} {categories:,} categories. With {classes:,} classes that is past the limit of "
            f"{MOST_CATEGORY_CELLS:,} cells. Declare identifiers as 'ignore' in `columns`."
        )
