"""Continuous features, each a normal distribution within a class."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._counting import Batch
from ._estimator import Fitted, NaiveBayes
from ._input import parameters as check
from ._input.rules import FINITE, LARGEST
from ._model import HUGE, Model, check_finite, log, shares
from ._statistics import Moments
from ._tables import feature_blocks
from ._types import Array, Floats

SMALLEST = np.finfo(float).tiny
POINT_MASS = LARGEST  # the scale of a variance of zero: any distance overflows, and refine.pxi knows it by value
PINNED_DISTANCE = 32  # a term of up to 32^2 can be added and taken back with an error of 1e-13


class GaussianSettings(NamedTuple):
    priors: Floats | None
    var_smoothing: float


class GaussianModel(Model[Moments, GaussianSettings]):
    ranges: ClassVar = {"theta_": (-HUGE, HUGE)}

    @staticmethod
    def check_parameters(parameters: Mapping[str, Any], classes: int, features: int) -> GaussianSettings:
        priors = check.priors("priors", parameters["priors"], classes)
        if priors is not None and not np.isclose(priors.sum(), 1):
            raise ValueError(f"The sum of the priors should be 1, not {priors.sum()}.")
        return GaussianSettings(priors, check.non_negative("var_smoothing", parameters["var_smoothing"]))

    @staticmethod
    def count(batch: Batch, settings: GaussianSettings) -> Moments:
        return Moments.of(batch)

    @property
    def class_prior_(self) -> Floats:
        return shares(self.class_count_) if self.settings.priors is None else self.settings.priors

    @property
    def theta_(self) -> Floats:
        return self.statistics.origins + self.statistics.offsets

    @property
    def var_(self) -> Floats:
        variances = self.statistics.variances()
        variances += self.epsilon_
        return variances

    @cached_property
    def epsilon_(self) -> np.float64:
        with np.errstate(over="ignore", invalid="ignore"):
            everything = self.statistics.of_all_classes()
            widest = everything.variances().max()
            check_finite(everything.squares, widest * (self.settings.var_smoothing + 2))
        if widest < 1e-290 and everything.offsets.any():
            raise ValueError("The values in X differ too little: their variances underflow float64. Scale them up.")
        return np.float64(self.settings.var_smoothing * widest)

    def in_users_precision(self, value: Any) -> Any:
        if self.statistics.is_float32 and getattr(value, "dtype", None) == np.float64:
            with np.errstate(over="ignore"):
                return value.astype(np.float32)
        return value

    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        prior = log(self.current("class_prior_"))
        if np.isneginf(prior).all():
            raise ValueError("class_prior_ must not be all zero.")
        # A class without rows has no density, unless one was assigned.
        has_density = (self.class_count_ > 0) | ("theta_" in self.assigned and "var_" in self.assigned)
        tables = gaussian_tables(self.current("theta_"), self.current("var_"), np.where(has_density, prior, -np.inf))
        return self.scorer(FINITE, prior=prior, keeps_float32=self.statistics.is_float32, **tables)


def gaussian_tables(means: Floats, variances: Floats, prior: Floats) -> dict[str, Array]:
    """The scorer's tables, from (classes, features) arrays and the log priors."""
    classes, features = means.shape
    live = np.isfinite(prior)
    tables = {"weights": np.ascontiguousarray(means.T), "scales": np.empty((features, classes))}
    bias, at_zero, pinned = prior.copy(), np.zeros(classes), np.zeros(features, bool)
    for block in feature_blocks(classes, features):
        mean, variance = means[:, block], np.maximum(variances[:, block], SMALLEST)
        scales, logs = np.sqrt(0.5 / variance), np.log(variance) + np.log(2 * np.pi)
        if (exact := variances[:, block] == 0).any():
            # One value in every class says nothing about the class, whatever a row has there.
            constant = (exact & (mean == mean[live.argmax()]))[live].all(axis=0)
            scales[exact] = POINT_MASS
            scales[:, constant] = logs[:, constant] = 0
        scales[~live] = 0
        with np.errstate(over="ignore"):
            distances = np.abs(mean * scales)
        pinned[block] = (distances > PINNED_DISTANCE).any(axis=0)
        distances[:, pinned[block]] = 0
        at_zero += (distances * distances).sum(axis=1)
        bias -= logs.sum(axis=1) / 2
        tables["scales"][block] = scales.T
    return tables | {"bias": bias, "zero_bias": bias - at_zero, "pinned": np.flatnonzero(pinned)}


class GaussianNB(NaiveBayes):
    """Naive Bayes for continuous features.

    Parameters
    ----------
    priors : array-like of shape (classes,), optional
        The classes' probabilities, which sum to 1. By default, their shares of the training weight.
    var_smoothing : float, default 1e-9
        This fraction of the largest feature's variance is added to every variance.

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
