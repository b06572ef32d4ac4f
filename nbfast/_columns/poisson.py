"""A column of counts of events, with a Poisson distribution in each class."""

from typing import Self

import numpy as np

from .. import _core
from .._input.encoders import Encoder, NumberEncoder
from .._input.notation import Notation
from .._input.rules import Rule
from .._plan import linear
from .._storage.values import Reader, check
from .._util.types import Floats
from .kind import Distribution, Smoothing
from .numeric import NumberCounter, NumericKind

LARGEST_COUNT = 2**53  # past this, float64 skips whole numbers
NOT_A_COUNT = "but a Poisson column takes whole numbers from 0 to 2**53. Declare other numbers as 'gaussian'"


class PoissonCounter(NumberCounter):
    """Keeps a live model's Poisson columns."""

    def new_family(self, weights: Floats, moments: _core.MomentTable, smoothing: Smoothing) -> _core.PoissonColumns:
        return _core.PoissonColumns(weights, moments, smoothing)

    @staticmethod
    def block(family: _core.PoissonColumns) -> linear.Poisson:
        return linear.Poisson(family.rates)


class Poisson(NumericKind):
    """Takes whole numbers that are not negative."""

    name = "poisson"
    counter = PoissonCounter

    @classmethod
    def encoder(cls, notation: Notation) -> Encoder:
        return NumberEncoder(notation, Rule(low=0, high=LARGEST_COUNT, whole=True), NOT_A_COUNT)

    def estimate(self, smoothing: Smoothing) -> Distribution:
        """Return each class's rate."""
        family = _core.PoissonColumns(self.weights, self.moments.table(has_gaps=True), smoothing)
        family.refresh()
        return Distribution(self.encoder(self.notation), PoissonCounter.block(family), ["rate"], family.rates.T)

    @classmethod
    def restored(cls, reader: Reader, table: Floats) -> Self:
        counted = super().restored(reader, table)
        largest = np.abs([counted.moments.origins, counted.moments.offsets]).max()
        check(largest <= LARGEST_COUNT, "a Poisson rate is too large")
        return counted
