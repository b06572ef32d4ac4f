"""Counts, such as those of words: the multinomial model and its complement form."""

from dataclasses import replace
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import COUNTS
from .._model.model import ANY_COUNT, ANY_LOG, Fitted, Model
from .._plan.linear import Linear
from .._plan.plan import Plan
from .._plan.schema import MatrixSchema
from .._statistics.batch import Batch
from .._statistics.sums import Sums
from .._storage.values import Reader
from .._util.types import Array, Floats, Parameters, Prior
from .discrete import DiscreteNB, DiscreteSettings
from .word_weights import complement_bias, complement_weights, multinomial_weights, word_importances

CountsModel: TypeAlias = Model[Sums, DiscreteSettings]


def _multinomial_logs(model: CountsModel) -> Floats:
    """Return log P(feature | class), (classes, features), as a view of the kernels' table."""
    return multinomial_weights(model.statistics, model.settings.alpha).T


def _complement_logs(model: CountsModel) -> Floats:
    """Return the complement model's weights, (classes, features), as a view of the kernels' table."""
    return complement_weights(model.statistics, model.settings.alpha, norm=model.settings.norm).T


class CountsNB(DiscreteNB[Sums]):
    """An estimator whose score is a weighted sum of the counts."""

    _input_tags: ClassVar = {"sparse": True, "positive_only": True}

    feature_count_ = Fitted[Floats](lambda model: model.statistics.sums, ANY_COUNT)

    @staticmethod
    def _count(batch: Batch[Matrix], settings: DiscreteSettings) -> Sums:
        return Sums.of(batch, COUNTS)

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> Sums:
        return Sums.read(reader, weights, are_flags=False)

    @classmethod
    def _linear_plan(cls, model: CountsModel, bias: Floats, weights: Floats) -> Plan:
        """Return the plan with a bias and with weights of shape (classes, features)."""
        may_hold_log_0 = "feature_log_prob_" in model.assigned or model.settings.alpha.min() == 0
        block = Linear(weights.T, has_impossible=bool(may_hold_log_0 and weights.min() == -np.inf))
        schema = MatrixSchema(COUNTS, block.features, model.current_names, cls._name(), zeros="left out")
        return Plan(model.current_classes, bias, (block,), schema, fallback=cls._prior(model))


class MultinomialNB(CountsNB):
    """Naive Bayes for counts, or for fractional ones such as TF-IDF.

    Parameters
    ----------
    alpha : float or array-like of shape (features,), default 1.0
        Added to every count.
    force_alpha : bool, default True
        If False, an alpha under 1e-10 is raised to that, with a warning.
    fit_prior : bool, default True
        If False, the classes are equally likely.
    class_prior : array-like of shape (classes,), optional
        Replaces the learnt prior.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    feature_count_, feature_log_prob_ : arrays of shape (classes, features)

    Examples
    --------
    >>> model = nbfast.MultinomialNB().fit([[3, 0, 1], [0, 2, 2]], ["sport", "news"])
    >>> model.predict([[2, 0, 0], [0, 1, 1]]).tolist()
    ['sport', 'news']
    """

    _kind = "multinomial"

    feature_log_prob_ = Fitted[Floats](_multinomial_logs, ANY_LOG)
    feature_importances_ = Fitted[Floats](
        lambda model: word_importances(model.statistics.weights, MultinomialNB.feature_log_prob_.of(model).T)
    )

    @classmethod
    def _plan(cls, model: CountsModel, parameters: Parameters) -> Plan:
        return cls._linear_plan(model, cls._prior(model), MultinomialNB.feature_log_prob_.of(model))


class ComplementNB(CountsNB):
    """Naive Bayes that scores a class by how badly all the others fit the counts. It suits unequal classes.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As in `MultinomialNB`, but predictions ignore the prior.
    norm : bool, default False
        Scale each class's weights to sum to 1.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    feature_count_, feature_log_prob_ : arrays of shape (classes, features)
        The counts, and the weights that the other classes' counts give.
    feature_all_ : array of shape (features,)

    Examples
    --------
    >>> model = nbfast.ComplementNB().fit([[3, 0], [2, 1], [4, 0], [0, 2]], ["common"] * 3 + ["rare"])
    >>> model.predict_one([1, 2])
    'rare'
    """

    _kind = "complement"

    feature_all_ = Fitted[Floats](lambda model: model.statistics.sums.sum(axis=0), ANY_COUNT)
    feature_log_prob_ = Fitted[Floats](_complement_logs, ANY_LOG)
    feature_importances_ = Fitted[Floats](
        lambda model: word_importances(model.statistics.weights, _multinomial_logs(model).T)
    )

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Prior = None,
        norm: bool = False,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.norm = norm

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> DiscreteSettings:
        settings = DiscreteNB._settings(parameters, classes, features)
        return replace(settings, norm=check.flag("norm", parameters["norm"]))

    @classmethod
    def _plan(cls, model: CountsModel, parameters: Parameters) -> Plan:
        bias = complement_bias(model.statistics.weights, cls._prior(model))
        return cls._linear_plan(model, bias, ComplementNB.feature_log_prob_.of(model))
