"""Continuous features, each a normal distribution within a class."""

from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import FINITE
from .._model.attributes import ANY_COUNT, Fitted, NumbersWithin
from .._model.live_matrix import MOMENTS
from .._model.model import AnyModel, Model, Value
from .._plan import importance
from .._plan.normal import Normal
from .._plan.plan import Plan
from .._plan.schema import MatrixSchema
from .._statistics.batch import Batch
from .._statistics.moments import Moments
from .._storage.values import Reader
from .._util.numbers import log, shares
from .._util.read_only import read_only
from .._util.types import Array, Floats, Parameters, Prior, Unchecked
from .incremental import MOST_LIVE_SMOOTHING
from .matrix import MatrixNB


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


def _family(model: GaussianModel) -> _core.NormalFeatures:
    """Return the model's means and smoothed variances."""
    moments = model.statistics
    family = _core.NormalFeatures(moments.weights, moments.table(), model.settings.var_smoothing, moments.is_float32)
    if not model.is_live:
        family.refresh()
    return family


def _prior(model: GaussianModel) -> _core.Prior:
    """Return the model's prior. A class without rows has no density, unless one was assigned."""
    given = model.assigned.get("class_prior_", model.settings.priors)
    was_given_density = "theta_" in model.assigned and "var_" in model.assigned
    return _core.Prior(
        model.statistics.weights, None if given is None else log(given), needs_rows=not was_given_density
    )


def _importances(model: GaussianModel) -> Floats:
    """Return how much each feature tells the classes apart."""
    means = GaussianNB.theta_.of(model)
    variances = GaussianNB.var_.of(model)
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
    _live_form = MOMENTS

    class_count_ = InPrecisionOfFit[Floats](lambda model: model.statistics.weights, ANY_COUNT, is_outlined=True)
    class_prior_ = InPrecisionOfFit[Array](_class_prior, ANY_COUNT)
    theta_ = InPrecisionOfFit[Array](lambda model: model.statistics.means, NumbersWithin(-1e300, 1e300))
    var_ = InPrecisionOfFit[Array](lambda model: model.derived(_family).variances.T, ANY_COUNT)
    epsilon_ = InPrecisionOfFit[float](lambda model: np.float64(model.derived(_family).epsilon), ANY_COUNT)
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

    @classmethod
    def _family(cls, model: GaussianModel) -> _core.NormalFeatures:
        return model.derived(_family)

    @classmethod
    def _prior(cls, model: GaussianModel) -> _core.Prior:
        return model.derived(_prior)

    @staticmethod
    def _is_moderate(settings: GaussianSettings, statistics: Moments | None) -> bool:
        return settings.var_smoothing < MOST_LIVE_SMOOTHING and (statistics is None or statistics.is_moderate)

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> Moments:
        return Moments.read(reader, weights)

    @classmethod
    def _plan(cls, model: GaussianModel, parameters: Parameters) -> Plan:
        family = cls._family(model)
        prior = cls._prior(model)
        assigned = model.assigned
        means = family.means
        centres = family.centres
        if "theta_" in assigned:
            means = assigned["theta_"].T
            centres = np.zeros(family.features)
        variances = assigned["var_"].T if "var_" in assigned else family.variances
        block = Normal(means, variances, centres, has_density=prior.is_possible)
        schema = MatrixSchema(FINITE, family.features, model.current_names, cls._name(), family.is_float32)
        return Plan(model.current_classes, prior.bias, (block,), schema, prior.fallback)
