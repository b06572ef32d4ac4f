"""Turns a batch of texts into the statistics of `TextNB`: counted, pruned, weighted and tuned."""

from dataclasses import replace
from itertools import compress

import numpy as np

from .. import _core
from .._statistics.batch import Batch
from .._statistics.cells import Cells
from .._statistics.corpus import Corpus, Weighting
from .._statistics.corrections import Corrections
from .._statistics.token_counts import TokenCounts, Tuning
from .._tuning.text import tune
from .._util.numbers import check_finite
from .._util.threads import slices
from .._util.types import Array, Floats
from .text_plan import formula_on
from .text_settings import TextModel, TextSettings

TEXTS_PER_STEP = 100  # between steps, other threads and Ctrl-C get their turn


def learn(batch: Batch[list[str]], settings: TextSettings) -> TokenCounts:
    """Return the statistics of a model's first texts. Only a whole corpus is tuned."""
    if not batch.is_whole:
        settings.check_counts_add_up(settings)
    batch = _without_absent_rows(batch)
    check_finite(batch.class_weights().sum())
    unpruned = Corpus.of(batch.X, settings.tokenization)
    corpus, weighting = weighted_corpus(unpruned, batch, settings)
    if batch.is_whole and not len(corpus.features):
        raise ValueError("The texts give an empty vocabulary. They are blank, or stop_words or min_df leave no token.")
    if settings.model == "corrected":
        return _streamed(corpus, np.diff(unpruned.bounds), batch, settings)

    counts = corpus.counts(batch)
    check_finite(0 if batch.weights is None else counts.cells["count"].sum())
    is_tuned = batch.is_whole and (settings.alpha is None or settings.calibrate)
    tuning = Tuning(1.0 if settings.alpha is None else settings.alpha)
    if is_tuned:
        tuned = tune(corpus, counts, batch, settings.model, settings.alpha)
        tuning = tuned if settings.calibrate else Tuning(tuned.alpha)
    return TokenCounts(counts, corpus.features, weighting, tuning, is_tuned)


def _streamed(corpus: Corpus, lengths: Array, batch: Batch[list[str]], settings: TextSettings) -> TokenCounts:
    """Return the corrected model, which learns the texts one by one. `lengths` are theirs before any pruning."""
    weights, known = batch.row_weights(), corpus.features
    unit = float(np.clip(np.median(weights) or 1, 1e-50, 1e50))
    first, nothing = Corrections.first(batch.classes, unit), Cells.empty(batch.classes, len(known))
    counted = TokenCounts(nothing, known, Weighting("binary", by_length=True), Tuning(1.0), corrections=first)
    learner, corrector = _core.TextLearner(known, nothing, settings.tokenization.analyzer, True), _core.Corrector(first)
    learner.follow(formula_on(learner, counted, settings), corrector)
    by_node = corpus if known.columns is None else replace(corpus, columns=known.nodes.astype(np.int32)[corpus.columns])
    rows = shuffled_rows(weights, settings)
    try:
        for step in slices(len(rows), TEXTS_PER_STEP):
            learner.learn_rows(by_node, batch.X, lengths, batch.labels, weights, rows[step])
    finally:
        learner.close()
    counts = Cells(learner.weights, *learner.export()[1:])
    return replace(counted, counts=counts, corrections=Corrections(**corrector.state()))


def shuffled_rows(weights: Floats, settings: TextSettings) -> Array:
    """Return the rows that have weight, in the order to learn them. Labels in runs would mislead the corrections."""
    rows = np.flatnonzero(weights)
    if settings.model != "corrected":
        return rows
    # Sorting by a hash of the position gives the same order under every version of NumPy.
    keys = np.arange(1, len(rows) + 1, dtype=np.uint64)
    for _ in range(2):
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
    return rows[keys.argsort()]


def ready_to_learn(model: TextModel, settings: TextSettings) -> TokenCounts:
    """Return a model's statistics, to go on under settings that may be new."""
    counted = model.statistics
    settings.check_counts_add_up(model.settings)
    if model.settings.model != settings.model and counted.is_tuned:
        raise ValueError(f"The smoothing and calibration are for model={model.settings.model!r}. Use fit.")
    tuning = counted.tuning if model.settings.model == settings.model else Tuning(1.0)
    tuning = tuning if settings.alpha is None else tuning._replace(alpha=settings.alpha)
    return replace(counted, tuning=tuning if settings.calibrate else Tuning(tuning.alpha))


def _without_absent_rows(batch: Batch[list[str]]) -> Batch[list[str]]:
    """Drop the texts of weight 0, whose tokens must not join the vocabulary. If that is all, keep one empty text."""
    if batch.weights is None or batch.weights.all():
        return batch
    is_present = batch.weights > 0
    if not is_present.any():
        return replace(batch, X=[""], labels=np.zeros(1, np.int32), weights=np.zeros(1))
    texts = list(compress(batch.X, is_present))
    return replace(batch, X=texts, labels=batch.labels[is_present], weights=batch.weights[is_present])


def weighted_corpus(corpus: Corpus, batch: Batch[list[str]], settings: TextSettings) -> tuple[Corpus, Weighting]:
    """Return a batch's corpus with weighted values, after `min_df`, and the weighting that gave those values."""
    texts = len(batch.X)
    if settings.prunes:
        copies = np.ones(texts) if batch.weights is None else np.maximum(batch.weights, 1)
        least = settings.min_df * (1 if isinstance(settings.min_df, int) else copies.sum())
        corpus = corpus.pruned(corpus.frequencies(copies) >= least)
    if settings.effective_weighting == "tfidf":
        idf = np.log((1 + texts) / (1 + corpus.frequencies(np.ones(texts)))) + 1
        weighting = Weighting("sublinear", idf, norm=2)
    else:
        weighting = Weighting(settings.effective_weighting)
    return replace(corpus, values=weighting.apply(corpus.values, corpus.columns, corpus.bounds)), weighting
