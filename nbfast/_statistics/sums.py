"""The statistics of counts and flags: the weighted sum of each feature in each class."""

from dataclasses import dataclass, replace
from typing import Self

from .._input.matrix import Matrix
from .._input.rules import Rule
from .._storage.values import Reader, Writer, check
from .._util.types import Floats
from .base import ClassChange
from .batch import Batch
from .counting import add_bands, count
from .subtraction import fading, not_learnt, subtracted


@dataclass(frozen=True)
class Sums:
    """The weight of each class, and the sum of each feature in it."""

    weights: Floats
    sums: Floats  # (classes, features)

    @property
    def features(self) -> int:
        """The number of features."""
        return int(self.sums.shape[1])

    @staticmethod
    def of(batch: Batch[Matrix], rule: Rule) -> "Sums":
        """Count a batch whose values must obey a rule."""
        weights, planes = count(batch, "sums", rule)
        return Sums(add_bands(weights), add_bands(planes[:, :, 0]))

    def __add__(self, other: Self) -> Self:
        return replace(self, weights=self.weights + other.weights, sums=self.sums + other.sums)

    def __sub__(self, other: Self) -> Self:
        weights = subtracted(self.weights, other.weights)
        sums = subtracted(self.sums, other.sums)
        if sums[weights == 0].any():
            raise not_learnt()
        return replace(self, weights=weights, sums=sums)

    def decayed(self, factor: float) -> Self:
        """Return the statistics with both tables multiplied by a factor."""
        factors = fading(self.weights, factor)
        return replace(self, weights=self.weights * factors, sums=self.sums * factors[:, None])

    def by_class(self, change: ClassChange) -> Self:
        """Return the statistics with a change applied to both tables."""
        return replace(self, weights=change(self.weights), sums=change(self.sums))

    def write(self, writer: Writer) -> None:
        """Hand over the sums, to be saved."""
        writer.details["features"] = self.features
        writer.table("counts", self.sums)

    @staticmethod
    def read(reader: Reader, weights: Floats, *, are_flags: bool) -> "Sums":
        """Take back what `write` saved. Flags cannot add up to more than their class's weight."""
        sums = reader.table("counts", len(weights), reader.size("features"))
        check(not are_flags or (sums <= weights[:, None]).all(), "a feature is in more rows than its class has")
        return Sums(weights, sums)
