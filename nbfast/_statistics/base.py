"""What every kind of statistics offers."""

from collections.abc import Callable
from typing import Protocol, Self

from .._storage.values import Writer
from .._util.types import Floats

# A function of a table with a row for each class, such as one that makes room for more classes.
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
    """Statistics that add up. That one operation is `partial_fit`, `merge` and the sum over Dask's partitions."""

    def __add__(self, other: Self) -> Self:
        """Return the statistics of the rows of both, which must have the same classes."""

    def by_class(self, change: ClassChange) -> Self:
        """Return the statistics with a change applied to each table that has a row for each class."""
