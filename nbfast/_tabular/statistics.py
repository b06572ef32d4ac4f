"""What `MixedNB` counts in each column. The weights of a column's statistics are those of the rows with a value."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from .._engine.code_counts import MOST_CATEGORY_CELLS, CodeCounts
from .._engine.counting import Batch
from .._engine.statistics import Change, Moments
from .._input.matrix import Dense
from .._types import Floats
from .cells import Categories
from .column import Column
from .kinds import Kind


@dataclass(frozen=True)
class Numbers:
    kind: Kind
    moments: Moments  # of one feature

    @property
    def weights(self) -> Floats:
        return self.moments.weights

    @classmethod
    def of(cls, kind: Kind, column: Column, batch: Batch[Any]) -> Self:
        values, weights = column.numbers(is_count=kind == "poisson"), batch.weights
        if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
            values, weights = np.where(missing, 0, values), np.where(missing, 0.0, 1.0 if weights is None else weights)
        moments = Moments.of(replace(batch, X=Dense(values[:, None]), weights=weights))
        return cls(kind, replace(moments, is_float32=False))

    def by_class(self, change: Change) -> Self:
        return type(self)(self.kind, self.moments.by_class(change))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.kind, self.moments + other.moments)


@dataclass(frozen=True)
class Frequencies:
    categories: Categories
    counts: Floats  # (classes, categories)
    kind: ClassVar[Kind] = "categorical"

    @property
    def weights(self) -> Floats:
        weights: Floats = self.counts.sum(axis=1)
        return weights

    @classmethod
    def of(cls, column: Column, batch: Batch[Any]) -> Self:
        """Leaves out the categories that only rows without weight have."""
        values = column.as_categories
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
        return type(self)(self.categories, change(self.counts))

    def __add__(self, other: Self) -> Self:
        known = self.categories.codes
        if all(value in known for value in other.categories.values):  # no need to sort again
            counts = self.counts.copy()
            counts[:, [known[value] for value in other.categories.values]] += other.counts
            return type(self)(self.categories, counts)
        return self.gathered(
            np.hstack([self.counts, other.counts]), [*self.categories.values, *other.categories.values]
        )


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
        columns = tuple(_add(*parts) for parts in zip(self.keys, self.columns, other.columns, strict=True))
        return type(self)(self.weights + other.weights, self.keys, columns)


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
