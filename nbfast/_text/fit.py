"""Turns a batch of texts into the statistics of `TextNB`: counted, pruned, weighted and tuned."""

from dataclasses import replace
from itertools import compress

import numpy as np

from .._plan.tokens import Weighting
from .._statistics.batch import Batch
from .._util.numbers import check_finite
from .._util.types import Array, Floats
from .corpus import Corpus
from .counts import TokenCounts, Tuning
from .settings import TextSettings
from .streaming import TextStream, shuffled
from .tuning import tune


def learn(batch: Batch[list[str]], settings: TextSettings) -> TokenCounts:
    """Return the statistics of a model's first texts. Only a whole corpus is tuned."""
    if not batch.is_whole:
        settings.check_counts_add_up(settings)
    batch = _without_absent_rows(batch)
    check_finite(batch.class_weights().sum())
    has_pieces = settings.model == "corrected" and settings.tokenization.allows_pieces
    unpruned = Corpus.of(batch.X, settings.tokenization, has_pieces=has_pieces)
    corpus, weighting = weighted_corpus(unpruned, batch, settings)
    if batch.is_whole and not len(corpus.features):
        raise ValueError("The texts give an empty vocabulary. They are blank, or stop_words or min_df leave no token.")
    if settings.model == "corrected":
        stream = TextStream(corpus, batch, settings.tokenization)
        stream.learn(shuffled_rows(batch.row_weights(), settings))
        return stream.result()
    counts = corpus.counts(batch)
    check_finite(0 if batch.weights is None else counts.cells["count"].sum())
    is_tuned = batch.is_whole and (settings.alpha is None or settings.calibrate)
    tuning = Tuning(1.0 if settings.alpha is None else settings.alpha)
    if is_tuned:
        tuned = tune(corpus, counts, batch, settings.model, settings.alpha)
        tuning = tuned if settings.calibrate else Tuning(tuned.alpha)
    return TokenCounts(counts, corpus.features, weighting, tuning, is_tuned)


def shuffled_rows(weights: Floats, settings: TextSettings) -> Array:
    """Return the rows that have weight, in the order to learn them."""
    rows = np.flatnonzero(weights)
    return shuffled(rows) if settings.model == "corrected" else rows


def ready_to_learn(counted: TokenCounts, earlier: TextSettings, settings: TextSettings) -> TokenCounts:
    """Return statistics that were made under the earlier settings, to go on under ones that may be new."""
    counted.check_can_change()
    settings.check_counts_add_up(earlier)
    if earlier.model != settings.model and counted.is_tuned:
        raise ValueError(f"The smoothing and calibration are for model={earlier.model!r}. Use fit.")
    tuning = counted.tuning if earlier.model == settings.model else Tuning(1.0)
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
