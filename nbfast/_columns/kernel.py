"""A column of measurements of any shape, with a kernel density in each class.

Values are counted in *buckets*, which are the values rounded to their leading bits. A bucket depends on its value
alone, so the counts add up exactly. Only an estimate smooths them: it moves them to a grid of a few hundred points,
and gives each point the sum of a normal curve around every other. A value is scored as its nearest point.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from .._input.column import Column
from .._plan import importance
from .._plan.pairs import PairLookup
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.network import Network
from .._statistics.subtraction import FADED, fading, not_learnt, subtracted
from .._storage.values import Reader, Writer, check
from .._util.cached import cached_property
from .._util.numbers import shares
from .._util.types import Array, Floats
from .categorical import check_cells
from .gaussian import Gaussian
from .kind import Distribution, Smoothing

BITS = 13  # of a bucket: whole numbers up to 8,192 keep their own
FEWEST_BUCKETS = 2  # in a standard deviation. Values that lie closer together, far from 0, are scored as Gaussian
POINTS_AMONG_VALUES = 192  # of the grid, at most
EVEN_POINTS = np.arange(-16, 49) / 32  # its others, where the least value is 0 and the largest is 1
# One bandwidth serves all classes: so many standard deviations within them, over the fifth root of a class's weight.
# With its own, a narrow class wins every value that repeats: on the spambase table 56% were right, against 90%.
BANDWIDTH = 0.8
LARGEST_BUCKET = 1e200


class Shape(NamedTuple):
    """All that the densities follow from."""

    points: Floats  # of the grid
    edges: Floats  # between the points
    counts: Floats  # (classes, points), moved to their nearest points
    bandwidth: float
    mean: float  # of all classes together, as is the next
    deviation: float


@dataclass(frozen=True)
class Kernel(Gaussian):
    """Takes any finite number. The moments give the bandwidth, and stand in where the buckets show no shape."""

    name = "kernel"

    buckets: Floats = field(kw_only=True)  # that have a count, in order
    counts: Floats = field(kw_only=True)  # (classes, buckets)

    @classmethod
    def count(cls, batch: Batch[Column], earlier: Self | None, *, is_declared: bool) -> Self:
        normal = Gaussian.count(batch, earlier, is_declared=is_declared)
        values = cls.encoder(normal.notation).column(batch.X).astype(np.float64, copy=False)
        weights = batch.row_weights()
        is_counted = (weights > 0) & ~np.isnan(values)
        rounded = _buckets_of(values[is_counted])
        buckets = np.unique(rounded)
        check_cells(len(buckets), batch.classes, f"As a kernel density, column {batch.X.name!r} has")
        cells = batch.labels[is_counted] * np.intp(len(buckets)) + buckets.searchsorted(rounded)
        counts = np.bincount(cells, weights[is_counted], batch.classes * len(buckets)).astype(np.float64)
        return cls(normal.moments, normal.notation, buckets=buckets, counts=counts.reshape(batch.classes, -1))

    def __add__(self, other: Self) -> Self:
        buckets = self.buckets
        counts = self.counts
        if (new := other.buckets[~self._knows(other.buckets)]).size:
            places = buckets.searchsorted(new)
            buckets = np.insert(buckets, places, new)
            counts = np.insert(counts, places, 0, axis=1)
        else:
            counts = counts.copy()
        counts[:, buckets.searchsorted(other.buckets)] += other.counts
        return replace(super().__add__(other), buckets=buckets, counts=counts)

    def __sub__(self, other: Self) -> Self:
        if not self._knows(other.buckets).all():
            raise not_learnt()
        counts = self.counts.copy()
        places = self.buckets.searchsorted(other.buckets)
        counts[:, places] = subtracted(counts[:, places], other.counts)
        return super().__sub__(other)._with_counts(counts, least=0)

    def decayed(self, factor: float) -> Self:
        counts = self.counts * fading(self.weights, factor)[:, None]
        least = FADED * np.minimum(1, counts.max(axis=1, initial=0, keepdims=True))
        return super().decayed(factor)._with_counts(counts, least)

    def by_class(self, change: ClassChange) -> Self:
        return replace(super().by_class(change), counts=change(self.counts))

    def _knows(self, buckets: Floats) -> Array:
        """Return which of some buckets have a count here."""
        return self.buckets.searchsorted(buckets) < self.buckets.searchsorted(buckets, "right")

    def _with_counts(self, counts: Floats, least: Floats | float) -> Self:
        """Return the statistics with new counts, and without the buckets whose counts are none above `least`."""
        is_kept = (counts > least).any(axis=0)
        return replace(self, buckets=self.buckets[is_kept], counts=counts[:, is_kept])

    @cached_property
    def _shape(self) -> Shape | None:
        """The grid and the bandwidth, or None unless the buckets are fine enough to show more than the moments do."""
        everything = self.moments.of_all_classes()
        mean = everything.means.item()
        weight = everything.weights.item()
        deviation = (everything.squares.item() / (weight or 1)) ** 0.5
        if len(self.buckets) < 2 or not max(1e-100, FEWEST_BUCKETS * abs(mean) * 2.0 ** (1 - BITS)) < deviation < 1e100:
            return None
        within = (self.moments.squares.sum() / weight) ** 0.5
        bandwidth = BANDWIDTH * within * max(weight / np.count_nonzero(self.weights), 1) ** -0.2

        # The points are dense where the values are, and reach past them. They follow from the buckets alone.
        even = self.buckets[0] + (self.buckets[-1] - self.buckets[0]) * EVEN_POINTS
        points = np.union1d(self.buckets[:: len(self.buckets) // POINTS_AMONG_VALUES + 1], even)
        edges = (points[:-1] + points[1:]) / 2
        bounds = self.buckets.searchsorted(np.concatenate([[-np.inf], edges, [np.inf]]), "right")
        has_buckets = bounds[1:] > bounds[:-1]
        counts = np.zeros((len(self.counts), len(points)))
        counts[:, has_buckets] = np.add.reduceat(self.counts, bounds[:-1][has_buckets], axis=1)
        return Shape(points, edges, counts, max(bandwidth, deviation / 1000), mean, deviation)

    def estimate(self, smoothing: Smoothing) -> Distribution:
        """Return each class's density at the points of the grid."""
        if (shape := self._shape) is None:
            return super().estimate(smoothing)
        densities = _densities(shape, shape.points)
        masses = densities.T * np.gradient(shape.points)
        distance = importance.of_outcomes(shares(self.weights), masses / masses.sum(axis=1, keepdims=True)).sum()
        table = np.pad(np.log(densities), ((0, 1), (0, 0)))  # a missing value has no term
        network = Network.naive(np.array([len(shape.points)], np.int32))
        block = PairLookup(network, table, (shape.edges,), 1, np.array([distance]), unknown_codes=network.sizes)
        return Distribution(self.encoder(self.notation), block, shape.points.tolist(), densities.T)

    def terms(self, column: Column, class_weights: Floats, smoothing: Smoothing) -> Floats:
        """Estimate only the points that a few values are scored as."""
        values = self.encoder(self.notation).column(column)
        if (shape := self._shape) is None or len(values) > len(shape.points):
            return super().terms(column, class_weights, smoothing)
        terms: Floats = np.log(_densities(shape, shape.points[shape.edges.searchsorted(values)]))
        terms[np.isnan(values)] = np.nan
        return terms

    def stored(self, writer: Writer) -> Floats:
        writer.table("buckets", self.buckets)
        return np.hstack([super().stored(writer), self.counts])

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        normal = Gaussian.restored(reader, table[:, :4])
        counts = table[:, 4:].copy()
        buckets = reader.table("buckets", counts.shape[1], low=-LARGEST_BUCKET, high=LARGEST_BUCKET)
        check((np.diff(buckets) > 0).all(), "the buckets are not in order")
        check((counts >= 0).all() and np.isfinite(counts.sum()), "a bucket's count is out of range")
        return cls(normal.moments, normal.notation, buckets=buckets, counts=counts)


def _buckets_of(values: Floats) -> Floats:
    """Return the values, rounded to their leading bits."""
    fractions, exponents = np.frexp(values.clip(-LARGEST_BUCKET, LARGEST_BUCKET))
    buckets: Floats = np.ldexp(np.rint(fractions * 2**BITS), exponents - BITS) + 0.0  # without -0.0
    return buckets


def _densities(shape: Shape, at: Floats) -> Floats:
    """Return each class's density at some points, (points, classes).

    Each class has one more row, spread widely around all the values. So a value far from any other says little, and a
    class without values gets the density of all classes together.
    """
    gaps = (at[:, None] - shape.points) / shape.bandwidth
    curves = np.exp(np.maximum(gaps * gaps / -2, -300)) / (shape.bandwidth * math.sqrt(2 * math.pi))
    counts = np.where(shape.counts.any(axis=1, keepdims=True), shape.counts, shape.counts.sum(axis=0))
    spread_row = 1 / (math.pi * shape.deviation * (1 + ((at - shape.mean) / shape.deviation) ** 2))
    densities: Floats = (np.einsum("ap,cp->ac", curves, counts) + spread_row[:, None]) / (counts.sum(axis=1) + 1)
    return densities
