"""What the kinds of numeric column share: they keep the mean and the spread of each class."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._input.categories import Categories
from .._input.cells import as_category
from .._input.column import Column
from .._input.encoders import CategoryEncoder, Encoder
from .._input.matrix import Dense
from .._input.number_text import DecimalMark
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.moments import Moments
from .._storage.values import Reader, Writer, check
from .._util.types import Floats, Unchecked
from .categorical import Categorical
from .kind import ColumnKind, Distribution, Smoothing


@dataclass(frozen=True)
class NumericKind(ColumnKind):
    """A subclass supplies `name`, `encoder` and `estimate`. It gets counting, unlearning and saving from here."""

    moments: Moments  # of what the encoder gives, as one feature
    decimal_mark: DecimalMark | None = None  # of the training rows, if they were text that showed it

    @classmethod
    @abstractmethod
    def encoder(cls, decimal_mark: DecimalMark | None) -> Encoder:
        """Return the encoder that reads and checks the column, in training and at prediction."""

    @abstractmethod
    def estimate(self, smoothing: Smoothing) -> Distribution:
        """Return the distribution that the moments describe. Any class, or all, may have no values."""

    @classmethod
    def count(cls, batch: Batch[Column], earlier: Self | None, *, is_declared: bool) -> Self:
        learnt_mark = None if earlier is None else earlier.decimal_mark
        values = cls.encoder(learnt_mark).column(batch.X)
        weights = batch.weights
        if values.dtype.kind == "f" and (is_missing := np.isnan(values)).any():
            values = np.where(is_missing, 0, values)
            weights = np.where(is_missing, 0.0, 1.0 if weights is None else weights)
        moments = Moments.of(replace(batch.with_rows(Dense(values[:, None])), weights=weights))
        return cls(replace(moments, is_float32=False), batch.X.decimal_mark(learnt_mark))

    @property
    def weights(self) -> Floats:
        return self.moments.weights

    def __add__(self, other: Self) -> Self:
        if {self.decimal_mark, other.decimal_mark} == {".", ","}:
            raise ValueError("was read with decimal points in some rows, and has decimal commas in others. Convert it.")
        return type(self)(self.moments + other.moments, self.decimal_mark or other.decimal_mark)

    def __sub__(self, other: Self) -> Self:
        return replace(self, moments=self.moments - other.moments)

    def decayed(self, factor: float) -> Self:
        return replace(self, moments=self.moments.decayed(factor))

    def by_class(self, change: ClassChange) -> Self:
        return replace(self, moments=self.moments.by_class(change))

    def distribution(self, gaps: Floats, smoothing: Smoothing) -> Distribution:
        """Estimate the distribution. A column with one value and gaps says only whether the value is there."""
        if not (gaps.any() and self.weights.any()) or (everything := self.moments.of_all_classes()).squares.any():
            return self.estimate(smoothing)
        one_value = Categorical(Categories((as_category(everything.means.item()),)), self.weights[:, None])
        flag = one_value.distribution(gaps, smoothing)
        numbers = self.encoder(self.decimal_mark)
        headings: list[object] = [numbers.decoded(everything.means).item(), None]
        return flag._replace(encoder=CategoryEncoder(one_value.categories.with_gap(), numbers), headings=headings)

    def stored(self, writer: Writer) -> Floats:
        moments, writer.details["decimal_mark"] = self.moments, self.decimal_mark
        return np.column_stack([moments.weights, moments.origins, moments.offsets, moments.squares])

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        weights, origins, offsets, squares = table.T.copy()
        check((weights >= 0).all() and (squares >= 0).all(), "a weight or a spread is negative")
        check(np.isfinite(origins + offsets).all() and np.isfinite(weights.sum()), "a mean or a weight overflows")
        return cls(Moments(weights, origins[:, None], offsets[:, None], squares[:, None]), read_mark(reader.details))


def read_mark(details: Unchecked) -> DecimalMark | None:
    """Return the decimal mark in a stored column's details."""
    mark: DecimalMark | None = details["decimal_mark"]
    check(mark in (None, ".", ","), "a decimal mark is unknown")
    return mark
