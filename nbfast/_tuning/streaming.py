"""Fits the corrected text model, which learns its texts one by one."""

from dataclasses import replace

import numpy as np

from .. import _core
from .._input.tokens import Tokenization
from .._statistics.batch import Batch
from .._statistics.cells import Cells
from .._statistics.corpus import Corpus, Weighting
from .._statistics.corrections import Corrections
from .._statistics.token_counts import TokenCounts, Tuning
from .._util.threads import slices
from .._util.types import Array, Floats

TEXTS_PER_STEP = 100  # between steps, other threads and Ctrl-C get their turn


def streamed(
    corpus: Corpus, lengths: Array, batch: Batch[list[str]], tokenization: Tokenization, terms: Floats | None = None
) -> TokenCounts:
    """Return the model of a batch, given its corpus and the texts' `lengths` before any pruning.

    Any `terms`, (texts, classes), are filled with each text's own from just before it was learnt.
    """
    weights, known = batch.row_weights(), corpus.features
    unit = float(np.clip(np.median(weights) or 1, 1e-50, 1e50))
    first, nothing = Corrections.first(batch.classes, unit), Cells.empty(batch.classes, len(known))
    counted = TokenCounts(nothing, known, Weighting("binary", by_length=True), Tuning(1.0), corrections=first)
    learner, corrector = _core.TextLearner(known, nothing, tokenization.analyzer, True), _core.Corrector(first)
    learner.follow(counted.formula(learner, "corrected"), corrector)
    by_node = corpus if known.columns is None else replace(corpus, columns=known.nodes.astype(np.int32)[corpus.columns])
    rows = shuffled(np.flatnonzero(weights))
    try:
        for step in slices(len(rows), TEXTS_PER_STEP):
            learner.learn_rows(by_node, batch.X, lengths, batch.labels, weights, rows[step], terms)
    finally:
        learner.close()
    counts = Cells(learner.weights, *learner.export()[1:])
    return replace(counted, counts=counts, corrections=Corrections(**corrector.state()))


def shuffled(rows: Array) -> Array:
    """Return rows in the order to learn them. Labels in runs would mislead the corrections."""
    # Sorting by a hash of the position gives the same order under every version of NumPy.
    keys = np.arange(1, len(rows) + 1, dtype=np.uint64)
    for _ in range(2):
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
    return rows[keys.argsort()]
