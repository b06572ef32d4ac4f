"""Counts, such as those of words: the multinomial model and its complement form."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._engine import importance
from .._engine.counting import Batch
from .._engine.numbers import check_finite, log, shares
from .._engine.statistics import Sums
from .._engine.tables import feature_major
from .._estimator import Fitted
from .._explanation import Evidence
from .._input import parameters as check
from .._input.matrix import Matrix
from .._input.rules import COUNTS
from .._types import Array, Floats
from .._util.cached import cached_property
from .discrete import DiscreteModel, DiscreteNB, DiscreteSettings

VANISHING = 1e-300  # stands in for a complement count of zero, whose weight would be infinite


class MultinomialModel(DiscreteModel[Sums]):
    estimator_name = "MultinomialNB"

    @staticmethod
    def count(batch: Batch[Matrix], settings: DiscreteSettings) -> Sums:
        return Sums.of(batch, COUNTS)

    @property
    def feature_count_(self) -> Floats:
        return self.statistics.sums

    def class_totals(self) -> tuple[Floats, float]:
        """The sum of each class's counts, and of the smoothing."""
        with np.errstate(over="ignore"):
            totals, smoothing = self.feature_count_.sum(axis=1), float(self.alphas.sum())
            check_finite(totals.sum() + smoothing)
        return totals, smoothing

    @cached_property
    def feature_log_prob_(self) -> Floats:
        counts, alphas = self.feature_count_, self.alphas
        totals, smoothing = self.class_totals()
        empty = totals + smoothing == 0  # 0 / 0 without smoothing: uniform, as with any
        log_totals = log(np.where(empty, len(alphas), totals + smoothing))[:, None]

        def block(columns: slice) -> Floats:
            smoothed = counts[:, columns] + alphas[columns]
            smoothed[empty] = 1
            np.log(smoothed, out=smoothed)
            smoothed -= log_totals
            return smoothed

        return feature_major(counts.shape, block).T

    def linear(self) -> tuple[Floats, Floats]:
        """The weights, (features, classes), and the log-likelihood of a row of zeros."""
        return self.current("feature_log_prob_").T, np.zeros(len(self.classes_))

    def compile(self, parameters: Mapping[str, Any]) -> _core.Scorer:
        weights = self.linear()[0]
        may_hold_log_0 = "feature_log_prob_" in self.assigned or self.settings.alpha.min() == 0
        has_impossible = may_hold_log_0 and weights.min() == -np.inf
        return self.scorer(COUNTS, weights=weights, prior=self.prior(), bias=self.bias(), has_impossible=has_impossible)

    def row_evidence(self, scorer: _core.Scorer, row: Matrix, label: int, against: int) -> Evidence:
        columns, values = row.first_row(with_zeros=False)
        logs = self.current("feature_log_prob_")[:, columns]
        evidence = self.evidence_of_logs(self.bias(), columns, values, logs, label, against)
        return evidence._replace(terms=[(name, count, count * odds) for name, count, odds in evidence.terms])

    @property
    def feature_importances_(self) -> Floats:
        probabilities = np.exp(self.current("feature_log_prob_"))
        return importance.normalized(importance.of_outcomes(shares(self.class_count_), probabilities))


class ComplementModel(MultinomialModel):
    estimator_name = "ComplementNB"

    @staticmethod
    def check_parameters(parameters: Mapping[str, Any], classes: Array, features: Array | range) -> DiscreteSettings:
        settings = DiscreteModel.check_parameters(parameters, classes, features)
        return replace(settings, norm=check.flag("norm", parameters["norm"]))

    @property
    def feature_all_(self) -> Floats:
        totals: Floats = self.feature_count_.sum(axis=0)
        return totals

    @cached_property
    def feature_log_prob_(self) -> Floats:
        counts, alphas = self.feature_count_, np.maximum(self.alphas, VANISHING)
        log_totals = log(_sums_of_the_others(self.class_totals()[0][:, None], alphas.sum()) + alphas.sum())

        def block(columns: slice) -> Floats:
            smoothed = _sums_of_the_others(counts[:, columns], alphas[columns])
            smoothed += alphas[columns]
            np.log(smoothed, out=smoothed)
            return np.subtract(log_totals, smoothed, out=smoothed)

        weights = feature_major(counts.shape, block)
        if self.settings.norm:
            if len(weights) == 1:  # one feature has log 1 = 0, and all of the weight
                weights[:] = 1
            weights /= weights.sum(axis=0)
        return weights.T

    @property
    def feature_importances_(self) -> Floats:
        return MultinomialModel(self.classes_, self.statistics, self.settings).feature_importances_

    def bias(self) -> Floats:
        if len(self.classes_) == 1:
            return self.prior()
        # The complement of a class without rows is all the data, which would fit well.
        return np.where(self.class_count_ > 0, 0, -np.inf)


def _sums_of_the_others(counts: Floats, alphas: Floats) -> Floats:
    totals = counts.sum(axis=0)
    others: Floats = totals - counts
    # Taking a count from a total that it dominates loses the others' digits. It shows beside a small alpha.
    risky = np.flatnonzero(totals > 1e5 * alphas)
    rest, largest = counts[:, risky], counts[:, risky].argmax(axis=0)
    rest[largest, np.arange(len(risky))] = 0
    others[largest, risky] = rest.sum(axis=0)
    return others


class MultinomialNB(DiscreteNB):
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
    """

    _model_type = MultinomialModel
    _input_tags: ClassVar = {"sparse": True, "positive_only": True}

    feature_count_ = Fitted[Floats]()
    feature_log_prob_ = Fitted[Floats]()


class ComplementNB(DiscreteNB):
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
    """

    _model_type = ComplementModel
    _input_tags: ClassVar = {"sparse": True, "positive_only": True}

    feature_count_ = Fitted[Floats]()
    feature_all_ = Fitted[Floats]()
    feature_log_prob_ = Fitted[Floats]()

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        norm: bool = False,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.norm = norm
