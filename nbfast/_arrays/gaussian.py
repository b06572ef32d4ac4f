"""Continuous features, each a normal distribution within a class."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._engine import importance
from .._engine.counting import Batch
from .._engine.normal import Normals, smoothing_variance
from .._engine.numbers import check_finite, gap, log, shares
from .._engine.statistics import Moments
from .._estimator import Fitted
from .._explanation import Evidence
from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import FINITE
from .._model import ANY_COUNT
from .._types import Array, Floats
from .._util.cached import cached_property
from .base import ArrayModel, ArrayNB


class GaussianSettings(NamedTuple):
    priors: Floats | None
    var_smoothing: float


class GaussianModel(ArrayModel[Moments, GaussianSettings]):
    estimator_name = "GaussianNB"
    assignable: ClassVar = dict.fromkeys(["class_count_", "class_prior_", "var_", "epsilon_"], ANY_COUNT) | {
        "theta_": (-1e300, 1e300)
    }

    @staticmethod
    def check_parameters(parameters: Mapping[str, Any], classes: Array, features: Array | range) -> GaussianSettings:
        priors = check.priors("priors", parameters["priors"], classes)
        if priors is not None and not np.isclose(priors.sum(), 1):
            raise ValueError(f"The sum of the priors should be 1, not {priors.sum()}.")
        return GaussianSettings(priors, check.non_negative("var_smoothing", parameters["var_smoothing"]))

    def parameters(self) -> dict[str, Any]:
        return self.settings._asdict()

    @staticmethod
    def count(batch: Batch[Matrix], settings: GaussianSettings) -> Moments:
        return Moments.of(batch)

    @property
    def class_prior_(self) -> Floats:
        return shares(self.class_count_) if self.settings.priors is None else self.settings.priors

    @property
    def theta_(self) -> Floats:
        return self.statistics.means

    @property
    def var_(self) -> Floats:
        epsilon = self.epsilon_
        with np.errstate(over="ignore"):
            variances = self.statistics.variances()
            variances += epsilon
        check_finite(variances.max())
        return variances

    @cached_property
    def epsilon_(self) -> np.float64:
        smoothing = self.settings.var_smoothing
        return np.float64(smoothing * smoothing_variance(self.statistics, smoothing))

    @property
    def class_log_prior_(self) -> Floats:
        return log(self.current("class_prior_"))

    @property
    def feature_importances_(self) -> Floats:
        class_shares = shares(self.class_count_)
        return importance.normalized(
            importance.of_gaussians(class_shares, self.current("theta_"), self.current("var_"))
        )

    def in_users_precision(self, value: Any) -> Any:
        if self.statistics.is_float32:
            with np.errstate(over="ignore"):
                return value.astype(np.float32)
        return value

    @cached_property
    def live_prior(self) -> Floats:
        """A class without rows has no density, unless one was assigned."""
        has_density = (self.class_count_ > 0) | ("theta_" in self.assigned and "var_" in self.assigned)
        return np.where(has_density, self.prior(), -np.inf)

    def fallback(self) -> Floats:
        live = self.live_prior
        return live if np.isfinite(live).any() else self.prior()

    def centred(self) -> tuple[Floats, Floats]:
        if "theta_" in self.assigned:
            return np.zeros(self.n_features_in_), self.assigned["theta_"]
        with np.errstate(over="ignore", invalid="ignore"):  # `var_` refuses what has overflowed
            return self.statistics.centred()

    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        (centres, means), prior = self.centred(), self.live_prior
        scales = _core.normal_scales(means, self.current("var_"), np.isfinite(prior))
        means = np.ascontiguousarray(means.T)
        bias, zero_bias, pinned = _core.normal_biases(means, scales, centres, prior)
        return self.scorer(
            FINITE,
            weights=means,
            scales=scales,
            centres=centres if centres.any() else None,
            prior=self.fallback(),
            bias=bias,
            zero_bias=zero_bias,
            pinned=pinned,
            keeps_float32=self.statistics.is_float32,
        )

    def row_evidence(self, scorer: _core.Scorer, row: Matrix, label: int, against: int) -> Evidence:
        (columns, values), prior = row.first_row(with_zeros=True), self.live_prior
        centres, means = self.centred()
        normals = Normals.of(means, self.current("var_"), np.isfinite(prior))
        if (normals.rules_out(values - centres) | np.isneginf(prior)).all():
            return self.impossible(columns, label, against)
        odds = normals.log_odds(values - centres, label, against) if np.isfinite(prior[against]) else 0 * values
        return self.listed(gap(prior[label], prior[against]), columns, values, odds)


class GaussianNB(ArrayNB):
    """Naive Bayes for continuous features.

    Parameters
    ----------
    priors : array-like of shape (classes,), optional
        The classes' probabilities, which sum to 1. By default, their shares of the training weight.
    var_smoothing : float, default 1e-9
        This fraction of the largest feature's variance is added to every variance. A feature whose variance is over
        1e9 times the median one, as a timestamp's is, does not count.

    Attributes
    ----------
    classes_, class_count_, class_prior_ : arrays of shape (classes,)
    theta_, var_ : arrays of shape (classes, features)
        Means and variances. The variances include `epsilon_`, the amount of smoothing.
    """

    _model_type = GaussianModel
    _input_tags: ClassVar = {"sparse": True}

    class_prior_ = Fitted[Array]()
    theta_ = Fitted[Array]()
    var_ = Fitted[Array]()
    epsilon_ = Fitted[float]()

    def __init__(self, *, priors: ArrayLike | None = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing
