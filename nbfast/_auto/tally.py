"""How the training rows fell in one of `AutoNB`'s columns. Only `drift` reads it."""

from typing import NamedTuple, Self

import numpy as np

from .._storage.values import Reader, Writer, check
from .._util.numbers import LARGEST
from .._util.types import Floats
from .features import Feature

MOST_BINS = 20


class Tally(NamedTuple):
    """The rows of each category, or of a few bins, and last those with a gap."""

    counts: Floats
    edges: Floats

    @classmethod
    def of(cls, feature: Feature, weights: Floats | None, *, is_flag: bool) -> Self:
        """Count a column's first feature. Weights below 1 are no copies but stress some rows, and are left out."""
        copies = None if weights is None or weights.min() < 1 else weights / weights.mean()
        counts = np.bincount(feature.codes, copies, feature.size + (not is_flag)).astype(np.float64)
        if feature.edges is None or not len(feature.edges):
            return cls(counts, np.zeros(0))
        running = counts[:-1].cumsum()
        cuts = np.searchsorted(running, np.arange(1, MOST_BINS) * running[-1] / MOST_BINS)
        cuts = np.unique(cuts.clip(0, len(feature.edges) - 1))
        return cls(np.add.reduceat(counts, np.concatenate([[0], cuts + 1, [feature.size]])), feature.edges[cuts])

    @classmethod
    def of_constant(cls, value: float, rows: int) -> Self:
        """Give a constant a bin that is wide enough for its rounding to float32."""
        margin = 1e-6 * abs(value) + 1e-300
        return cls(np.array([0.0, rows, 0, 0]), np.array([value - margin, value + margin]).clip(-LARGEST, LARGEST))


def write_tallies(writer: Writer, tallies: list[Tally]) -> None:
    """Hand over the tallies of all the columns in use, to be saved."""
    writer.tensor("tally_sizes", np.array([len(part) for tally in tallies for part in tally], np.int32))
    writer.table("tally_counts", np.concatenate([[], *(tally.counts for tally in tallies)]))
    writer.table("tally_edges", np.concatenate([[], *(tally.edges for tally in tallies)]))


def read_tallies(reader: Reader, categories: list[int | None]) -> list[Tally]:
    """Take back the tallies, given the number of each column's categories without the gap, or None if it has bins."""
    sizes, edge_sizes = reader.whole_numbers("tally_sizes", 2 * len(categories), 0, 1 << 30).reshape(-1, 2).T.tolist()
    check(max(edge_sizes, default=0) < MOST_BINS, "a tally has too many bins")
    bins = [edges + 1 if own is None else max(1, own) for own, edges in zip(categories, edge_sizes, strict=True)]
    check(sizes == [own + 1 for own in bins], "a tally does not fit its column")
    counts = np.split(reader.table("tally_counts", sum(sizes)), np.cumsum(sizes, dtype=int))
    edges = np.split(reader.table("tally_edges", sum(edge_sizes), low=-LARGEST), np.cumsum(edge_sizes, dtype=int))
    return list(map(Tally, counts[:-1], edges))
