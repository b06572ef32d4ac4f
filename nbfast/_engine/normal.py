"""Normal distributions, as the kernels' tables and as log-odds. Arrays are (classes, features)."""

import math
from typing import NamedTuple

import numpy as np

from .. import _core
from .._types import Array, Floats
from .numbers import check_finite
from .statistics import Moments

OUTSIZED = 1e9  # times the median variance


class Normals(NamedTuple):
    """log density = heights - ((x - means) * scales)^2"""

    means: Floats
    scales: Floats
    heights: Floats

    @classmethod
    def of(cls, means: Floats, variances: Floats, live: Array) -> "Normals":
        """Classes that are not `live` get terms of zero."""
        scales = _core.normal_scales(means, variances, live).T
        heights = np.log(np.where(scales == 0, 1, np.minimum(scales, _core.SHARPEST) / math.sqrt(math.pi)))
        return cls(means, scales, heights)

    def log_odds(self, x: Floats, label: int, against: int) -> Floats:
        """Of each feature, without the cancellation of subtracting two densities."""
        means, scales, heights = (part[[label, against]] for part in self)
        with np.errstate(over="ignore", invalid="ignore"):
            ours, theirs = (x - means) * scales
            gaps = np.where(scales[0] == scales[1], (means[0] - means[1]) * scales[0], theirs - ours)
            odds: Floats = np.where(gaps == 0, 0, gaps * (ours + theirs)) + (heights[0] - heights[1])
        return odds

    def rules_out(self, x: Floats) -> Array:
        """The classes in which the row has a density of exactly zero."""
        ruled_out: Array = ((self.scales == _core.POINT_MASS) & (x != self.means)).any(axis=1)
        return ruled_out


def smoothing_variance(moments: Moments, smoothing: float) -> float:
    """Return the variance that smoothing is a share of, and check that float64 holds all the variances.

    It is the largest variance of a feature over all classes, apart from those that would smooth the others away.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        everything = moments.of_all_classes()
        variances = everything.variances()[0]
        widest = float(variances.max())
        check_finite(everything.squares, widest * (smoothing + 2))
    if widest < 1e-290 and everything.offsets.any():
        raise ValueError("The values differ too little: their variances underflow float64. Scale them up.")
    if widest / OUTSIZED <= variances.min():
        return widest
    varying = np.sort(variances[variances > 0])
    lower_median = varying[(len(varying) - 1) // 2]
    return float(varying[varying / OUTSIZED <= lower_median][-1])
