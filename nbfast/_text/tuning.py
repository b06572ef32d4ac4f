"""Chooses the smoothing, a temperature and class offsets by leave-one-out.

A text is scored by the model less its own counts, and less the features that no other text has: a new text brings
none that only it would have added.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from .. import _core
from .._statistics.batch import Batch
from .._statistics.calibration import Fit, HeldOut, in_groups, sample_rows
from .._util.numbers import log, shares
from .._util.threads import even_ranges, map_tasks, threads_for
from .._util.types import Array, Codes, Floats
from .cells import Cells
from .corpus import Corpus
from .counts import Tuning

ALPHAS = np.array([3, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001])
# The texts that are held out, at most: by number, by their scores and by their terms.
MOST_TEXTS, MOST_SCORES, MOST_TERMS = 50_000, 1 << 20, 1 << 28
FEWEST_DISTINCT = 20
ENTRIES_PER_TASK, TERMS_PER_TASK = 1 << 18, 1 << 23  # the terms bound the size of a task's dense table


def tune(corpus: Corpus, sums: Cells, batch: Batch[list[str]], model: str, alpha: float | None) -> Tuning:
    """Return the tuning with the least leave-one-out log loss. An alpha that is given stays."""
    texts = len(batch.labels)
    classes = batch.classes
    if np.count_nonzero(sums.weights) < 2:
        return Tuning(1.0 if alpha is None else alpha)
    most = min(MOST_TEXTS, MOST_SCORES / classes, MOST_TERMS / classes * texts / len(corpus.columns))
    weights = _gather_copies(batch, np.ones(texts) if batch.weights is None else batch.weights)
    rows = np.flatnonzero(weights)
    rows = rows[sample_rows(len(rows), max(most, min(2000, 2 * MOST_SCORES / classes)))]
    unit = np.median(weights[rows])  # what one text counts for
    alphas = ALPHAS * unit if alpha is None else np.full(len(ALPHAS), np.clip(alpha, 1e-10, 1e30))
    scores = held_out_scores(corpus, sums, model, rows, batch.labels, weights, alphas)
    held_out = HeldOut.of(batch.labels[rows], weights[rows], log(shares(sums.weights)))
    by_alpha = np.moveaxis(
        in_groups(scores - scores.max(axis=1, keepdims=True)), 2, 0
    )  # (alphas, groups, classes, GROUP)
    fits: list[Fit] = []
    for candidate in by_alpha if alpha is None else by_alpha[:1]:
        terms = np.ascontiguousarray(candidate[:, None])
        fits.append(held_out.fit_temperature(terms, start=fits[-1] if fits else None))
    # Where the texts cannot tell, as when none shares a word, the usual alpha of 1 wins.
    losses = [fit.loss + 1e-3 * abs(np.log(value / unit)) for fit, value in zip(fits, alphas, strict=False)]
    best = int(np.argmin(losses))
    return Tuning(float(alphas[best]) if alpha is None else alpha, float(fits[best].weights[0]), fits[best].offsets)


def _gather_copies(batch: Batch[list[str]], weights: Floats) -> Floats:
    """Give the first of equal texts in a class the weight of all, or the others would vouch for it when held out.

    Where the classes have few distinct texts, the repeats are the data and stay.
    """
    seen: dict[tuple[str, int], int] = {}
    firsts = [seen.setdefault(key, row) for row, key in enumerate(zip(batch.X, batch.labels.tolist(), strict=True))]
    distinct = np.bincount([label for _, label in seen])
    if np.median(distinct[distinct > 0]) < FEWEST_DISTINCT:
        return weights
    return np.bincount(firsts, weights, len(weights)).astype(np.float64)


class _Texts(NamedTuple):
    """Some held-out texts, with only the features that another text has too."""

    bounds: Array
    positions: Codes  # in `counts`
    values: Floats
    labels: Codes
    weights: Floats
    dropped: Array  # (rows, 1, 1), the number of features that no other text has
    totals: Floats  # of the values, with the dropped ones
    counts: Floats  # of the features that these texts have, (features, classes)


class _LeaveOneOut:
    """Scores texts without their own counts. Counts are in units of the mean weight, to keep products in range."""

    def __init__(self, corpus: Corpus, sums: Cells, labels: Codes, weights: Floats, alphas: Floats) -> None:
        self.corpus = corpus
        self.counts = sums
        self.labels = labels
        self.scale = weights[weights > 0].mean()
        self.weights = weights / self.scale
        self.class_weights = sums.weights / self.scale
        self.alphas = np.clip(alphas / self.scale, 1e-18, 1e18)
        self.is_shared = corpus.frequencies(weights > 0) > 1

    def texts(self, rows: Array) -> _Texts:
        """Return some of the corpus's rows, to be held out."""
        starts = self.corpus.bounds[rows]
        lengths = self.corpus.bounds[rows + 1] - starts
        all_bounds = np.append(0, lengths.cumsum())
        entries = np.arange(all_bounds[-1]) + np.repeat(starts - all_bounds[:-1], lengths)
        columns = self.corpus.columns[entries]
        values = self.corpus.values[entries].astype(np.float64)
        kept = np.flatnonzero(self.is_shared[columns])
        bounds = np.searchsorted(kept, all_bounds)
        dropped = (lengths - np.diff(bounds))[:, None, None]
        totals = _row_sums(values, all_bounds)
        is_used = np.zeros(self.counts.features, bool)
        is_used[columns[kept]] = True
        positions = is_used.cumsum(dtype=np.int32)[columns[kept]] - 1
        counts = self.counts.selected(np.flatnonzero(is_used)).dense()
        counts /= self.scale
        return _Texts(bounds, positions, values[kept], self.labels[rows], self.weights[rows], dropped, totals, counts)

    def is_own(self, texts: _Texts) -> Array:
        """Return whether each class is each text's own, (rows, classes)."""
        is_own: Array = texts.labels[:, None] == np.arange(len(self.class_weights))
        return is_own

    def multinomial(self, is_complement: bool) -> Callable[[_Texts], Floats]:
        """Return the function that scores held-out texts under the multinomial or the complement model."""
        totals = self.counts.totals() / self.scale
        totals = totals.sum() - totals if is_complement else totals

        def score(texts: _Texts) -> Floats:
            table = texts.counts.sum(axis=1, keepdims=True) - texts.counts if is_complement else texts.counts
            left = totals - (self.is_own(texts) != is_complement) * (texts.weights * texts.totals)[:, None]
            smoothing = self.alphas * np.maximum(self.counts.features - texts.dropped, 1)
            scores = _core.sum_logs(table, *texts[:4], texts.weights, self.alphas, is_complement)
            scores -= _row_sums(texts.values, texts.bounds)[:, None, None] * np.log(left.clip(0)[..., None] + smoothing)
            return -scores if is_complement else scores

        return score

    def bernoulli(self) -> Callable[[_Texts], Floats]:
        """Return the function that scores held-out texts under the Bernoulli model.

        The absent features are summed once for each class, so in that sum a held-out text has the mean weight.
        """
        alphas = self.alphas
        classes = len(self.class_weights)
        labels = self.counts.cells["label"]
        counts = self.counts.cells["count"] / self.scale
        unseen = self.counts.features - np.bincount(labels, minlength=classes)
        all_absent = np.empty((2, classes, len(alphas)))  # with all texts, and with one fewer
        for fewer, (column, alpha) in product(range(2), enumerate(alphas)):
            left = self.class_weights - fewer
            seen = np.bincount(labels, np.log((left[labels] - counts).clip(0) + alpha), classes)
            all_absent[fewer, :, column] = seen + unseen * np.log(left.clip(0) + alpha)

        def score(texts: _Texts) -> Floats:
            present = texts.counts
            absent = self.class_weights - texts.counts
            is_own = self.is_own(texts)[..., None]
            others = (self.class_weights[:, None] - is_own).clip(0)
            without_dropped = (others - is_own * texts.weights[:, None, None]).clip(0)
            scores: Floats = np.where(is_own, all_absent[1], all_absent[0])
            scores -= _core.sum_logs(absent, *texts[:4], np.ones(len(is_own)), alphas, False)
            scores += _core.sum_logs(present, *texts[:4], texts.weights, alphas, False)
            scores -= texts.dropped * np.log(without_dropped + alphas)
            scores -= (self.counts.features - texts.dropped) * np.log(others + 2 * alphas)
            return scores

        return score


def held_out_scores(
    corpus: Corpus, sums: Cells, model: str, rows: Array, labels: Codes, weights: Floats, alphas: Floats
) -> Floats:
    """Return some rows' leave-one-out log-likelihoods, (rows, classes, alphas). A text with no feature gets 0."""
    leave_one_out = _LeaveOneOut(corpus, sums, labels, weights, alphas)
    score = leave_one_out.bernoulli() if model == "bernoulli" else leave_one_out.multinomial(model == "complement")

    def part(span: tuple[int, int]) -> Floats:
        """Score a span of the rows."""
        texts = leave_one_out.texts(rows[slice(*span)])
        return score(texts) * (np.diff(texts.bounds) > 0)[:, None, None]

    entries = len(corpus.columns) * len(rows) // len(labels)
    spans = even_ranges(len(rows), 1 + max(entries // ENTRIES_PER_TASK, entries * len(sums.weights) // TERMS_PER_TASK))
    return np.concatenate(map_tasks(part, spans, threads_for(entries * 10)))


def _row_sums(values: Floats, bounds: Array) -> Floats:
    """Return the sum of each row of a CSR matrix."""
    return np.add.reduceat(np.concatenate([values, [0]]), bounds[:-1]) * (np.diff(bounds) > 0)
