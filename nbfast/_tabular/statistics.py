"""What `MixedNB` counts in each column. The weights of a column's statistics are those of the rows with a value."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from .._engine.code_counts import MOST_CATEGORY_CELLS, CodeCounts
from .._engine.counting import Batch
from .._engine.statistics import Change, Moments
from .._input.categories import Categories
from .._input.column import Column
from .._input.matrix import Dense
from .._input.number_text import DecimalMark
from .._types import Floats
from .kinds import Kind
from .schema import number_encoder


@dataclass(frozen=True)
class Numbers:
    kind: Kind
    moments: Moments  # of one feature
    decimal_mark: DecimalMark | None = None

    @property
    def weights(self) -> Floats:
        return self.moments.weights

    @classmethod
    def of(cls, kind: Kind, column: Column, batch: Batch[Any], mark: DecimalMark | None) -> Self:
        values, weights = number_encoder(kind, mark).column(column), batch.weights
        if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
            values, weights = np.where(missing, 0, values), np.where(missing, 0.0, 1.0 if weights is None else weights)
        moments = Moments.of(replace(batch, X=Dense(values[:, None]), weights=weights))
        return cls(kind, replace(moments, is_float32=False), column.decimal_mark(mark))

    def by_class(self, change: Change) -> Self:
        return type(self)(self.kind, self.moments.by_class(change), self.decimal_mark)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.kind, self.moments + other.moments, self.decimal_mark or other.decimal_mark)


@dataclass(frozen=True)
class Frequencies:
    categories: Categories
    counts: Floats  # (classes, categories)
    is_guessed: bool = False  # the kind is neither declared nor given by a category type. It is not saved
    kind: ClassVar[Kind] = "categorical"

    @property
    def weights(self) -> Floats:
        weights: Floats = self.counts.sum(axis=1)
        return weights

    @classmethod
    def of(cls, column: Column, batch: Batch[Any]) -> Self:
        """Leaves out the categories that only rows without weight have."""
        values = column.categories
        check_cells(len(values), batch.classes, f"Column {column.name!r} has")
        shifted = Dense((column.factors.codes + 1)[:, None])  # missing values, at -1, go to a code that is then dropped
        counts = CodeCounts.of(replace(batch, X=shifted)).counts[:, 1:]
        met = [code for code in np.flatnonzero(counts.any(axis=0)).tolist() if values[code] is not None]
        return cls.gathered(counts[:, met], [values[code] for code in met])

    @classmethod
    def gathered(cls, counts: Floats, values: list[Any]) -> Self:
        """From counts in any order, in which a category may repeat."""
        categories = Categories.of(values)
        totals = np.zeros((len(counts), len(categories)))
        np.add.at(totals.T, np.array([categories.codes[value] for value in values], np.intp), counts.T)
        return cls(categories, totals)

    def by_class(self, change: Change) -> Self:
        return replace(self, counts=change(self.counts))

    def __add__(self, other: Self) -> Self:
        known = self.categories.codes
        if all(value in known for value in other.categories.values):  # no need to sort again
            counts = self.counts.copy()
            counts[:, [known[value] for value in other.categories.values]] += other.counts
            return replace(self, counts=counts)
        values = [*self.categories.values, *other.categories.values]
        return replace(self.gathered(np.hstack([self.counts, other.counts]), values), is_guessed=self.is_guessed)


ColumnStatistics: TypeAlias = Numbers | Frequencies | None  # None for a column that is ignored


@dataclass(frozen=True)
class TableStatistics:
    weights: Floats
    keys: tuple[Hashable, ...]
    columns: tuple[ColumnStatistics, ...]

    def by_class(self, change: Change) -> Self:
        columns = tuple(None if column is None else column.by_class(change) for column in self.columns)
        return type(self)(change(self.weights), self.keys, columns)

    def __add__(self, other: Self) -> Self:
        """A column that only one side has is missing from the other's rows."""
        columns = dict(zip(self.keys, self.columns, strict=True))
        for key, theirs in zip(other.keys, other.columns, strict=True):
            columns[key] = _add(key, columns[key], theirs) if key in columns else theirs
        return type(self)(self.weights + other.weights, tuple(columns), tuple(columns.values()))


def kind_of(column: ColumnStatistics) -> Kind:
    return "ignore" if column is None else column.kind


def _add(key: Hashable, ours: Any, theirs: Any) -> Any:
    if kind_of(ours) == kind_of(theirs):
        return None if ours is None else ours + theirs
    # The type of a column without values means nothing.
    if ours is not None and theirs is not None and not (ours.weights.any() and theirs.weights.any()):
        return theirs if theirs.weights.any() else ours
    raise ValueError(
        f"Column {key!r} was {kind_of(ours)!r} and cannot become {kind_of(theirs)!r}. "
        "Declare it in `columns`, and fit anew."
    )


def check_cells(categories: int, classes: int, subject: str) -> None:
    if (categories + 1) * classes > MOST_CATEGORY_CELLS:
        raise ValueError(
            f"{subject} {categories:,} categories. With {classes:,} classes that is past the limit of "
            f"{MOST_CATEGORY_CELLS:,} cells. Declare identifiers as 'ignore' in `columns`."
        )


def gap_weights(column: Numbers | Frequencies, class_weights: Floats) -> Floats:
    """The weight of each class's rows that have no value in the column, without the residue of rounding."""
    gaps = class_weights - column.weights
    return np.where(gaps > 1e-10 * class_weights, gaps, 0)
