"""The distribution of one column in each class, estimated from its statistics.

A class with too few values in a column gets the distribution of all classes together.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from .._columns.spellings import has_twins, join_spellings
from .._engine import importance
from .._engine.normal import Normals, smoothing_variance
from .._engine.numbers import check_finite, gap, log
from .._engine.statistics import Moments
from .._input.categories import Categories
from .._input.cells import as_category
from .._types import Floats
from .._util.cached import cached_property
from .statistics import Frequencies, Numbers


class MixedSettings(NamedTuple):
    alpha: float
    prior_alpha: float
    class_prior: Floats | None
    var_smoothing: float
    ddof: float


@dataclass(frozen=True)
class Gaussian:
    centre: float
    means: Floats  # less the centre; (classes, 1), as are the variances
    variances: Floats

    @classmethod
    def of(cls, moments: Moments, settings: MixedSettings) -> Self:
        smoothing = settings.var_smoothing * smoothing_variance(moments, settings.var_smoothing)
        everything, enough = moments.of_all_classes(), (moments.weights > settings.ddof)[:, None]
        (centre,), means = moments.centred()
        means = np.where(enough, means, everything.origins - centre + everything.offsets)
        freedom = np.where(enough, moments.weights[:, None], everything.weights) - settings.ddof
        variances = np.where(enough, moments.squares, everything.squares) / np.where(freedom > 0, freedom, np.inf)
        variances = _with_spread(variances, moments, settings.ddof)
        check_finite(variances + smoothing)
        return cls(float(centre), means, variances + smoothing)

    @cached_property
    def normals(self) -> Normals:
        return Normals.of(self.means, self.variances, np.ones(len(self.means), bool))

    @property
    def slots(self) -> Floats:
        return self.normals.heights

    def rules_out(self, x: float) -> Any:
        return self.normals.rules_out(np.array([x - self.centre]))

    def log_odds(self, x: float, label: int, against: int) -> float:
        return float(self.normals.log_odds(np.array([x - self.centre]), label, against)[0])

    def distance(self, shares: Floats) -> float:
        return float(importance.of_gaussians(shares, self.means, self.variances)[0])

    def table(self) -> tuple[list[Any], Floats]:
        return ["mean", "variance"], np.hstack([self.means + self.centre, self.variances])


def _with_spread(variances: Floats, moments: Moments, ddof: float) -> Floats:
    """Give the pooled within-class variance to a class that has none, or its one value would outvote every column."""
    freedom = np.maximum(moments.weights - ddof, 0)
    if not freedom.any():
        return variances
    pooled = moments.squares[freedom > 0].sum() / freedom.sum()
    is_flat = np.sqrt(variances) <= np.spacing(np.abs(moments.means))  # 0.1 + 0.2 beside 0.3 is no spread
    return np.where(is_flat, np.maximum(variances, pooled), variances)


@dataclass(frozen=True)
class Poisson:
    rates: Floats  # (classes, 1)

    @classmethod
    def of(cls, moments: Moments, settings: MixedSettings) -> Self:
        """Each class is given `alpha` more rows at the mean of all, so that a rate is not zero by chance."""
        overall, weights = moments.of_all_classes().means, moments.weights[:, None]
        own = weights / np.where(weights > 0, weights + settings.alpha, 1)
        return cls(np.maximum(overall + own * (moments.means - overall), 0))

    @property
    def log_rates(self) -> Floats:
        """Less the largest, so that a count of any size cancels where the rates are equal."""
        return log(self.rates / self.rates.max()) if self.rates.any() else self.rates

    @property
    def slots(self) -> Floats:
        return float(self.rates.max()) - self.rates

    def shared_terms(self, counts: Floats) -> Floats:
        """What `log_rates` and `slots` leave out of the log-probability. 0 for a missing count."""
        distinct, positions = np.unique(counts, return_inverse=True)
        rate = float(self.rates.max())
        terms = [x * math.log(rate) - rate - math.lgamma(x + 1) if rate and x == x else 0 for x in distinct.tolist()]
        return np.array(terms, float)[positions]

    def rules_out(self, x: float) -> Any:
        return np.isneginf(self.log_rates[:, 0]) & (x > 0)

    def log_odds(self, x: float, label: int, against: int) -> float:
        per_count = gap(*self.log_rates[[label, against], 0]) if x else 0
        return float(x * per_count - gap(*self.rates[[label, against], 0]))

    def distance(self, shares: Floats) -> float:
        return float(importance.of_poissons(shares, self.rates)[0])

    def table(self) -> tuple[list[Any], Floats]:
        return ["rate"], self.rates


@dataclass(frozen=True)
class Categorical:
    categories: Categories
    probabilities: Floats  # (classes, categories)

    @classmethod
    def of(cls, counted: Frequencies, settings: MixedSettings) -> Self:
        counts = np.where(counted.weights[:, None] > 0, counted.counts, counted.counts.sum(axis=0)) + settings.alpha
        totals = counts.sum(axis=1, keepdims=True)
        check_finite(totals)
        return cls(counted.categories, counts / totals)

    @property
    def slots(self) -> Floats:
        return log(self.probabilities) if self.categories else np.zeros((len(self.probabilities), 1))

    def rules_out(self, x: float) -> Any:
        return self.probabilities[:, int(x)] == 0

    def log_odds(self, x: float, label: int, against: int) -> float:
        return float(gap(*log(self.probabilities[[label, against], int(x)])))

    def distance(self, shares: Floats) -> float:
        return float(importance.of_outcomes(shares, self.probabilities).sum())

    def table(self) -> tuple[list[Any], Floats]:
        return list(self.categories.values), self.probabilities


Distribution: TypeAlias = Gaussian | Poisson | Categorical


def estimate(counted: Numbers | Frequencies, gaps: Floats, settings: MixedSettings) -> Distribution:
    with np.errstate(over="ignore", invalid="ignore"):  # each refuses what has overflowed
        if isinstance(counted, Numbers):
            everything = counted.moments.of_all_classes()
            if not (gaps.any() and everything.weights.any() and not everything.squares.any()):
                return (Gaussian if counted.kind == "gaussian" else Poisson).of(counted.moments, settings)
            counted = Frequencies(Categories((as_category(everything.means.item()),)), counted.weights[:, None])
        if has_twins(counted.categories):
            categories, codes = join_spellings(counted.categories, counted.counts)
            counted = Frequencies.gathered(counted.counts, [categories.values[code] for code in codes])
        if len(counted.categories) == 1 and gaps.any():  # True or absent
            counted = Frequencies(Categories((*counted.categories.values, None)), np.c_[counted.counts, gaps])
        return Categorical.of(counted, settings)
