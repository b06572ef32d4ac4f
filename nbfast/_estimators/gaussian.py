"""Continuous features, each a normal distribution within a class."""

from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import FINITE
from .._model.live_matrix import LiveGaussian
from .._model.model import ANY_COUNT, AnyModel, Fitted, Model, NumbersWithin, Value
from .._plan import importance
from .._plan.normal import Normal
from .._plan.plan import Plan, checked_prior
from .._plan.schema import MatrixSchema
from .._statistics.batch import Batch
from .._statistics.moments import Moments
from .._storage.values import Reader
from .._util.numbers import check_finite, log, shares
from .._util.read_only import read_only
from .._util.types import Array, Floats, Parameters, Prior, Unchecked
from .matrix import MOST_LIVE_SMOOTHING, MatrixNB


class GaussianSettings(NamedTuple):
    """The parameters of `GaussianNB`, checked."""

    priors: Floats | None
    var_smoothing: float

    def parameters(self) -> dict[str, Unchecked]:
        """Return parameters that give these settings again."""
        return self._asdict()


GaussianModel: TypeAlias = Model[Moments, GaussianSettings]


class InPrecisionOfFit(Fitted[Value]):
    """An attribute that users get as float32 if the training rows were, as in scikit-learn. Inside it is float64."""

    def for_users(self, model: AnyModel) -> object:
        with np.errstate(over="ignore"):
            return read_only(np.asarray(self.of(model), np.float32 if model.statistics.is_float32 else None)[()])


def _class_prior(model: GaussianModel) -> Floats:
    """Return the given prior, or else the classes' shares of the weight."""
    return shares(model.statistics.weights) if model.settings.priors is None else model.settings.priors


def _epsilon(model: GaussianModel) -> float:
    """Return the variance that is added to all others."""
    return np.float64(model.statistics.smoothing(model.settings.var_smoothing))


def _variances(model: GaussianModel) -> Floats:
    """Return the smoothed variances, (classes, features)."""
    epsilon = model.derived(_epsilon)
    with np.errstate(over="ignore"):
        variances = model.statistics.variances()
        variances += epsilon
    check_finite(variances.max())
    return variances


def _importances(model: GaussianModel) -> Floats:
    """Return how much each feature tells the classes apart."""
    means, variances = GaussianNB.theta_.of(model), GaussianNB.var_.of(model)
    return importance.normalized(importance.of_gaussians(shares(model.statistics.weights), means, variances))


class GaussianNB(MatrixNB[Moments, GaussianSettings]):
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

    Examples
    --------
    >>> model = nbfast.GaussianNB().fit([[1.0], [2.0], [8.0], [9.0]], ["low", "low", "high", "high"])
    >>> model.theta_.tolist(), model.predict_one([7.5])
    ([[8.5], [1.5]], 'high')
    """

    _input_tags: ClassVar = {"sparse": True}

    class_count_ = InPrecisionOfFit[Floats](lambda model: model.statistics.weights, ANY_COUNT)
    class_prior_ = InPrecisionOfFit[Array](_class_prior, ANY_COUNT)
    theta_ = InPrecisionOfFit[Array](lambda model: model.statistics.means, NumbersWithin(-1e300, 1e300))
    var_ = InPrecisionOfFit[Array](_variances, ANY_COUNT)
    epsilon_ = InPrecisionOfFit[float](_epsilon, ANY_COUNT)
    feature_importances_ = Fitted[Floats](_importances)

    def __init__(self, *, priors: Prior = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> GaussianSettings:
        priors = check.priors("priors", parameters["priors"], classes)
        if priors is not None and not np.isclose(priors.sum(), 1):
            raise ValueError(f"The sum of the priors should be 1, not {priors.sum()}.")
        return GaussianSettings(priors, check.non_negative("var_smoothing", parameters["var_smoothing"]))

    @staticmethod
    def _count(batch: Batch[Matrix], settings: GaussianSettings) -> Moments:
        return Moments.of(batch)

    @staticmethod
    def _live_matrix(model: AnyModel, features: int) -> LiveGaussian | None:
        return LiveGaussian(model, features) if model.settings.var_smoothing < MOST_LIVE_SMOOTHING else None

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> Moments:
        return Moments.read(reader, weights)

    @classmethod
    def _plan(cls, model: GaussianModel, parameters: Parameters) -> Plan:
        moments, variances = model.statistics, GaussianNB.var_.of(model)
        if "theta_" in model.assigned:
            centres, means = np.zeros(moments.features), model.assigned["theta_"]
        else:
            with np.errstate(over="ignore", invalid="ignore"):  # the variances have refused what has overflowed
                centres, means = moments.centred()
        prior = checked_prior(log(GaussianNB.class_prior_.of(model)))
        # A class without rows has no density, unless one was assigned.
        was_given_density = "theta_" in model.assigned and "var_" in model.assigned
        bias = np.where((moments.weights > 0) | was_given_density, prior, -np.inf)
        is_possible = np.isfinite(bias)
        block = Normal(means.T, variances.T, centres, has_density=is_possible)
        schema = MatrixSchema(FINITE, moments.features, model.current_names, cls._name(), moments.is_float32)
        return Plan(model.current_classes, bias, (block,), schema, fallback=bias if is_possible.any() else prior)
