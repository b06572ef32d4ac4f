"""Sparse counts: each feature has a cell for each class that it was seen in, and none for the others."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._statistics.base import ClassChange, new_positions
from .._statistics.subtraction import FADED, fading
from .._statistics.sums import Sums
from .._storage.values import MOST_SIZE, Reader, Writer, check
from .._util.numbers import starts_of
from .._util.types import Array, Floats

LARGEST_ERROR = 1e30  # errors are float32


@dataclass(frozen=True)
class Cells:
    """The weight of each class, and the cells of all features, in the order of the features and then of the classes."""

    weights: Floats
    starts: Array  # (features + 1,), where each feature's cells begin
    cells: Array  # records of a count, an error and a label, which is a class's position

    @classmethod
    def empty(cls, classes: int, features: int) -> Self:
        """Return the counts of no texts."""
        return cls(np.zeros(classes), np.zeros(features + 1, np.uint32), np.zeros(0, _core.CELL))

    @classmethod
    def of_sums(cls, dense: Sums) -> Self:
        """Return the cells of a dense table."""
        columns, labels = np.nonzero(dense.sums.T)
        return cls.gathered(dense.weights, columns, records(dense.sums[labels, columns], labels), dense.features)

    @classmethod
    def gathered(cls, weights: Floats, columns: Array, cells: Array, features: int) -> Self:
        """Sort cells into the features that `columns` names, and add up those of one feature and class."""
        keys = columns.astype(np.int64) * len(weights) + cells["label"]
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        summed = cells.take(order[firsts])
        if len(summed) < len(cells):
            for field in "count", "error":
                summed[field] = np.add.reduceat(cells[field][order], firsts)
        return cls(weights, _starts(np.bincount(columns[order[firsts]], minlength=features)), summed)

    @property
    def features(self) -> int:
        """The number of features."""
        return len(self.starts) - 1

    def columns(self) -> Array:
        """Return the feature of each cell."""
        return np.repeat(np.arange(self.features), np.diff(self.starts))

    def totals(self) -> Floats:
        """Return the sum of each class's counts."""
        return np.bincount(self.cells["label"], self.cells["count"], len(self.weights)).astype(np.float64)

    def feature_totals(self) -> Floats:
        """Return the sum of each feature's counts."""
        return np.bincount(self.columns(), self.cells["count"], self.features).astype(np.float64)

    def selected(self, columns: Array) -> Self:
        """Return the cells of some features, which may repeat."""
        begins = self.starts[columns].astype(np.int64)
        sizes = self.starts[columns + 1] - begins
        places = np.arange(sizes.sum()) + np.repeat(begins - starts_of(sizes), sizes)
        return replace(self, starts=_starts(sizes), cells=self.cells.take(places))

    def dense(self) -> Floats:
        """Return all counts, (features, classes)."""
        table = np.zeros((self.features, len(self.weights)))
        table[self.columns(), self.cells["label"]] = self.cells["count"]
        return table

    def by_class(self, change: ClassChange) -> Self:
        """Return the cells after a change that moves the classes."""
        cells = self.cells.copy()
        cells["label"] = new_positions(change, len(self.weights))[cells["label"]]
        return self.gathered(change(self.weights), self.columns(), cells, self.features)

    def decayed(self, factor: float) -> Self:
        """Multiply everything by a factor, and drop the cells that have faded to a billionth of a text."""
        cells = self.cells.copy()
        factors = fading(self.weights, factor)
        for field in "count", "error":
            cells[field] *= factor if factors.all() else factors[cells["label"]]
        is_kept = cells["count"] > FADED * min(1, cells["count"].max(initial=0))
        starts = np.append(0, is_kept.cumsum())[self.starts].astype(np.uint32)
        return type(self)(self.weights * factors, starts, cells[is_kept])

    def write(self, writer: Writer) -> None:
        """Hand over the cells, to be saved."""
        writer.table("cell_sizes", np.diff(self.starts).astype(np.float64))
        for field in "label", "count", "error":
            writer.table(f"cell_{field}s", self.cells[field].astype(np.float64))

    @classmethod
    def read(cls, reader: Reader, weights: Floats, features: int) -> Self:
        """Take back what `write` saved."""
        starts = np.zeros(features + 1, np.uint32)
        reader.table_into(starts[1:], "cell_sizes", high=len(weights))
        size = int(starts.sum())
        check(size <= min(MOST_SIZE, 8 * reader.tensors["cell_counts.mask"].size), "its cells lack their counts")
        np.cumsum(starts, out=starts)
        cells = np.zeros(size, _core.CELL)
        reader.table_into(cells["label"], "cell_labels", high=len(weights) - 1)
        reader.table_into(cells["count"], "cell_counts")
        reader.table_into(cells["error"], "cell_errors", low=-LARGEST_ERROR, high=LARGEST_ERROR)
        return cls(weights, starts, cells).checked()

    def checked(self) -> Self:
        """Return stored cells, after checking their order."""
        labels = self.cells["label"]
        is_in_order = np.ones(len(labels) + 1, bool)
        np.greater(labels[1:], labels[:-1], out=is_in_order[1 : len(labels)])
        is_in_order[self.starts] = True
        check(is_in_order.all(), "a feature's cells are not in the order of the classes")
        return self


def records(counts: Array, labels: Array) -> Array:
    """Return cells without errors."""
    cells = np.zeros(len(counts), _core.CELL)
    cells["count"], cells["label"] = counts, labels
    return cells


def _starts(sizes: Array) -> Array:
    """Return where each feature's cells begin, and where the last one's end."""
    return np.append(0, sizes.cumsum()).astype(np.uint32)
