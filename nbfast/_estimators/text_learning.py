"""Turns a batch of texts into the statistics of `TextNB`: counted, pruned, weighted and tuned."""

from dataclasses import replace
from itertools import compress
from typing import TypeAlias

import numpy as np

from .._statistics.batch import Batch
from .._statistics.corpus import Corpus, Weighting
from .._statistics.token_counts import TokenCounts, Tuning
from .._tuning.text import tune
from .._util.numbers import check_finite
from .model import Model
from .text_settings import TextSettings

TextModel: TypeAlias = Model[TokenCounts, TextSettings]


def learn(batch: Batch[list[str]], settings: TextSettings, earlier: TextModel | None) -> TokenCounts:
    """Return the statistics of the batch and of any earlier texts. Only a whole corpus is tuned."""
    if not batch.is_whole:
        settings.check_counts_add_up(settings if earlier is None else earlier.settings)
    batch = _without_absent_rows(batch)
    corpus, weighting = weighted_corpus(batch, settings)
    counts = corpus.sums(batch)
    if batch.is_whole and not counts.features:
        raise ValueError("The texts give an empty vocabulary. They are blank, or stop_words or min_df leave no token.")
    check_finite(counts.weights.sum(), 0 if batch.weights is None else counts.sums.sum())

    is_tuned = batch.is_whole and (settings.alpha is None or settings.calibrate)
    tuning = tune(corpus, counts, batch, settings.model, settings.alpha) if is_tuned else _inherited(settings, earlier)
    if not settings.calibrate:
        tuning = Tuning(tuning.alpha)
    counted = TokenCounts(counts, corpus.features, weighting, tuning, is_tuned)
    return counted if earlier is None else replace(earlier.statistics + counted, tuning=tuning)


def _without_absent_rows(batch: Batch[list[str]]) -> Batch[list[str]]:
    """Drop the texts of weight 0, whose tokens must not join the vocabulary. If that is all, keep one empty text."""
    if batch.weights is None or batch.weights.all():
        return batch
    is_present = batch.weights > 0
    if not is_present.any():
        return replace(batch, X=[""], labels=np.zeros(1, np.int32), weights=np.zeros(1))
    texts = list(compress(batch.X, is_present))
    return replace(batch, X=texts, labels=batch.labels[is_present], weights=batch.weights[is_present])


def weighted_corpus(batch: Batch[list[str]], settings: TextSettings) -> tuple[Corpus, Weighting]:
    """Return the texts as a matrix of values, after `min_df`, and the weighting that gave those values."""
    corpus, texts = Corpus.of(batch.X, settings.tokenization), len(batch.X)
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


def _inherited(settings: TextSettings, earlier: TextModel | None) -> Tuning:
    """Return the tuning for texts that are not tuned themselves: the earlier one, with any alpha that is given."""
    tuning = Tuning(1.0)
    if earlier is not None and earlier.settings.model == settings.model:
        tuning = earlier.statistics.tuning
    elif earlier is not None and earlier.statistics.is_tuned:
        raise ValueError(f"The smoothing and calibration are for model={earlier.settings.model!r}. Use fit.")
    return tuning if settings.alpha is None else tuning._replace(alpha=settings.alpha)
