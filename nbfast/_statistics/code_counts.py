"""The statistics of categories: how much weight each code of each feature has in each class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._input.matrix import Matrix
from .._input.rules import CODES
from .._storage.values import MOST_SIZE, Reader, Writer, check
from .._util.numbers import starts_of
from .._util.types import Array, Floats
from .base import ClassChange
from .batch import Batch
from .counting import MOST_BAND_CELLS, add_bands, count
from .subtraction import fading, not_learnt, subtracted

FEWEST_SMALL_FEATURES = 12
SAMPLE_ROWS = 1024
MOST_GUESSED_CELLS = 1 << 16


@dataclass(frozen=True)
class CodeCounts:
    """The weight of each class, and of each code of each feature in it."""

    weights: Floats
    counts: Floats  # (classes, the codes of one feature after another's)
    sizes: Array  # codes of each feature, up to the largest in a row with weight
    accepted: Floats  # likewise, but in any row: ensembles give weight 0 to the rows that they then predict

    @property
    def features(self) -> int:
        """The number of features."""
        return len(self.sizes)

    @classmethod
    def of(cls, batch: Batch[Matrix]) -> Self:
        """Count a batch of codes."""
        X = batch.X
        if not X.is_sparse and X.shape[0] > 8 * SAMPLE_ROWS and (batch.weights is None or batch.weights.all()):
            # Sizes guessed from the first rows usually save the pass that finds them.
            sampled = _code_ranges(batch, SAMPLE_ROWS)[0]
            are_small = _suits_small_codes(batch, sampled)
            if counted := cls._if_small(batch) if are_small else cls._if_within(batch, 2 * sampled):
                return counted
        sizes, accepted = _code_ranges(batch, X.shape[0])
        widest = int(sizes.argmax())
        check_sizes(sizes, batch.classes, f"Column {X.column_name(widest)} has the code {sizes[widest] - 1:.15g}")
        weights, counts = _count_codes(batch, sizes.astype(np.int64))
        return cls(weights, counts[:, :-1], sizes.astype(np.int64), accepted)

    @classmethod
    def _if_small(cls, batch: Batch[Matrix]) -> Self | None:
        """Count with the kernel for small codes. Return None if some code is too large for it."""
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
        """Count with room for so many codes of each feature. Return None if that was not enough."""
        if room.sum() * batch.classes > MOST_GUESSED_CELLS:
            return None
        weights, counts = _count_codes(batch, room.astype(np.int64))
        return None if counts[:, -1].any() else cls._trimmed(weights, counts[:, :-1], room.astype(np.int64))

    @classmethod
    def _trimmed(cls, weights: Floats, counts: Floats, room: Array) -> Self:
        """Return the statistics without the room past each feature's largest code."""
        starts = starts_of(room)
        codes = np.arange(room.sum()) - np.repeat(starts, room)
        sizes = np.maximum.reduceat(codes * counts.any(axis=0), starts) + 1
        return cls(weights, counts[:, codes < np.repeat(sizes, room)], sizes, sizes.astype(float))

    def __add__(self, other: Self) -> Self:
        sizes = np.maximum(self.sizes, other.sizes)
        check_sizes(sizes, len(self.weights), "The batches have too many categories together")
        counts = self.widened(sizes) + other.widened(sizes)
        return type(self)(self.weights + other.weights, counts, sizes, np.maximum(self.accepted, other.accepted))

    def __sub__(self, other: Self) -> Self:
        if (other.sizes > self.sizes).any():
            raise not_learnt()
        counts = subtracted(self.counts, other.widened(self.sizes))
        return self._trimmed(subtracted(self.weights, other.weights), counts, self.sizes)

    def decayed(self, factor: float) -> Self:
        """Return the statistics with both tables multiplied by a factor."""
        factors = fading(self.weights, factor)
        return replace(self, weights=self.weights * factors, counts=self.counts * factors[:, None])

    def by_class(self, change: ClassChange) -> Self:
        """Return the statistics with a change applied to both tables."""
        return replace(self, weights=change(self.weights), counts=change(self.counts))

    def widened(self, sizes: Array) -> Floats:
        """Return the counts, with zeros for each feature's further codes up to the given sizes."""
        if sizes is self.sizes or np.array_equal(sizes, self.sizes):
            return self.counts
        added = sizes - self.sizes
        counts = np.zeros((len(self.weights), sizes.sum()))
        counts[:, np.arange(self.counts.shape[1]) + np.repeat(starts_of(added), self.sizes)] = self.counts
        return counts

    def write(self, writer: Writer, least: Array | None = None) -> None:
        """Hand over the counts, to be saved with zeros up to `least` codes: a file's size bounds its model's."""
        writer.tensor("sizes", self.sizes.astype(np.int32))
        writer.table("met", self.accepted)
        writer.table("counts", self.widened(self.sizes if least is None else np.maximum(self.sizes, least)))

    @classmethod
    def read(cls, reader: Reader, weights: Floats, least: Array | None) -> Self:
        """Take back what `write` saved."""
        sizes = reader.whole_numbers("sizes", None, 1, MOST_SIZE).astype(np.int64)
        check(len(sizes), "the model has no features")
        room = sizes if least is None else np.maximum(sizes, least)
        counts = reader.table("counts", len(weights), int(room.sum()))
        counts = counts[:, np.arange(room.sum()) < np.repeat(starts_of(room) + sizes, room)]
        totals = np.add.reduceat(counts, starts_of(sizes), axis=1)
        check(np.allclose(totals, weights[:, None], 1e-4, 0), "a feature's counts do not add up to its classes'")
        return cls(weights, counts, sizes, reader.table("met", len(sizes)))


def _suits_small_codes(batch: Batch[Matrix], sampled: Floats) -> bool:
    """Return whether the kernel for small codes applies and pays. It needs vectors of four lanes or more."""
    return bool(
        batch.weights is None
        and sampled.max() <= _core.SMALL_CODE_LIMIT
        and FEWEST_SMALL_FEATURES <= len(sampled) <= MOST_BAND_CELLS / (_core.SMALL_CODE_LIMIT * batch.classes)
        and _core.current_isa() in ("avx2", "avx512")
    )


def _code_ranges(batch: Batch[Matrix], rows: int) -> tuple[Floats, Floats]:
    """Return one more than each feature's largest code in the first rows: in those with weight, and in all."""
    has_weight = np.ones(rows, np.int32) if batch.weights is None else (batch.weights[:rows] > 0).astype(np.int32)
    largest = count(replace(batch, labels=has_weight, weights=None, classes=2), "maxima", CODES)[1].max(axis=(0, 2))
    return largest[1] + 1, largest.max(axis=0) + 1


def _count_codes(batch: Batch[Matrix], sizes: Array) -> tuple[Floats, Floats]:
    """Return the classes' weights and the counts, whose last column holds the codes past the sizes."""
    layout = _core.CodeLayout(starts_of(sizes), sizes, np.full(len(sizes), np.inf), sizes.sum())
    weights, planes = count(batch, "codes", CODES, layout)
    if batch.X.is_sparse:
        zeros = starts_of(sizes)
        planes[:, :, 0, zeros] = weights[:, :, None] - planes[:, :, 0, zeros]
    return add_bands(weights), add_bands(planes[:, :, 0])


def check_sizes(sizes: Array, classes: int, cause: str) -> None:
    """Raise an error that begins with the cause if a table for so many codes would pass the limit."""
    if (cells := float(sizes.sum(dtype=float)) * classes) > _core.MOST_CATEGORY_CELLS:
        raise ValueError(
            f"{cause}. The table of classes by categories would have {cells:.3g} cells, past the limit of "
            f"{_core.MOST_CATEGORY_CELLS:,}. Number each column's categories from 0, as OrdinalEncoder does."
        )
