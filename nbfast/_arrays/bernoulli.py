"""Features that are present or absent."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._engine import importance
from .._engine.counting import Batch
from .._engine.numbers import log, shares
from .._engine.statistics import Sums
from .._engine.tables import feature_major
from .._estimator import Fitted, ReadAtPrediction
from .._explanation import Evidence
from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import BINARY, Rule
from .._types import Array, Floats
from .discrete import DiscreteModel, DiscreteNB, DiscreteSettings, lookup_tables


def _check_binarize(value: Any) -> float | None:
    return None if value is None else check.non_negative("binarize", value)


def _rule(binarize: float | None) -> Rule:
    return BINARY if binarize is None else Rule(threshold=binarize)


class BernoulliModel(DiscreteModel[Sums]):
    estimator_name = "BernoulliNB"
    assignable: ClassVar = DiscreteModel.assignable | {"feature_log_prob_": (-np.inf, 0)}

    @staticmethod
    def check_parameters(parameters: Mapping[str, Any], classes: Array, features: Array | range) -> DiscreteSettings:
        settings = DiscreteModel.check_parameters(parameters, classes, features)
        return replace(settings, binarize=_check_binarize(parameters["binarize"]))

    @staticmethod
    def count(batch: Batch[Matrix], settings: DiscreteSettings) -> Sums:
        return Sums.of(batch, _rule(settings.binarize))

    @property
    def feature_count_(self) -> Floats:
        return self.statistics.sums

    @property
    def feature_log_prob_(self) -> Floats:
        return self.counted_logs(slice(None))[1]

    def counted_logs(self, columns: slice) -> tuple[Floats, Floats]:
        """log P(absent) and log P(present), each from its own count: 1 - P(present) would lose the small ones."""
        weights, counts = self.class_count_[:, None], self.feature_count_[:, columns]
        alphas = self.settings.alpha if self.settings.alpha.ndim == 0 else self.settings.alpha[columns]
        if not weights.all():  # 0 / 0 without smoothing: even odds, as with any
            alphas = np.where(weights > 0, alphas, 1)
        log_totals = log(weights + 2 * alphas)
        absent, present = weights - counts, counts + alphas
        absent += alphas
        with np.errstate(divide="ignore"):
            for smoothed in absent, present:
                np.log(smoothed, out=smoothed)
                smoothed -= log_totals
        return absent, present

    def logs(self, columns: slice) -> tuple[Floats, Floats]:
        if "feature_log_prob_" not in self.assigned:
            return self.counted_logs(columns)
        present = self.assigned["feature_log_prob_"][:, columns]
        return log(-np.expm1(present)), present

    def linear(self) -> tuple[Floats, Floats]:
        """The log-odds of presence, (features, classes), and the log-likelihood of a row of zeros."""
        classes, features = self.feature_count_.shape
        all_absent: dict[int, Floats] = {}

        def log_odds(columns: slice) -> Floats:
            absent, present = self.logs(columns)
            # NaN marks a block with a probability of 0 or 1.
            all_absent[columns.start] = absent.sum(axis=1) if present.min() > -np.inf else np.full(classes, np.nan)
            return present - absent

        weights = feature_major((classes, features), log_odds)
        return weights, np.sum([all_absent[start] for start in sorted(all_absent)], axis=0)

    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        rule, prior = _rule(_check_binarize(parameters["binarize"])), self.prior()
        (classes, features), (weights, absent) = self.feature_count_.shape, self.linear()
        if np.isfinite(absent).all():
            return self.scorer(rule, weights=weights, prior=prior, bias=prior + absent)
        # Infinite log-odds cannot be added to the score of an empty row, so look each value up instead.
        table = np.zeros((2 * features + 1, classes))
        table[0:-1:2], table[1::2] = (logs.T for logs in self.logs(slice(None)))
        return self.scorer(rule, **lookup_tables(table, np.full(features, 2), 2, prior))

    def row_evidence(self, scorer: _core.Scorer, row: Matrix, label: int, against: int) -> Evidence:
        columns, values = row.first_row(with_zeros=True)
        present = values.astype(np.float32 if row.is_float32 else float) > (scorer.rule.threshold or 0)
        logs, bias = np.where(present, *self.logs(slice(None))[::-1]), self.prior()
        if row.is_sparse:
            bias = bias + logs[:, ~present].sum(axis=1)
            columns, values, logs = columns[present], values[present], logs[:, present]
        return self.evidence_of_logs(bias, columns, values, logs, label, against)

    @property
    def feature_importances_(self) -> Floats:
        absent, present = (
            importance.of_outcomes(shares(self.class_count_), np.exp(logs)) for logs in self.logs(slice(None))
        )
        return importance.normalized(absent + present)


class BernoulliNB(DiscreteNB):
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
    """

    _model_type = BernoulliModel
    _input_tags: ClassVar = {"sparse": True}

    binarize = ReadAtPrediction()
    feature_count_ = Fitted[Floats]()
    feature_log_prob_ = Fitted[Floats]()

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.binarize = binarize
