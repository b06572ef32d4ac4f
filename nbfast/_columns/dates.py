"""A column of dates, with a probability for each weekday, hour and month in each class."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Self

import numpy as np

from .. import _core
from .._input.column import Column
from .._input.dates import PART_SIZES, PARTS, DateEncoder
from .._input.encoders import CellEncoder
from .._input.notation import PLAIN, Notation
from .._plan.lookup import Lookup
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.subtraction import fading, subtracted
from .._storage.notations import read_notation
from .._storage.values import Reader, Writer, check
from .._util.numbers import starts_of
from .._util.types import Floats, Key
from .kind import ColumnKind, Counter, Distribution, Part, Smoothing

SIZES = np.array(PART_SIZES)


@dataclass(frozen=True)
class Dates(ColumnKind):
    """Takes date types and their text. The instant is left out, as every later row would lie in its tail."""

    name = "datetime"

    counts: Floats  # (classes, the codes of one part after another's)
    notation: Notation = PLAIN

    @classmethod
    def count(cls, batch: Batch[Column], earlier: Self | None, *, is_declared: bool) -> Self:
        parts, order = (DateEncoder() if earlier is None else earlier.encoder).features_and_order(batch.X)
        rows = np.flatnonzero(~np.isnan(parts[0]))
        cells = batch.labels[rows] * SIZES.sum() + starts_of(SIZES)[:, None] + parts[:, rows].astype(np.intp)
        counts = np.bincount(cells.ravel(), np.tile(batch.row_weights()[rows], len(SIZES)), batch.classes * SIZES.sum())
        return cls(counts.reshape(batch.classes, -1).astype(np.float64), Notation(date_order=order))

    @property
    def encoder(self) -> DateEncoder:
        """What reads the column."""
        return DateEncoder(self.notation.date_order)

    @property
    def weights(self) -> Floats:
        weights: Floats = self.counts[:, : SIZES[0]].sum(axis=1)
        return weights

    def __add__(self, other: Self) -> Self:
        return replace(self, counts=self.counts + other.counts, notation=self.notation.joined(other.notation))

    def __sub__(self, other: Self) -> Self:
        return replace(self, counts=subtracted(self.counts, other.counts))

    def decayed(self, factor: float) -> Self:
        return replace(self, counts=self.counts * fading(self.weights, factor)[:, None])

    def by_class(self, change: ClassChange) -> Self:
        return replace(self, counts=change(self.counts))

    def family(self, class_weights: Floats, smoothing: Smoothing) -> _core.CategoryColumns:
        """Return a copy of the counts in which each part is a column of categories."""
        present = np.add.reduceat(self.counts, starts_of(SIZES), axis=1)
        table = _core.CodeTable(self.counts.T.copy(), SIZES)
        return _core.CategoryColumns(class_weights, present, table, smoothing.alpha, may_be_flags=False)

    def distribution(self, class_weights: Floats, smoothing: Smoothing) -> Distribution:
        """Return each part's probabilities. As with categories, a code that no row has had is left out."""
        family = self.family(class_weights, smoothing)
        family.refresh()
        family.estimate_features()
        is_seen = np.asarray(self.counts.any(axis=0))
        headings: list[object] = list(compress(chain(*PARTS), is_seen))
        return Distribution(self.encoder, _block(family), headings, family.shares()[is_seen].T)

    def stored(self, writer: Writer) -> Floats:
        writer.details |= self.notation._asdict()
        return self.counts

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        check(table.shape[1] == SIZES.sum() and (table >= 0).all(), "the dates lack their counts")
        return cls(table.copy(), read_notation(reader.details))


class DateCounter(Counter):
    """Keeps one of a live model's columns of dates."""

    family: _core.CategoryColumns

    def __init__(self, columns: Mapping[Key, Dates], weights: Floats, smoothing: Smoothing, guessed: Set[Key]) -> None:
        super().__init__(columns, weights, smoothing, guessed)
        (self.column,) = columns.values()
        self.family = self.column.family(weights, smoothing)

    def encoders(self) -> list[CellEncoder]:
        return [self.column.encoder]

    def parts(self) -> list[Part]:
        return [Part(_block(self.family), {self.keys[0]: self.column.encoder})]

    def statistics(self) -> list[ColumnKind]:
        return [replace(self.column, counts=self.family.codes.counts.T.copy())]


Dates.counter = DateCounter


def _block(family: _core.CategoryColumns) -> Lookup:
    """Return the block that points into a family's table."""
    return Lookup(family.table, SIZES, np.full(len(SIZES), np.inf))
