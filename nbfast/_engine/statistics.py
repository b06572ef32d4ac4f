"""What the models learn from data: float64 tables with a row for each class. Two sets of them add up."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from .. import _core
from .._input.matrix import Matrix
from .._input.rules import FINITE, Rule
from .._types import Floats
from .counting import Batch, count
from .tables import feature_blocks

Change = Callable[[Floats], Floats]  # of a table with a row for each class


class Statistics(Protocol):
    @property
    def weights(self) -> Floats:
        """The total weight of each class's rows."""


def add_bands(table: Floats) -> Floats:
    """In order, so that a count which equals its class's weight in each band does so in the sum."""
    total: Floats = sum(table[1:], table[0])
    return total


@dataclass(frozen=True)
class Sums:
    weights: Floats
    sums: Floats  # (classes, features)

    @property
    def features(self) -> int:
        return int(self.sums.shape[1])

    @staticmethod
    def of(batch: Batch[Matrix], rule: Rule) -> "Sums":
        weights, planes = count(batch, "sums", rule)
        return Sums(add_bands(weights), add_bands(planes[:, :, 0]))

    def by_class(self, change: Change) -> Self:
        return replace(self, weights=change(self.weights), sums=change(self.sums))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.weights + other.weights, self.sums + other.sums)


@dataclass(frozen=True)
class Moments:
    """Means are kept as an offset from a value of the data, so that adding batches loses no digits."""

    weights: Floats
    origins: Floats  # (classes, features), as are the next two
    offsets: Floats
    squares: Floats  # weighted sums of squared deviations from the mean
    is_float32: bool = False

    @property
    def features(self) -> int:
        return int(self.origins.shape[1])

    @property
    def means(self) -> Floats:
        return self.origins + self.offsets

    @classmethod
    def of(cls, batch: Batch[Matrix]) -> Self:
        weights, planes = count(batch, "moments", FINITE)
        origins, offsets, squares, *present = planes.transpose(2, 0, 1, 3)
        if present:
            for band, label in zip(*np.nonzero(weights), strict=True):
                at = band, label
                _include_zeros(weights[at], present[0][at], origins[at], offsets[at], squares[at])
        # NumPy may sum in another order for another layout, and a saved model must give the same bits.
        return cls(*pool(weights, origins, offsets, squares), batch.X.is_float32).by_class(np.ascontiguousarray)

    def __add__(self, other: Self) -> Self:
        weights, tables = np.stack([self.weights, other.weights]), np.empty((3, *self.origins.shape))
        pairs = (self.origins, other.origins), (self.offsets, other.offsets), (self.squares, other.squares)
        for block in feature_blocks(len(self.weights), self.features):
            tables[:, :, block] = pool(
                weights, *(np.stack([ours[:, block], theirs[:, block]]) for ours, theirs in pairs)
            )[1:]
        return type(self)(weights.sum(axis=0), tables[0], tables[1], tables[2], self.is_float32 and other.is_float32)

    def by_class(self, change: Change) -> Self:
        weights, origins, offsets, squares = map(change, (self.weights, self.origins, self.offsets, self.squares))
        return type(self)(weights, origins, offsets, squares, self.is_float32)

    def centred(self) -> tuple[Floats, Floats]:
        """Centres, and the means less them. A centre is 0 unless the mean itself would round away digits that count."""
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
        return self.squares / np.where(self.weights > 0, self.weights, 1)[:, None]

    def of_all_classes(self) -> Self:
        return type(self)(*pool(*(part[:, None] for part in (self.weights, self.origins, self.offsets, self.squares))))


def pool(weights: Floats, origins: Floats, offsets: Floats, squares: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Join the moments of groups of rows, which lie along the first axis."""
    if len(weights) == 1:
        return weights[0], origins[0], offsets[0], squares[0]
    pooled = _core.pool_moments(weights, origins, offsets, squares)
    return weights.sum(axis=0), pooled[0], pooled[1], pooled[2]


def _include_zeros(weight: float, present: Floats, origins: Floats, offsets: Floats, squares: Floats) -> None:
    """Turn the moments of a class's non-zeros into those of all its rows, in place."""
    mixed = np.flatnonzero((present > 0) & (present < weight))
    means, share = origins[mixed] + offsets[mixed], present[mixed] / weight
    origins[mixed], offsets[mixed] = 0, means * share
    squares[mixed] += means * (share * (weight - present[mixed])) * means
