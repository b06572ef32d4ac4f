"""Features that are present or absent."""

from dataclasses import replace
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import BINARY, Rule
from .._model.model import ANY_COUNT, Fitted, Model, NumbersWithin
from .._plan import importance
from .._plan.linear import Flags
from .._plan.plan import Plan
from .._plan.schema import MatrixSchema
from .._statistics.batch import Batch
from .._statistics.subtraction import RESIDUE, not_learnt
from .._statistics.sums import Sums
from .._storage.values import Reader
from .._util.numbers import shares
from .._util.types import Array, Floats, Parameters, Prior, Unchecked
from .base import ReadAtPrediction
from .discrete import DiscreteNB, DiscreteSettings
from .word_weights import bernoulli_block, bernoulli_logs

BernoulliModel: TypeAlias = Model[Sums, DiscreteSettings]


def _check_binarize(value: Unchecked) -> float | None:
    """Return the threshold, or None if the values are to be 0 and 1 already."""
    return None if value is None else check.non_negative("binarize", value)


def _rule(binarize: float | None) -> Rule:
    """Return the rule under which the kernels read values as 0 or 1."""
    return BINARY if binarize is None else Rule(threshold=binarize)


def _block(model: BernoulliModel) -> Flags:
    """Return the model's one block."""
    return bernoulli_block(model.statistics, model.settings.alpha, model.assigned.get("feature_log_prob_"))


def _log_present(model: BernoulliModel) -> Floats:
    """Return log P(present), (classes, features)."""
    return bernoulli_logs(model.statistics, model.settings.alpha, slice(None))[1]


def _importances(model: BernoulliModel) -> Floats:
    """Return how much each feature tells the classes apart."""
    return importance.normalized(model.derived(_block).distances(shares(model.statistics.weights)))


class BernoulliNB(DiscreteNB[Sums]):
    """Naive Bayes for features that are present or absent. An absent feature is evidence too.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As in `MultinomialNB`.
    binarize : float or None, default 0.0
        A value above this is present. With None, X must hold only 0 and 1. A change takes effect without a refit.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    feature_count_, feature_log_prob_ : arrays of shape (classes, features)

    Examples
    --------
    >>> model = nbfast.BernoulliNB().fit([[1, 0], [1, 1], [0, 0]], ["spam", "spam", "ham"])
    >>> model.predict([[1, 1], [0, 0]]).tolist()
    ['spam', 'ham']
    """

    _kind = "bernoulli"
    _input_tags: ClassVar = {"sparse": True}

    binarize = ReadAtPrediction()
    feature_count_ = Fitted[Floats](lambda model: model.statistics.sums, ANY_COUNT)
    feature_log_prob_ = Fitted[Floats](_log_present, NumbersWithin(-np.inf, 0))
    feature_importances_ = Fitted[Floats](_importances)

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Prior = None,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.binarize = binarize

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> DiscreteSettings:
        settings = DiscreteNB._settings(parameters, classes, features)
        return replace(settings, binarize=_check_binarize(parameters["binarize"]))

    @staticmethod
    def _count(batch: Batch[Matrix], settings: DiscreteSettings) -> Sums:
        return Sums.of(batch, _rule(settings.binarize))

    @classmethod
    def _learn(
        cls, batch: Batch[Matrix], classes: Array, parameters: Parameters, earlier: BernoulliModel | None
    ) -> BernoulliModel:
        model = super()._learn(batch, classes, parameters, earlier)
        if not batch.is_unlearnt:
            return model
        weights, flags = model.statistics.weights, model.statistics.sums
        if (flags > (weights + RESIDUE * batch.class_weights())[:, None]).any():  # the absences are counts too
            raise not_learnt()
        return replace(model, statistics=Sums(weights, np.minimum(flags, weights[:, None])))

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> Sums:
        return Sums.read(reader, weights, are_flags=True)

    @classmethod
    def _plan(cls, model: BernoulliModel, parameters: Parameters) -> Plan:
        rule, prior, block = _rule(_check_binarize(parameters["binarize"])), cls._prior(model), model.derived(_block)
        schema = MatrixSchema(rule, block.features, model.current_names, cls._name(), zeros="in baseline if sparse")
        return Plan(model.current_classes, prior, (block,), schema, fallback=prior)
