"""The statistics of measurements: the mean and the spread of each feature in each class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._input.matrix import Matrix
from .._input.rules import FINITE
from .._storage.values import Reader, Writer, check
from .._util.numbers import LARGEST, check_finite
from .._util.tables import feature_blocks
from .._util.types import Array, Floats
from .base import ClassChange
from .batch import Batch
from .counting import count
from .subtraction import not_learnt, subtracted

OUTSIZED = 1e9  # times the median variance
NOISE = 1e-9  # the share of a spread that may be the rounding of earlier sums


@dataclass(frozen=True)
class Moments:
    """Means and squared deviations. A mean is kept as an offset from a value of the data, which loses no digits."""

    weights: Floats
    origins: Floats  # (classes, features), as are the next two
    offsets: Floats
    squares: Floats  # weighted sums of squared deviations from the mean
    is_float32: bool = False  # the rows were, so users get float32 back

    @property
    def features(self) -> int:
        """The number of features."""
        return int(self.origins.shape[1])

    @property
    def means(self) -> Floats:
        """The means, (classes, features)."""
        return self.origins + self.offsets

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

    def __add__(self, other: Self) -> Self:
        weights, tables = np.stack([self.weights, other.weights]), np.empty((3, *self.origins.shape))
        pairs = (self.origins, other.origins), (self.offsets, other.offsets), (self.squares, other.squares)
        for block in feature_blocks(len(self.weights), self.features):
            both = [np.stack([ours[:, block], theirs[:, block]]) for ours, theirs in pairs]  # (2, classes, features)
            tables[:, :, block] = pool(weights, *both)[1:]
        return type(self)(weights.sum(axis=0), tables[0], tables[1], tables[2], self.is_float32 and other.is_float32)

    def __sub__(self, other: Self) -> Self:
        weights = subtracted(self.weights, other.weights)
        is_changed, is_left = (other.weights > 0)[:, None], (weights > 0)[:, None]
        gaps = np.where(is_changed, other.origins - self.origins + other.offsets - self.offsets, 0)
        taken_per_left = (other.weights / np.where(weights > 0, weights, np.inf))[:, None]
        offsets = self.offsets - gaps * taken_per_left
        squares = self.squares - other.squares - gaps * gaps * taken_per_left * self.weights[:, None]
        # How far rounding may have moved a mean, and a sum of squares.
        noise = NOISE * (np.sqrt(self.variances()) + np.abs(self.offsets)) + 4 * np.spacing(np.abs(self.means))
        residue = NOISE * self.squares + noise * noise * self.weights[:, None] * (1 + taken_per_left)
        if (squares < -1e3 * residue).any():
            raise not_learnt()
        is_flat = is_changed & (squares <= residue)
        origins = np.where(
            is_flat, _exact_values(self.origins + offsets, noise, is_left & (squares <= residue)), self.origins
        )
        return type(self)(
            weights, origins * is_left, offsets * (is_left & ~is_flat), squares * (is_left & ~is_flat), self.is_float32
        )

    def decayed(self, factor: float) -> Self:
        """Return the moments with the weight of every row multiplied by a factor."""
        return replace(self, weights=self.weights * factor, squares=self.squares * factor)

    def by_class(self, change: ClassChange) -> Self:
        """Return the moments with a change applied to each table."""
        weights, origins, offsets, squares = map(change, (self.weights, self.origins, self.offsets, self.squares))
        return type(self)(weights, origins, offsets, squares, self.is_float32)

    def centred(self) -> tuple[Floats, Floats]:
        """Return a centre for each feature, and the means less the centres.

        A centre is 0 unless the classes lie so close, and so far from 0, that the means would round away what parts
        them.
        """
        means, heaviest = self.means, self.weights.argmax()
        centres = np.zeros(self.features)
        far = np.flatnonzero(np.abs(means[heaviest]) > 1e4 * np.abs(self.offsets[heaviest]))
        if not far.size:
            return centres, means
        origins, offsets = self.origins[:, far], self.offsets[:, far]
        gaps = np.where(self.weights[:, None] > 0, origins - origins[heaviest] + offsets, 0)
        close = (np.abs(gaps).max(axis=0) < 1e-4 * np.abs(origins[heaviest])) & offsets.any(axis=0)
        centres[far[close]], means[:, far[close]] = origins[heaviest, close], gaps[:, close]
        return centres, means

    def variances(self) -> Floats:
        """Return the variances, (classes, features), and 0 for a class without rows."""
        return self.squares / np.where(self.weights > 0, self.weights, 1)[:, None]

    def of_all_classes(self) -> Self:
        """Return the moments of all rows, as those of one class."""
        as_groups = [part[:, None] for part in (self.weights, self.origins, self.offsets, self.squares)]
        return type(self)(*pool(*as_groups))

    def smoothing(self, share: float) -> float:
        """Return the variance to add to all others, and check that float64 holds them.

        It is a share of the largest variance of a feature over all classes. Features that would smooth the others
        away, as a timestamp would, do not count.
        """
        with np.errstate(over="ignore", invalid="ignore"):
            everything = self.of_all_classes()
            variances = everything.variances()[0]
            widest = float(variances.max())
            check_finite(everything.squares, widest * (share + 2))
        if widest < 1e-290 and everything.offsets.any():
            raise ValueError("The values differ too little: their variances underflow float64. Scale them up.")
        if widest / OUTSIZED > variances.min():
            varying = np.sort(variances[variances > 0])
            lower_median = varying[(len(varying) - 1) // 2]
            widest = float(varying[varying / OUTSIZED <= lower_median][-1])
        return share * widest

    def write(self, writer: Writer) -> None:
        """Hand over the three tables, to be saved."""
        writer.details |= {"features": self.features, "float32": bool(self.is_float32)}
        writer.table("origins", self.origins)
        writer.table("offsets", self.offsets)
        writer.table("squares", self.squares)

    @classmethod
    def read(cls, reader: Reader, weights: Floats) -> Self:
        """Take back what `write` saved."""
        shape = len(weights), reader.size("features")
        origins, offsets = (reader.table(name, *shape, low=-LARGEST) for name in ("origins", "offsets"))
        check(np.isfinite(origins + offsets).all(), "a mean overflows")
        return cls(weights, origins, offsets, reader.table("squares", *shape), bool(reader.details["float32"]))


def pool(weights: Floats, origins: Floats, offsets: Floats, squares: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Join the moments of groups of rows, which lie along the first axis."""
    if len(weights) == 1:
        return weights[0], origins[0], offsets[0], squares[0]
    pooled = _core.pool_moments(weights, origins, offsets, squares)
    return weights.sum(axis=0), pooled[0], pooled[1], pooled[2]


def _exact_values(means: Floats, noise: Floats, is_flat: Array) -> Floats:
    """Return the one value that each class without spread has left, given means that are right only to `noise`.

    It is a short decimal if one is that near, and one value for all such classes that are. Otherwise rounding would
    tell them apart, with all the certainty of a variance of zero.
    """
    values = np.where(np.abs(means - means.round(6)) <= noise, means.round(6), means)
    surest = np.take_along_axis(values, np.where(is_flat, noise, np.inf).argmin(axis=0)[None], axis=0)
    return np.where(np.abs(values - surest) <= 2 * noise, surest, values)


def _include_zeros(weight: float, present: Floats, origins: Floats, offsets: Floats, squares: Floats) -> None:
    """Turn the moments of a class's non-zeros into those of all its rows, in place."""
    mixed = np.flatnonzero((present > 0) & (present < weight))
    means, share = origins[mixed] + offsets[mixed], present[mixed] / weight
    origins[mixed], offsets[mixed] = 0, means * share
    squares[mixed] += means * (share * (weight - present[mixed])) * means
