"""Features that take one of a few values, numbered from 0."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._engine import importance
from .._engine.code_counts import CodeCounts, check_sizes
from .._engine.counting import Batch
from .._engine.numbers import check_finite, log, shares, starts_of
from .._engine.tables import feature_major
from .._estimator import Fitted, ReadAtPrediction
from .._explanation import Evidence
from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import CODES
from .._types import Array, Floats
from .._util.cached import cached_property
from .discrete import DiscreteModel, DiscreteNB, DiscreteSettings, lookup_tables


def _ignores_unknown(parameters: Mapping[str, Any]) -> bool:
    return check.choice("handle_unknown", parameters["handle_unknown"], ["error", "ignore"]) == "ignore"


def _check_min_categories(value: Any, classes: int, features: int) -> Array | None:
    if value is None:
        return None
    least = check.number_array(value)
    if least is None or least.dtype.kind not in "iu" or (least < (1 if least.ndim == 0 else 0)).any():
        raise check.invalid("min_categories", "of integral type and positive", value)
    if least.shape not in ((), (1,), (features,)):
        raise ValueError(f"'min_categories' should have shape ({features},) or be one number, not {least.shape}.")
    check_sizes(np.broadcast_to(least, features), classes, "min_categories is too large")
    return least.astype(np.int64)


class CategoricalModel(DiscreteModel[CodeCounts]):
    estimator_name = "CategoricalNB"

    @staticmethod
    def check_parameters(parameters: Mapping[str, Any], classes: Array, features: Array | range) -> DiscreteSettings:
        check.non_negative("alpha", parameters["alpha"])
        _ignores_unknown(parameters)
        settings = DiscreteModel.check_parameters(parameters, classes, features)
        least = check.in_order_of(features, "min_categories", parameters["min_categories"])
        return replace(settings, min_categories=_check_min_categories(least, len(classes), len(features)))

    @staticmethod
    def count(batch: Batch[Matrix], settings: DiscreteSettings) -> CodeCounts:
        return CodeCounts.of(batch)

    @cached_property
    def n_categories_(self) -> Array:
        least = self.settings.min_categories
        sizes = self.statistics.sizes if least is None else np.maximum(self.statistics.sizes, least)
        check_sizes(sizes, len(self.classes_), "The codes and min_categories are too large together")
        return sizes

    @property
    def category_count_(self) -> list[Floats]:
        return self.by_feature(self.statistics.widened(self.n_categories_))

    @property
    def feature_log_prob_(self) -> list[Floats]:
        return self.by_feature(self.table[:-1].T)

    def by_feature(self, table: Floats) -> list[Floats]:
        return np.split(table, self.n_categories_.cumsum()[:-1], axis=1)

    @cached_property
    def table(self) -> Floats:
        """(codes of all features + 1, classes) log-probabilities, ending in a row of zeros for skipped codes."""
        sizes, weights = self.n_categories_, self.class_count_[:, None]
        counts, ends = self.statistics.widened(sizes), sizes.cumsum()
        alphas = np.where(weights > 0, self.settings.alpha, 1)  # 0 / 0 without smoothing: uniform, as with any
        with np.errstate(over="ignore"):
            log_totals = log(weights + alphas * sizes)
        check_finite(log_totals)

        def block(codes: slice) -> Floats:
            features = np.searchsorted(ends, np.arange(codes.start, codes.stop), "right")
            return np.log(counts[:, codes] + alphas) - log_totals[:, features]

        return feature_major(counts.shape, block, blank_rows=1)

    @property
    def accepted(self) -> Floats:
        """How many codes of each feature are no error."""
        return np.maximum(self.statistics.met, self.n_categories_)

    def current_table(self) -> Floats:
        if "feature_log_prob_" not in self.assigned:
            return self.table
        return np.vstack([*(logs.T for logs in self.assigned["feature_log_prob_"]), np.zeros(len(self.classes_))])

    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        accepted = np.inf if _ignores_unknown(parameters) else self.accepted
        return self.scorer(CODES, **lookup_tables(self.current_table(), self.n_categories_, accepted, self.prior()))

    def row_evidence(self, scorer: _core.Scorer, row: Matrix, label: int, against: int) -> Evidence:
        (columns, codes), sizes = row.first_row(with_zeros=True), self.n_categories_
        known = codes < sizes
        logs = self.current_table()[starts_of(sizes)[known] + codes[known].astype(int)].T
        evidence = self.evidence_of_logs(self.prior(), columns[known], codes[known], logs, label, against)
        return evidence._replace(skipped=[*evidence.skipped, *self.named(columns[~known])])

    @property
    def feature_importances_(self) -> Floats:
        parts = importance.of_outcomes(shares(self.class_count_), np.exp(self.current_table()[:-1].T))
        return importance.normalized(np.add.reduceat(parts, starts_of(self.n_categories_)))

    def refuse(self, scorer: _core.Scorer, X: Matrix, row: int) -> None:
        accepted = scorer.layout.accepted
        found = X.find(row, lambda columns, codes: CODES.broken_by(codes) | (codes >= accepted[columns]))
        if found and not CODES.broken_by(np.array(found[2])):
            row, column, code = found
            raise ValueError(
                f"X has the code {code:.15g} at {X.place(row, column)}, but that column had only the codes 0 to "
                f"{self.n_categories_[column] - 1} in training. Set handle_unknown='ignore' to leave such values out."
            )
        super().refuse(scorer, X, row)


class CategoricalNB(DiscreteNB):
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
    """

    _model_type = CategoricalModel
    _input_tags: ClassVar = {"sparse": True, "positive_only": True, "categorical": True}

    handle_unknown = ReadAtPrediction()
    n_categories_ = Fitted[Array]()
    category_count_ = Fitted[list[Floats]]()
    feature_log_prob_ = Fitted[list[Floats]]()

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        min_categories: int | ArrayLike | None = None,
        handle_unknown: Literal["error", "ignore"] = "error",
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.min_categories = min_categories
        self.handle_unknown = handle_unknown
