"""Features that are present or absent."""

from dataclasses import replace
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import BINARY, Rule
from .._model.attributes import ANY_COUNT, Fitted, NumbersWithin
from .._model.live_matrix import SUMS
from .._model.model import Model
from .._plan import importance
from .._plan.linear import Flags
from .._plan.plan import Plan
from .._plan.schema import MatrixSchema
from .._statistics.batch import Batch
from .._statistics.subtraction import not_learnt
from .._statistics.sums import Sums
from .._storage.values import Reader
from .._util.numbers import shares
from .._util.types import Array, Floats, Parameters, Prior, Unchecked
from .discrete import DiscreteNB, DiscreteSettings, estimated_sums

BernoulliModel: TypeAlias = Model[Sums, DiscreteSettings]


def _check_binarize(value: Unchecked) -> float | None:
    """Return the threshold, or None if the values are to be 0 and 1 already."""
    return None if value is None else check.non_negative("binarize", value)


def _rule(binarize: float | None) -> Rule:
    """Return the rule under which the kernels read values as 0 or 1."""
    return BINARY if binarize is None else Rule(threshold=binarize)


def _family(model: BernoulliModel) -> _core.SumFeatures:
    """Return the family whose table is the log-odds of each feature."""
    return estimated_sums(model, "bernoulli")


def _counted_block(model: BernoulliModel) -> Flags:
    """Return the block that the counts give."""
    return Flags(model.derived(_family).table, model.derived(_family).all_absent)


def _block(model: BernoulliModel) -> Flags:
    """Return the model's one block."""
    assigned = model.assigned.get("feature_log_prob_")
    return _counted_block(model) if assigned is None else Flags.of_logs(assigned.T)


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

    _input_tags: ClassVar = {"sparse": True}
    _live_form = SUMS
    _read_at_prediction = ("binarize",)

    feature_count_ = Fitted[Floats](lambda model: model.statistics.sums, ANY_COUNT)
    feature_log_prob_ = Fitted[Floats](lambda model: _counted_block(model).terms(1).T, NumbersWithin(-np.inf, 0))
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
        weights = model.statistics.weights
        flags = model.statistics.sums
        if (flags > (weights + _core.RESIDUE * batch.class_weights())[:, None]).any():  # the absences are counts too
            raise not_learnt()
        return replace(model, statistics=Sums(weights, np.minimum(flags, weights[:, None])))

    @classmethod
    def _family(cls, model: BernoulliModel) -> _core.SumFeatures:
        return model.derived(_family)

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> Sums:
        return Sums.read(reader, weights, are_flags=True)

    @classmethod
    def _plan(cls, model: BernoulliModel, parameters: Parameters) -> Plan:
        rule = _rule(_check_binarize(parameters["binarize"]))
        prior = cls._prior(model)
        block = model.derived(_block)
        schema = MatrixSchema(rule, block.features, model.current_names, cls._name(), zeros="in baseline if sparse")
        return Plan(model.current_classes, prior.bias, (block,), schema, prior.fallback)
