"""The statistics of categories: how much weight each code of each feature has in each class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._input.matrix import Matrix
from .._input.rules import CODES
from .._types import Array, Floats
from .counting import MOST_BAND_CELLS, Batch, count
from .numbers import starts_of
from .statistics import Change, add_bands

MOST_CATEGORY_CELLS = 100_000_000  # classes by categories of all columns: 800 MB a table
FEWEST_SMALL_FEATURES = 12
SAMPLE_ROWS = 1024
MOST_GUESSED_CELLS = 1 << 16


@dataclass(frozen=True)
class CodeCounts:
    weights: Floats
    counts: Floats  # (classes, the codes of one feature after another's)
    sizes: Array  # codes of each feature, up to the largest in a row with weight
    met: Floats  # likewise, but in any row: ensembles give weight 0 to the rows that they then predict

    @property
    def features(self) -> int:
        return len(self.sizes)

    @classmethod
    def of(cls, batch: Batch[Matrix]) -> Self:
        X = batch.X
        if not X.is_sparse and X.shape[0] > 8 * SAMPLE_ROWS and (batch.weights is None or batch.weights.all()):
            # Sizes guessed from the first rows usually save the pass that finds them.
            sampled = _code_ranges(batch, SAMPLE_ROWS)[0]
            are_small = _suits_small_codes(batch, sampled)
            if counted := cls._if_small(batch) if are_small else cls._if_within(batch, 2 * sampled):
                return counted
        sizes, met = _code_ranges(batch, X.shape[0])
        widest = int(sizes.argmax())
        check_sizes(sizes, batch.classes, f"Column {X.column_name(widest)} has the code {sizes[widest] - 1:.15g}")
        weights, counts = _count_codes(batch, sizes.astype(np.int64))
        return cls(weights, counts[:, :-1], sizes.astype(np.int64), met)

    @classmethod
    def _if_small(cls, batch: Batch[Matrix]) -> Self | None:
        limit = _core.SMALL_CODE_LIMIT
        try:
            weights, planes = count(batch, "small_codes", CODES._replace(high=limit - 1))
        except ValueError:  # a larger code, or bad input that the next pass names
            return None
        # Whole counts add up exactly in any order, and `add_bands` is slower.
        counts = planes[:, :, -limit:].sum(axis=0).transpose(0, 2, 1).reshape(batch.classes, -1)
        return cls._trimmed(weights.sum(axis=0), counts, np.full(batch.X.shape[1], limit))

    @classmethod
    def _if_within(cls, batch: Batch[Matrix], room: Floats) -> Self | None:
        if room.sum() * batch.classes > MOST_GUESSED_CELLS:
            return None
        weights, counts = _count_codes(batch, room.astype(np.int64))
        return None if counts[:, -1].any() else cls._trimmed(weights, counts[:, :-1], room.astype(np.int64))

    @classmethod
    def _trimmed(cls, weights: Floats, counts: Floats, room: Array) -> Self:
        starts = starts_of(room)
        codes = np.arange(room.sum()) - np.repeat(starts, room)
        sizes = np.maximum.reduceat(codes * counts.any(axis=0), starts) + 1
        return cls(weights, counts[:, codes < np.repeat(sizes, room)], sizes, sizes.astype(float))

    def __add__(self, other: Self) -> Self:
        sizes = np.maximum(self.sizes, other.sizes)
        check_sizes(sizes, len(self.weights), "The batches have too many categories together")
        counts = self.widened(sizes) + other.widened(sizes)
        return type(self)(self.weights + other.weights, counts, sizes, np.maximum(self.met, other.met))

    def by_class(self, change: Change) -> Self:
        return replace(self, weights=change(self.weights), counts=change(self.counts))

    def widened(self, sizes: Array) -> Floats:
        """The counts, with zeros for the further codes of each feature."""
        if np.array_equal(sizes, self.sizes):
            return self.counts
        added = sizes - self.sizes
        counts = np.zeros((len(self.weights), sizes.sum()))
        counts[:, np.arange(self.counts.shape[1]) + np.repeat(starts_of(added), self.sizes)] = self.counts
        return counts


def _suits_small_codes(batch: Batch[Matrix], sampled: Floats) -> bool:
    """small_codes.pxi pays only where rows fill vectors of four lanes or more."""
    return bool(
        batch.weights is None
        and sampled.max() <= _core.SMALL_CODE_LIMIT
        and FEWEST_SMALL_FEATURES <= len(sampled) <= MOST_BAND_CELLS / (_core.SMALL_CODE_LIMIT * batch.classes)
        and _core.current_isa() in ("avx2", "avx512")
    )


def _code_ranges(batch: Batch[Matrix], rows: int) -> tuple[Floats, Floats]:
    """One more than each feature's largest code in the first rows: in those with weight, and in all."""
    has_weight = np.ones(rows, np.int32) if batch.weights is None else (batch.weights[:rows] > 0).astype(np.int32)
    largest = count(replace(batch, labels=has_weight, weights=None, classes=2), "maxima", CODES)[1].max(axis=(0, 2))
    return largest[1] + 1, largest.max(axis=0) + 1


def _count_codes(batch: Batch[Matrix], sizes: Array) -> tuple[Floats, Floats]:
    """The weights and the counts, whose last column holds the codes past the sizes."""
    weights, planes = count(batch, "codes", CODES, _core.CodeLayout(sizes, np.inf))
    if batch.X.is_sparse:
        zeros = starts_of(sizes)
        planes[:, :, 0, zeros] = weights[:, :, None] - planes[:, :, 0, zeros]
    return add_bands(weights), add_bands(planes[:, :, 0])


def check_sizes(sizes: Array, classes: int, cause: str) -> None:
    if (cells := float(sizes.sum(dtype=float)) * classes) > MOST_CATEGORY_CELLS:
        raise ValueError(
            f"{cause}. The table of classes by categories would have {cells:.3g} cells, past the limit of "
            f"{MOST_CATEGORY_CELLS:,}. Number each column's categories from 0, as OrdinalEncoder does."
        )
