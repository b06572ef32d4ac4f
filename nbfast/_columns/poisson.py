"""A column of counts of events, with a Poisson distribution in each class."""

from typing import Self

import numpy as np

from .._input.encoders import Encoder, NumberEncoder
from .._input.number_text import DecimalMark
from .._input.rules import Rule
from .._plan import linear
from .._storage.values import Reader, check
from .._util.types import Floats
from .kind import Distribution, Smoothing
from .numeric import NumericKind

LARGEST_COUNT = 2**53  # past this, float64 skips whole numbers
NOT_A_COUNT = "but a Poisson column takes whole numbers from 0 to 2**53. Declare other numbers as 'gaussian'"


class Poisson(NumericKind):
    """Takes whole numbers that are not negative."""

    name = "poisson"

    @classmethod
    def encoder(cls, decimal_mark: DecimalMark | None) -> Encoder:
        return NumberEncoder(decimal_mark, Rule(low=0, high=LARGEST_COUNT, whole=True), NOT_A_COUNT)

    def estimate(self, smoothing: Smoothing) -> Distribution:
        """Return each class's rate, as if it had `alpha` more rows at the overall mean. So none is zero by chance."""
        overall, weights = self.moments.of_all_classes().means, self.weights[:, None]
        own_share = weights / np.where(weights > 0, weights + smoothing.alpha, 1)
        rates = np.maximum(overall + own_share * (self.moments.means - overall), 0)  # (classes, 1)
        return Distribution(self.encoder(self.decimal_mark), linear.Poisson(rates.T), ["rate"], rates)

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        counted = super().restored(reader, table)
        largest = np.abs([counted.moments.origins, counted.moments.offsets]).max()
        check(largest <= LARGEST_COUNT, "a Poisson rate is too large")
        return counted
