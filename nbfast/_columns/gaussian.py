"""A column of measurements, with a normal distribution in each class."""

import numpy as np

from .. import _core
from .._input.encoders import Encoder, NumberEncoder
from .._input.number_text import DecimalMark
from .._plan.normal import Normal
from .kind import Distribution, Smoothing
from .numeric import NumberCounter, NumericKind


class GaussianCounter(NumberCounter):
    """Keeps a live model's Gaussian columns."""

    family_type = _core.NormalColumns

    @staticmethod
    def block(family: _core.NormalColumns) -> Normal:
        return Normal(family.means, family.variances, family.centres, has_density=np.ones(family.classes, bool))


class Gaussian(NumericKind):
    """Takes any finite number."""

    name = "gaussian"
    counter = GaussianCounter

    @classmethod
    def encoder(cls, decimal_mark: DecimalMark | None) -> Encoder:
        return NumberEncoder(decimal_mark)

    def estimate(self, smoothing: Smoothing) -> Distribution:
        """Return each class's mean and variance."""
        family = _core.NormalColumns(self.weights, self.moments.table(has_gaps=True), smoothing)
        family.refresh()
        table = np.concatenate([family.means + family.centres, family.variances]).T
        return Distribution(self.encoder(self.decimal_mark), GaussianCounter.block(family), ["mean", "variance"], table)
