"""Counts, such as those of words: the multinomial model and its complement form."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import COUNTS
from .._model.attributes import ANY_COUNT, ANY_LOG, Fitted
from .._model.live_matrix import SUMS
from .._model.model import Model
from .._plan import importance
from .._plan.linear import Linear
from .._plan.plan import Plan
from .._plan.schema import MatrixSchema
from .._statistics.batch import Batch
from .._statistics.sums import Sums
from .._storage.values import Reader
from .._util.numbers import shares
from .._util.types import Array, Floats, Parameters, Prior
from .discrete import DiscreteNB, DiscreteSettings, estimated_sums, ignored_prior

CountsModel: TypeAlias = Model[Sums, DiscreteSettings]


def _multinomial(model: CountsModel) -> _core.SumFeatures:
    """Return the family whose table is log P(feature | class)."""
    return estimated_sums(model, "multinomial")


def _complement(model: CountsModel) -> _core.SumFeatures:
    """Return the family whose table is -log P(feature | all other classes). With `norm`, each class's sum to 1."""
    return estimated_sums(model, "complement")


def _importances(model: CountsModel, log_probabilities: Floats) -> Floats:
    """Return `feature_importances_` for log P(feature | class), (features, classes)."""
    return importance.normalized(Linear(log_probabilities).distances(shares(model.statistics.weights)))


def _complement_importances(model: CountsModel) -> Floats:
    """Return `feature_importances_` by the classes' own counts."""
    return _importances(model, _multinomial(replace(model, settings=replace(model.settings, norm=False))).table)


class CountsNB(DiscreteNB[Sums]):
    """An estimator whose score is a weighted sum of the counts."""

    _input_tags: ClassVar = {"sparse": True, "positive_only": True}
    _live_form = SUMS

    feature_count_ = Fitted[Floats](lambda model: model.statistics.sums, ANY_COUNT)

    @staticmethod
    def _count(batch: Batch[Matrix], settings: DiscreteSettings) -> Sums:
        return Sums.of(batch, COUNTS)

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> Sums:
        return Sums.read(reader, weights, are_flags=False)

    @classmethod
    @abstractmethod
    def _family(cls, model: CountsModel) -> _core.SumFeatures: ...

    @classmethod
    def _plan(cls, model: CountsModel, parameters: Parameters) -> Plan:
        family = cls._family(model)
        prior = cls._prior(model)
        assigned = model.assigned.get("feature_log_prob_")
        weights = family.table if assigned is None else assigned.T
        may_hold_log_0 = family.lacks_smoothing or assigned is not None
        block = Linear(weights, has_impossible=may_hold_log_0 and (model.is_live or bool(weights.min() == -np.inf)))
        schema = MatrixSchema(COUNTS, block.features, model.current_names, cls._name(), zeros="left out")
        return Plan(model.current_classes, prior.bias, (block,), schema, prior.fallback)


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

    feature_log_prob_ = Fitted[Floats](lambda model: model.derived(_multinomial).table.T, ANY_LOG)
    feature_importances_ = Fitted[Floats](
        lambda model: _importances(model, MultinomialNB.feature_log_prob_.of(model).T)
    )

    @classmethod
    def _family(cls, model: CountsModel) -> _core.SumFeatures:
        return model.derived(_multinomial)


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

    feature_all_ = Fitted[Floats](lambda model: model.statistics.sums.sum(axis=0), ANY_COUNT)
    feature_log_prob_ = Fitted[Floats](lambda model: model.derived(_complement).table.T, ANY_LOG)
    feature_importances_ = Fitted[Floats](_complement_importances)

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
    def _family(cls, model: CountsModel) -> _core.SumFeatures:
        return model.derived(_complement)

    @classmethod
    def _prior(cls, model: CountsModel) -> _core.Prior:
        return model.derived(ignored_prior)
