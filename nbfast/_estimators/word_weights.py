"""Turns sums into blocks, for the three models of counts that matrices and texts share."""

import numpy as np

from .._plan import importance
from .._plan.linear import Flags, Linear
from .._statistics.sums import Sums
from .._util.numbers import check_finite, log, shares
from .._util.tables import feature_major
from .._util.types import Floats

VANISHING = 1e-300  # stands in for a complement count of zero, whose weight would be infinite


def _totals(counted: Sums, alphas: Floats) -> tuple[Floats, float]:
    """Return the sum of each class's counts, and that of the smoothing."""
    with np.errstate(over="ignore"):
        totals, smoothing = counted.sums.sum(axis=1), float(alphas.sum())
        check_finite(totals.sum() + smoothing)
    return totals, smoothing


def multinomial_weights(counted: Sums, alpha: Floats | float) -> Floats:
    """Return log P(feature | class), (features, classes). `alpha` is one number, or one for each feature."""
    counts, alphas = counted.sums, np.broadcast_to(alpha, counted.features)
    totals, smoothing = _totals(counted, alphas)
    is_empty = totals + smoothing == 0  # 0 / 0 without smoothing: uniform, as with any
    log_totals = log(np.where(is_empty, len(alphas), totals + smoothing))[:, None]

    def block(columns: slice) -> Floats:
        """Return the weights of some features, working in place to stay in cache."""
        smoothed: Floats = counts[:, columns] + alphas[columns]
        smoothed[is_empty] = 1
        np.log(smoothed, out=smoothed)
        smoothed -= log_totals
        return smoothed

    return feature_major(counts.shape, block)


def complement_weights(counted: Sums, alpha: Floats | float, *, norm: bool = False) -> Floats:
    """Return -log P(feature | all other classes), (features, classes). With `norm`, each class's sum to 1."""
    counts, given_alphas = counted.sums, np.broadcast_to(alpha, counted.features)
    totals, alphas = _totals(counted, given_alphas)[0], np.maximum(given_alphas, VANISHING)
    log_totals = log(_sums_of_the_others(totals[:, None], alphas.sum()) + alphas.sum())

    def block(columns: slice) -> Floats:
        """Return the weights of some features, working in place to stay in cache."""
        smoothed = _sums_of_the_others(counts[:, columns], alphas[columns])
        smoothed += alphas[columns]
        np.log(smoothed, out=smoothed)
        return np.subtract(log_totals, smoothed, out=smoothed)

    weights = feature_major(counts.shape, block)
    if norm:
        if len(weights) == 1:  # one feature has log 1 = 0, and all of the weight
            weights[:] = 1
        weights /= weights.sum(axis=0)
    return weights


def _sums_of_the_others(counts: Floats, alphas: Floats) -> Floats:
    """Return, for each class, the sum of the counts of all the other classes."""
    totals = counts.sum(axis=0)
    others: Floats = totals - counts
    # Taking a count from a total that it dominates loses the others' digits. It shows beside a small alpha.
    risky = np.flatnonzero(totals > 1e5 * alphas)
    rest, largest = counts[:, risky], counts[:, risky].argmax(axis=0)
    rest[largest, np.arange(len(risky))] = 0
    others[largest, risky] = rest.sum(axis=0)
    return others


def complement_bias(class_weights: Floats, log_prior: Floats) -> Floats:
    """Return the complement model's bias. It has no prior, but rules out a class without rows.

    The complement of such a class is all the data, which would fit well.
    """
    return log_prior if len(class_weights) == 1 else np.where(class_weights > 0, 0, -np.inf)


def word_importances(class_weights: Floats, log_probabilities: Floats) -> Floats:
    """Return `feature_importances_` for log P(feature | class), (features, classes)."""
    return importance.normalized(Linear(log_probabilities).distances(shares(class_weights)))


def bernoulli_logs(counted: Sums, alpha: Floats | float, columns: slice) -> tuple[Floats, Floats]:
    """Return log P(absent) and log P(present) of some features, each (classes, features).

    Each comes from its own count, because 1 - P(present) would lose the small ones.
    """
    weights, counts = counted.weights[:, None], counted.sums[:, columns]
    alphas = np.asarray(alpha)[columns] if np.ndim(alpha) else alpha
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


def bernoulli_block(counted: Sums, alpha: Floats | float, assigned: Floats | None = None) -> Flags:
    """Return the block for flags, from their counts or else from an assigned log P(present), (classes, features)."""
    all_absent: dict[int, Floats] = {}  # by the first feature of each part, as threads finish in any order

    def odds(columns: slice) -> Floats:
        """Return the log-odds of some features, and note their sum of log P(absent)."""
        if assigned is None:
            absent, present = bernoulli_logs(counted, alpha, columns)
        else:
            absent, present = log(-np.expm1(assigned[:, columns])), assigned[:, columns]
        all_absent[columns.start] = absent.sum(axis=1) if present.min() > -np.inf else np.full(len(absent), np.nan)
        return present - absent

    table = feature_major(counted.sums.shape, odds)
    return Flags(table, np.sum([all_absent[start] for start in sorted(all_absent)], axis=0))
