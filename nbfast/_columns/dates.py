"""A column of dates, with a probability for each weekday, hour and month in each class."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from .._input.column import Column
from .._input.dates import PART_SIZES, PARTS, DateEncoder
from .._plan.lookup import Lookup
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.subtraction import subtracted
from .._storage.values import Reader, Writer, check
from .._util.numbers import log, starts_of
from .._util.types import Floats
from .categorical import smoothed
from .kind import ColumnKind, Distribution, Smoothing

SIZES = np.array(PART_SIZES)


@dataclass(frozen=True)
class Dates(ColumnKind):
    """Takes date types and ISO 8601 text. The instant is left out, as every later row would lie in its tail."""

    name = "datetime"

    counts: Floats  # (classes, the codes of one part after another's)

    @classmethod
    def count(cls, batch: Batch[Column], earlier: Self | None, *, is_declared: bool) -> Self:
        parts = DateEncoder().column(batch.X)
        rows = np.flatnonzero(~np.isnan(parts[0]))
        cells = batch.labels[rows] * SIZES.sum() + starts_of(SIZES)[:, None] + parts[:, rows].astype(np.intp)
        counts = np.bincount(cells.ravel(), np.tile(batch.row_weights()[rows], len(SIZES)), batch.classes * SIZES.sum())
        return cls(counts.reshape(batch.classes, -1).astype(np.float64))

    @property
    def weights(self) -> Floats:
        weights: Floats = self.counts[:, : SIZES[0]].sum(axis=1)
        return weights

    @property
    def by_part(self) -> list[Floats]:
        """The counts of each part, (classes, codes)."""
        return np.split(self.counts, SIZES.cumsum()[:-1], axis=1)

    def __add__(self, other: Self) -> Self:
        return replace(self, counts=self.counts + other.counts)

    def __sub__(self, other: Self) -> Self:
        return replace(self, counts=subtracted(self.counts, other.counts))

    def decayed(self, factor: float) -> Self:
        return replace(self, counts=self.counts * factor)

    def by_class(self, change: ClassChange) -> Self:
        return replace(self, counts=change(self.counts))

    def distribution(self, gaps: Floats, smoothing: Smoothing) -> Distribution:
        """Return each part's probabilities. As with categories, a code that no row has had is left out."""
        is_seen = np.asarray(self.counts.any(axis=0))
        probabilities = np.hstack([smoothed(part[:, part.any(axis=0)], smoothing.alpha) for part in self.by_part])
        table = np.zeros((len(is_seen) + 1, len(self.counts)))
        table[np.flatnonzero(is_seen)] = log(probabilities.T)
        headings: list[object] = [name for name, seen in zip(chain(*PARTS), is_seen, strict=True) if seen]
        return Distribution(DateEncoder(), Lookup(table, SIZES, np.full(len(SIZES), np.inf)), headings, probabilities)

    def stored(self, writer: Writer) -> Floats:
        return self.counts

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        check(table.shape[1] == SIZES.sum() and (table >= 0).all(), "the dates lack their counts")
        return cls(table.copy())
