"""The statistics of measurements: the mean and the spread of each feature in each class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._input.matrix import Dense, Matrix
from .._input.rules import FINITE
from .._storage.values import Reader, Writer, check
from .._util.numbers import LARGEST
from .._util.tables import feature_blocks
from .._util.types import Array, Floats
from .base import ClassChange
from .batch import Batch
from .counting import count
from .subtraction import fading, not_learnt

FEW_VALUES = 10_000  # of a column, which are counted before the kernels would have begun
LEAST_SQUARES = 1e-250  # A spread that `decay` takes below this is gone. Further down, its variance would underflow.
SPREAD_LOST = (
    "A value lies so far from the rest of its class that float64 has lost their spread beside it, so it cannot be "
    "unlearnt. Fit anew without it."
)


@dataclass(frozen=True)
class Moments:
    """Means and squared deviations. A mean is kept as an offset from a value of the data, which loses no digits."""

    weights: Floats
    origins: Floats  # (classes, features), as are the next two
    offsets: Floats
    squares: Floats  # weighted sums of squared deviations from the mean
    is_float32: bool = False  # the rows were, so users get float32 back
    doubts: Floats | None = None  # how much rounding unlearning may have left in the squares

    @property
    def features(self) -> int:
        """The number of features."""
        return int(self.origins.shape[1])

    @property
    def means(self) -> Floats:
        """The means, (classes, features)."""
        return self.origins + self.offsets

    @property
    def is_moderate(self) -> bool:
        """Whether no stream of ordinary rows can make a variance overflow."""
        return bool((np.abs(self.origins) + np.abs(self.offsets) + self.squares).max() < 1e100)

    @classmethod
    def of(cls, batch: Batch[Matrix]) -> Self:
        """Count a batch of finite numbers."""
        weights, planes = count(batch, "moments", FINITE)
        origins, offsets, squares, *present = planes.transpose(2, 0, 1, 3)
        if present:  # a sparse matrix has a fourth plane, the weight of each feature's non-zeros
            for band, label in zip(*np.nonzero(weights), strict=True):
                at = band, label
                _include_zeros(weights[at], present[0][at], origins[at], offsets[at], squares[at])
        # NumPy may sum in another order for another layout, and a saved model must give the same bits.
        return cls(*pool(weights, origins, offsets, squares), batch.X.is_float32).by_class(np.ascontiguousarray)

    @classmethod
    def empty(cls, classes: int, features: int) -> Self:
        """Return the moments of no rows."""
        shape = classes, features
        return cls(np.zeros(classes), np.zeros(shape), np.zeros(shape), np.zeros(shape), is_float32=True)

    @classmethod
    def of_column(cls, batch: Batch[Array]) -> Self:
        """Count a column of finite numbers, with NaN for a missing one."""
        values = batch.X
        weights = batch.weights
        if len(values) <= FEW_VALUES:
            table = cls.empty(batch.classes, 1).table()
            table.add_column(values.astype(np.float64, copy=False), batch.labels, weights)
            return cls.of_table(table, is_float32=False)
        if values.dtype.kind == "f" and (is_missing := np.isnan(values)).any():
            values = np.where(is_missing, 0, values)
            weights = np.where(is_missing, 0.0, 1.0 if weights is None else weights)
        return replace(cls.of(replace(batch.with_rows(Dense(values[:, None])), weights=weights)), is_float32=False)

    def __add__(self, other: Self) -> Self:
        weights = np.array([self.weights, other.weights])
        tables = np.empty((3, *self.origins.shape))
        pairs = (self.origins, other.origins), (self.offsets, other.offsets), (self.squares, other.squares)
        for block in feature_blocks(len(self.weights), self.features):
            both = np.array([[ours[:, block], theirs[:, block]] for ours, theirs in pairs])  # (3, 2, classes, features)
            tables[:, :, block] = _core.pool_moments(weights, *both)
        doubts = [moments.doubts for moments in (self, other) if moments.doubts is not None]
        is_float32 = self.is_float32 and other.is_float32
        doubt = np.sum(doubts, axis=0) if doubts else None
        return type(self)(weights.sum(axis=0), tables[0], tables[1], tables[2], is_float32, doubt)

    def __sub__(self, other: Self) -> Self:
        table = self.copy().table()
        if (refusal := table.subtract(other.table())) is not None:
            raise not_learnt() if refusal == "not learnt" else ValueError(SPREAD_LOST)
        return self.of_table(table, self.is_float32)

    def decayed(self, factor: float) -> Self:
        """Return the moments with the weight of every row multiplied by a factor."""
        factors = fading(self.weights, factor)[:, None]
        means = self.means
        squares = self.squares * factors
        # Once the origin's row has faded, the values may lie far closer to each other than to it.
        is_left_behind = np.sqrt(self.variances()) < 1e-9 * np.abs(self.offsets)
        origins = np.where(is_left_behind, means, self.origins)
        offsets = self.offsets + (self.origins - origins)
        is_flat = ((squares < LEAST_SQUARES) & (self.squares >= LEAST_SQUARES)) | (factors == 0)
        origins = np.where(is_flat, means * (np.abs(means) > 1e-100) * (factors > 0), origins)
        doubts = None if self.doubts is None else self.doubts * factors
        weights = self.weights * factors[:, 0]
        return type(self)(weights, origins, offsets * ~is_flat, squares * ~is_flat, self.is_float32, doubts)

    def by_class(self, change: ClassChange) -> Self:
        """Return the moments with a change applied to each table."""
        weights, origins, offsets, squares = map(change, (self.weights, self.origins, self.offsets, self.squares))
        doubts = None if self.doubts is None else change(self.doubts)
        return type(self)(weights, origins, offsets, squares, self.is_float32, doubts)

    def copy(self) -> Self:
        """Return the same moments in arrays of their own."""
        return self.by_class(np.ndarray.copy)

    def table(self, *, has_gaps: bool = False) -> _core.MomentTable:
        """Return the compiled form, which shares these arrays but for the weights. A column's has gaps."""
        weights = self.weights[:, None] if has_gaps else self.weights
        return _core.MomentTable(weights.copy(), self.origins, self.offsets, self.squares, self.doubts)

    @classmethod
    def of_table(cls, table: _core.MomentTable, is_float32: bool) -> Self:
        """Return the moments that share a compiled table's arrays."""
        return cls(table.weights, table.origins, table.offsets, table.squares, is_float32, table.doubts)

    def variances(self) -> Floats:
        """Return the variances, (classes, features), and 0 for a class without rows."""
        return self.squares / np.where(self.weights > 0, self.weights, 1)[:, None]

    def of_all_classes(self) -> Self:
        """Return the moments of all rows, as those of one class."""
        as_groups = [part[:, None] for part in (self.weights, self.origins, self.offsets, self.squares)]
        return type(self)(*pool(*as_groups))

    def write(self, writer: Writer) -> None:
        """Hand over the three tables, to be saved."""
        writer.details |= {"features": self.features, "float32": bool(self.is_float32)}
        writer.table("origins", self.origins)
        writer.table("offsets", self.offsets)
        writer.table("squares", self.squares)
        self.write_doubts(writer)

    def write_doubts(self, writer: Writer) -> None:
        """Hand over the doubts, if there are any."""
        if self.doubts is not None and self.doubts.any():
            writer.table("doubts", self.doubts)

    @classmethod
    def read(cls, reader: Reader, weights: Floats) -> Self:
        """Take back what `write` saved."""
        shape = len(weights), reader.size("features")
        origins, offsets = (reader.table(name, *shape, low=-LARGEST) for name in ("origins", "offsets"))
        check(np.isfinite(origins + offsets).all(), "a mean overflows")
        squares = reader.table("squares", *shape)
        is_float32 = bool(reader.details["float32"])
        return cls(weights, origins, offsets, squares, is_float32, read_doubts(reader, *shape))


def read_doubts(reader: Reader, classes: int, features: int) -> Floats | None:
    """Take back what `write_doubts` saved."""
    return reader.table("doubts", classes, features) if "doubts.mask" in reader.tensors else None


def pool(weights: Floats, origins: Floats, offsets: Floats, squares: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Join the moments of groups of rows, which lie along the first axis."""
    if len(weights) == 1:
        return weights[0], origins[0], offsets[0], squares[0]
    pooled = _core.pool_moments(weights, origins, offsets, squares)
    return weights.sum(axis=0), pooled[0], pooled[1], pooled[2]


def _include_zeros(weight: float, present: Floats, origins: Floats, offsets: Floats, squares: Floats) -> None:
    """Turn the moments of a class's non-zeros into those of all its rows, in place."""
    mixed = np.flatnonzero((present > 0) & (present < weight))
    means = origins[mixed] + offsets[mixed]
    share = present[mixed] / weight
    origins[mixed] = 0
    offsets[mixed] = means * share
    squares[mixed] += means * (share * (weight - present[mixed])) * means
