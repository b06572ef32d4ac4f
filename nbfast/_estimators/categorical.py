"""Features that take one of a few values, numbered from 0."""

from dataclasses import replace
from typing import ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import CODES
from .._model import live_matrix
from .._model.attributes import ANY_COUNT, ANY_LOG, Fitted, same_numbers
from .._model.model import Model
from .._plan import importance
from .._plan.lookup import Lookup
from .._plan.plan import Plan
from .._plan.schema import MatrixSchema
from .._statistics.batch import Batch
from .._statistics.code_counts import CodeCounts, check_sizes
from .._storage.values import Reader, Writer
from .._util.numbers import shares
from .._util.types import Array, Floats, Parameters, Prior, Unchecked
from .discrete import DiscreteNB, DiscreteSettings

CategoricalModel: TypeAlias = Model[CodeCounts, DiscreteSettings]


def _ignores_unknown(parameters: Parameters) -> bool:
    """Check `handle_unknown`, and return whether it is "ignore"."""
    return check.choice("handle_unknown", parameters["handle_unknown"], ["error", "ignore"]) == "ignore"


def _check_min_categories(value: Unchecked, classes: int, features: int) -> Array | None:
    """Return the least number of categories as an array: one number, or one for each feature."""
    if value is None:
        return None
    least = check.number_array(value)
    if least is None or least.dtype.kind not in "iu" or (least < (1 if least.ndim == 0 else 0)).any():
        raise check.invalid("min_categories", "of integral type and positive", value)
    if least.shape not in ((), (1,), (features,)):
        raise ValueError(f"'min_categories' should have shape ({features},) or be one number, not {least.shape}.")
    check_sizes(np.broadcast_to(least, features), classes, "min_categories is too large")
    return least.astype(np.int64)


def _sizes(model: CategoricalModel) -> Array:
    """Return the number of categories of each feature."""
    counted = model.statistics.sizes
    least = model.settings.min_categories
    sizes = counted if least is None else np.maximum(counted, least)
    check_sizes(sizes, len(model.classes), "The codes and min_categories are too large together")
    return sizes


def _family(model: CategoricalModel) -> _core.CodeFeatures:
    """Return the family whose table is the log-probability of each code."""
    counted = model.statistics
    least = model.settings.min_categories
    sizes = counted.sizes if least is None else model.derived(_sizes)
    table = _core.CodeTable(counted.widened(sizes).T, sizes)
    least = None if least is None else np.broadcast_to(least, len(sizes))
    family = _core.CodeFeatures(
        counted.weights, table, counted.sizes, counted.accepted, least, float(model.settings.alpha)
    )
    if not model.is_live:
        family.refresh()
        family.estimate_features()
    return family


def _block(model: CategoricalModel, *, ignores_unknown: bool = False) -> Lookup:
    """Return the model's one block."""
    family = model.derived(_family)
    assigned = model.assigned.get("feature_log_prob_")
    table = family.table
    if assigned is not None:
        table = np.vstack([*(logs.T for logs in assigned), np.zeros(len(model.classes))])
    return Lookup(table, family.sizes, family.no_limits if ignores_unknown else family.limits, family.codes.starts)


def _by_feature(model: CategoricalModel, table: Floats) -> list[Floats]:
    """Cut a table of (classes, slots) into one for each feature."""
    return np.split(table, model.derived(_sizes).cumsum()[:-1], axis=1)


class CategoricalNB(DiscreteNB[CodeCounts]):
    """Naive Bayes for categories, numbered from 0 in each column. A sparse matrix's zeros are the code 0.

    Parameters
    ----------
    alpha : float, default 1.0
        Added to every count.
    force_alpha, fit_prior, class_prior
        As in `MultinomialNB`.
    min_categories : int or array-like of shape (features,), optional
        The least number of categories of each feature, for those that the training rows may lack.
    handle_unknown : {"error", "ignore"}, default "error"
        What a prediction does with a code past the largest in training: raise `ValueError`, or leave that column
        out for that row. A change takes effect without a refit.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : arrays of shape (classes,)
    n_categories_ : array of shape (features,)
    category_count_, feature_log_prob_ : lists with an array of shape (classes, categories) for each feature

    Examples
    --------
    >>> model = nbfast.CategoricalNB().fit([[0, 2], [1, 0], [1, 1]], ["a", "b", "b"])
    >>> model.n_categories_.tolist(), model.predict_one([1, 0])
    ([2, 3], 'b')
    """

    _input_tags: ClassVar = {"sparse": True, "positive_only": True, "categorical": True}
    _live_form = live_matrix.CODES
    _read_at_prediction = ("handle_unknown",)

    n_categories_ = Fitted[Array](_sizes, same_numbers)
    category_count_ = Fitted[list[Floats]](
        lambda model: _by_feature(model, model.statistics.widened(model.derived(_sizes))), ANY_COUNT
    )
    feature_log_prob_ = Fitted[list[Floats]](
        lambda model: _by_feature(model, model.derived(_family).table[:-1].T), ANY_LOG
    )
    feature_importances_ = Fitted[Floats](
        lambda model: importance.normalized(_block(model).distances(shares(model.statistics.weights)))
    )

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Prior = None,
        min_categories: int | ArrayLike | None = None,
        handle_unknown: Literal["error", "ignore"] = "error",
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.min_categories = min_categories
        self.handle_unknown = handle_unknown

    @staticmethod
    def _settings(parameters: Parameters, classes: Array, features: Array | range) -> DiscreteSettings:
        check.non_negative("alpha", parameters["alpha"])
        _ignores_unknown(parameters)
        settings = DiscreteNB._settings(parameters, classes, features)
        if parameters["min_categories"] is None:
            return settings
        least = check.in_order_of(features, "min_categories", parameters["min_categories"])
        return replace(settings, min_categories=_check_min_categories(least, len(classes), len(features)))

    @staticmethod
    def _count(batch: Batch[Matrix], settings: DiscreteSettings) -> CodeCounts:
        return CodeCounts.of(batch)

    @classmethod
    def _family(cls, model: CategoricalModel) -> _core.CodeFeatures:
        return model.derived(_family)

    @staticmethod
    def _store(model: CategoricalModel, writer: Writer) -> None:
        model.statistics.write(writer, model.settings.min_categories)

    @classmethod
    def _load(cls, reader: Reader, weights: Floats, classes: Array, parameters: Parameters) -> CodeCounts:
        least = _check_min_categories(parameters["min_categories"], len(classes), len(reader.tensors["sizes"]))
        return CodeCounts.read(reader, weights, least)

    @classmethod
    def _plan(cls, model: CategoricalModel, parameters: Parameters) -> Plan:
        block = _block(model, ignores_unknown=_ignores_unknown(parameters))
        prior = cls._prior(model)
        schema = MatrixSchema(CODES, block.features, model.current_names, cls._name())
        return Plan(model.current_classes, prior.bias, (block,), schema, prior.fallback)
