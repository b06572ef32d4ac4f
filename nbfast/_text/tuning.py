"""Chooses the smoothing, a temperature and class offsets by leave-one-out.

A text is scored by the model less its own counts, and less the features that no other text has: a new text brings
none that only it would have added.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._engine.calibration import HeldOut, in_groups, sample_rows
from .._engine.counting import Batch
from .._engine.numbers import log, shares
from .._engine.statistics import Sums
from .._engine.tables import feature_major
from .._engine.threads import even_ranges, map_tasks, threads_for
from .._types import Array, Floats
from .corpus import Corpus

ALPHAS = np.array([3, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001])
# The texts that are held out, at most: by number, by their scores and by their terms.
MOST_TEXTS, MOST_SCORES, MOST_TERMS = 50_000, 1 << 20, 1 << 28


class Tuning(NamedTuple):
    alpha: float
    temperature: float = 1.0
    offsets: Floats | float = 0.0  # from the log prior


def tune(corpus: Corpus, sums: Sums, batch: Batch[Any], model: str, alpha: float | None) -> Tuning:
    texts, classes = len(batch.labels), batch.classes
    if np.count_nonzero(sums.weights) < 2:
        return Tuning(1.0 if alpha is None else alpha)
    most = min(MOST_TEXTS, MOST_SCORES / classes, MOST_TERMS / classes * texts / len(corpus.columns))
    rows = sample_rows(texts, max(most, 2000))
    weights = np.ones(texts) if batch.weights is None else batch.weights
    alphas = ALPHAS if alpha is None else np.full(len(ALPHAS), np.clip(alpha, 1e-10, 1e30))
    scores = held_out_scores(corpus, sums, model, rows, batch.labels[rows], weights, alphas)
    held_out, fit, fits = HeldOut.of(batch.labels[rows], weights[rows], log(shares(sums.weights))), None, []
    for candidate in np.moveaxis(in_groups(scores - scores.max(axis=1, keepdims=True)), 2, 0)[
        : None if alpha is None else 1
    ]:
        fits.append(fit := held_out.fit_temperature(np.ascontiguousarray(candidate[:, None]), fit))
    # Where the texts cannot tell, as when none shares a word, the usual alpha of 1 wins.
    best = int(np.argmin([fit.loss + 1e-3 * abs(np.log(value)) for fit, value in zip(fits, alphas, strict=False)]))
    return Tuning(float(alphas[best]) if alpha is None else alpha, float(fits[best].weights[0]), fits[best].offsets)


def held_out_scores(
    corpus: Corpus, sums: Sums, model: str, rows: Array, labels: Array, weights: Floats, alphas: Floats
) -> Floats:
    """Log-likelihoods (rows, classes, alphas), and 0 for a text with no feature left."""
    lengths, frequencies = np.diff(corpus.bounds)[rows], corpus.frequencies()
    starts = lengths.cumsum() - lengths
    entries: Any = slice(None)
    if len(rows) < len(weights):
        entries = np.arange(lengths.sum()) + np.repeat(corpus.bounds[rows] - starts, lengths)
    columns, values, is_shared = corpus.columns[entries], corpus.values[entries].astype(np.float64), frequencies > 1
    kept = is_shared[columns]
    index, kept_values = (is_shared.cumsum() - 1).astype(np.int32)[columns[kept]], values[kept]
    all_bounds = np.append(starts, lengths.sum())
    bounds = np.concatenate([[0], kept.cumsum()])[all_bounds]
    shared, scale = np.flatnonzero(is_shared), weights.mean()
    # Counts are taken in units of the mean weight, which keeps the kernel's products in range.
    row_weights, alphas, counts = weights[rows] / scale, np.clip(alphas / scale, 1e-30, 1e30), sums.sums

    def sum_logs(of_counts: Callable[[Floats], Floats], own: Floats, is_complement: bool = False) -> Floats:
        table = feature_major((len(counts), len(shared)), lambda at: of_counts(counts[:, shared[at]] / scale))
        work = len(index) * len(counts)

        def part(span: tuple[int, int]) -> Floats:
            at, edges = slice(*span), bounds[span[0] : span[1] + 1]
            return _core.sum_logs(table, edges, index, kept_values, labels[at], own[at], alphas, is_complement)

        return np.concatenate(map_tasks(part, even_ranges(len(rows), 1 + work // (1 << 21)), threads_for(work)))

    is_own = labels[:, None] == np.arange(len(counts))
    dropped = (lengths - np.diff(bounds))[:, None, None]
    features, class_weights = counts.shape[1] - dropped, sums.weights / scale
    if model == "bernoulli":
        # The absent features' share is summed once for each class, less a text of the mean weight where it is held out.
        def absent_share(weights: Floats) -> Floats:
            tallies = (np.unique(row, return_counts=True) for row in counts)
            return np.array([
                np.einsum("v,va->a", times, np.log(np.maximum(weight - distinct / scale, 0)[:, None] + alphas))
                for weight, (distinct, times) in zip(weights, tallies, strict=True)
            ])  # fmt: skip

        others = np.maximum(class_weights - is_own, 0)[..., None]
        alone = np.maximum(others - (is_own * row_weights[:, None])[..., None], 0)
        scores = np.where(is_own[..., None], absent_share(class_weights - 1), absent_share(class_weights))
        scores -= sum_logs(lambda block: class_weights[:, None] - block, np.ones(len(rows)))
        scores += sum_logs(lambda block: block, row_weights)
        scores -= dropped * np.log(alone + alphas) + features * np.log(others + 2 * alphas)
    else:
        is_complement, totals = model == "complement", counts.sum(axis=1) / scale
        totals = totals.sum() - totals if is_complement else totals
        own_totals = (is_own != is_complement) * (row_weights * _row_sums(values, all_bounds))[:, None]
        log_totals = np.log(np.maximum(totals - own_totals, 0)[..., None] + alphas * np.maximum(features, 1))
        scores = sum_logs(
            lambda block: block.sum(axis=0) - block if is_complement else block, row_weights, is_complement
        )
        scores -= _row_sums(kept_values, bounds)[:, None, None] * log_totals
        scores *= -1 if is_complement else 1
    scores[np.diff(bounds) == 0] = 0
    return scores


def _row_sums(values: Floats, bounds: Array) -> Floats:
    return np.add.reduceat(np.append(values, 0), bounds[:-1]) * (np.diff(bounds) > 0)
