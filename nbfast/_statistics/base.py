"""What every kind of statistics offers."""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np

from .._storage.values import Writer
from .._util.types import Codes, Floats

# Moves the rows of a table that has one for each class, to make room for more classes.
ClassChange = Callable[[Floats], Floats]


class Statistics(Protocol):
    """All that a model keeps of its training rows. It is never changed once made."""

    @property
    def weights(self) -> Floats:
        """The total weight of each class's rows."""

    @property
    def features(self) -> int:
        """The number of features."""

    def write(self, writer: Writer) -> None:
        """Hand over all but the weights, to be saved. The class's `read` takes them back."""


class AdditiveStatistics(Statistics, Protocol):
    """Statistics that add up. That one operation is `partial_fit`, `merge` and the sum over Dask's partitions.

    Those of matrices and tables also subtract, for `unlearn`. A text is taken back in place instead.
    """

    def __add__(self, other: Self) -> Self:
        """Return the statistics of the rows of both, which must have the same classes."""

    def decayed(self, factor: float) -> Self:
        """Return the statistics with the weight of every row multiplied by a factor."""

    def by_class(self, change: ClassChange) -> Self:
        """Return the statistics with a change applied to each table that has a row for each class."""


def spread_over(positions: Codes, classes: int) -> ClassChange:
    """Return the change that moves each class to its position among so many. The others get rows of zeros."""

    def spread(table: Floats) -> Floats:
        """Move each row of a table to its class's place."""
        taller = np.zeros((classes, *table.shape[1:]))
        taller[positions] = table
        return taller

    return spread


def new_positions(change: ClassChange, classes: int) -> Codes:
    """Return where a change moves each of so many classes."""
    return np.argsort(change(np.arange(1.0, classes + 1)))[-classes:].astype(np.int32)
