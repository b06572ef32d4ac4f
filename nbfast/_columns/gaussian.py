"""A column of measurements, with a normal distribution in each class."""

import numpy as np

from .._input.encoders import Encoder, NumberEncoder
from .._input.number_text import DecimalMark
from .._plan.normal import Normal
from .._statistics.moments import Moments
from .._util.numbers import check_finite
from .._util.types import Floats
from .kind import Distribution, Smoothing
from .numeric import NumericKind


class Gaussian(NumericKind):
    """Takes any finite number."""

    name = "gaussian"

    @classmethod
    def encoder(cls, decimal_mark: DecimalMark | None) -> Encoder:
        return NumberEncoder(decimal_mark)

    def estimate(self, smoothing: Smoothing) -> Distribution:
        """Return each class's mean and variance. A class with too few values gets those of all classes together."""
        moments, ddof = self.moments, smoothing.ddof
        added_variance = moments.smoothing(smoothing.var_smoothing)
        everything = moments.of_all_classes()
        has_enough = (moments.weights > ddof)[:, None]
        centres, means = moments.centred()
        means = np.where(has_enough, means, everything.origins - centres + everything.offsets)  # (classes, 1)
        freedom = np.where(has_enough, moments.weights[:, None], everything.weights) - ddof
        variances = np.where(has_enough, moments.squares, everything.squares) / np.where(freedom > 0, freedom, np.inf)
        variances = _with_spread(variances, moments, ddof) + added_variance
        check_finite(variances)
        block = Normal(means.T, variances.T, centres, has_density=np.ones(len(means), bool))
        table = np.hstack([means + centres, variances])
        return Distribution(self.encoder(self.decimal_mark), block, ["mean", "variance"], table)


def _with_spread(variances: Floats, moments: Moments, ddof: float) -> Floats:
    """Give the pooled within-class variance to a class that has none, or its one value would outvote every column."""
    freedom = np.maximum(moments.weights - ddof, 0)
    is_flat = np.sqrt(variances) <= np.spacing(np.abs(moments.means))  # 0.1 + 0.2 beside 0.3 is no spread
    if not (is_flat.any() and freedom.any()):
        return variances
    pooled = moments.squares[freedom > 0].sum() / freedom.sum()
    return np.where(is_flat, np.maximum(variances, pooled), variances)
