"""A column of measurements, with a normal distribution in each class, and perhaps a share of zeros beside it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._input.encoders import Encoder, NumberEncoder
from .._input.notation import Notation
from .._plan.normal import Normal
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.subtraction import fading, not_learnt, subtracted
from .._storage.values import Reader, Writer, check
from .._util.types import Array, Floats
from .kind import ColumnKind, Distribution, Smoothing
from .numeric import NumberCounter, NumericKind


class GaussianCounter(NumberCounter):
    """Keeps a live model's Gaussian columns."""

    family: _core.NormalColumns

    def new_family(self, weights: Floats, moments: _core.MomentTable, smoothing: Smoothing) -> _core.NormalColumns:
        zeros = np.column_stack([column.zeros_or_nan for column in self.columns])
        return _core.NormalColumns(weights, moments, smoothing, zeros)

    @staticmethod
    def block(family: _core.NormalColumns) -> Normal:
        return Normal(family.means, family.variances, family.centres, np.ones(family.classes, bool), family.zero_shares)

    def statistics(self) -> list[ColumnKind]:
        columns = zip(super().statistics(), self.family.zeros.T.copy(), strict=True)
        return [
            replace(column, zeros=zeros) if isinstance(column, Gaussian) and column.zeros is not None else column
            for column, zeros in columns
        ]


@dataclass(frozen=True)
class Gaussian(NumericKind):
    """Takes any finite number."""

    name = "gaussian"
    counter = GaussianCounter

    zeros: Floats | None = None  # each class's weight of them. A column of an older file has no such count

    @classmethod
    def encoder(cls, notation: Notation) -> Encoder:
        return NumberEncoder(notation)

    @classmethod
    def of_values(cls, batch: Batch[Array], notation: Notation) -> Self:
        rows = np.flatnonzero(batch.X == 0)
        zeros = np.bincount(batch.labels[rows], None if batch.weights is None else batch.weights[rows], batch.classes)
        return replace(super().of_values(batch, notation), zeros=zeros.astype(np.float64))

    @property
    def zeros_or_nan(self) -> Floats:
        """The zeros as a family takes them."""
        return np.full(len(self.weights), np.nan) if self.zeros is None else self.zeros

    def __add__(self, other: Self) -> Self:
        zeros = None if self.zeros is None or other.zeros is None else self.zeros + other.zeros
        return replace(super().__add__(other), zeros=zeros)

    def __sub__(self, other: Self) -> Self:
        rest = super().__sub__(other)
        if self.zeros is None or other.zeros is None:
            return replace(rest, zeros=None)
        zeros = subtracted(self.zeros, other.zeros)
        if (zeros > rest.weights + _core.RESIDUE * self.weights).any():
            raise not_learnt()
        return replace(rest, zeros=np.minimum(zeros, rest.weights))

    def decayed(self, factor: float) -> Self:
        zeros = None if self.zeros is None else self.zeros * fading(self.weights, factor)
        return replace(super().decayed(factor), zeros=zeros)

    def by_class(self, change: ClassChange) -> Self:
        return replace(super().by_class(change), zeros=None if self.zeros is None else change(self.zeros))

    def estimate(self, smoothing: Smoothing) -> Distribution:
        """Return each class's mean and variance, with its share of zeros if they are apart."""
        moments = self.moments.table(has_gaps=True)
        family = _core.NormalColumns(self.weights, moments, smoothing, self.zeros_or_nan[:, None])
        family.refresh()
        table = np.concatenate([family.means + family.centres, family.variances, family.zero_shares]).T
        headings: list[object] = ["mean", "variance"] if np.isnan(table[0, 2]) else ["mean", "variance", "zero"]
        block = GaussianCounter.block(family)
        return Distribution(self.encoder(self.notation), block, headings, table[:, : len(headings)])

    def stored(self, writer: Writer) -> Floats:
        table = super().stored(writer)
        return table if self.zeros is None else np.column_stack([table, self.zeros])

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        if table.shape[1] != 5:
            return super().restored(reader, table)
        check((table[:, 4] >= 0).all(), "a count of zeros is negative")
        return replace(super().restored(reader, table[:, :4]), zeros=table[:, 4].copy())
