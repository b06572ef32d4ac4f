"""Fits the corrected text model, which learns its texts one by one."""

from dataclasses import replace

import numpy as np

from .._input.tokens import Tokenization
from .._plan.tokens import Weighting
from .._statistics.batch import Batch
from .._util.threads import slices
from .._util.types import Array, Floats
from .cells import Cells
from .corpus import Corpus
from .corrections import Corrections
from .counts import TokenCounts, Tuning

TEXTS_PER_STEP = 100  # between steps, other threads and Ctrl-C get their turn


class TextStream:
    """A new model, which learns some of a batch's rows."""

    def __init__(self, corpus: Corpus, batch: Batch[list[str]], tokenization: Tokenization) -> None:
        self.labels = batch.labels
        self.weights = batch.row_weights()
        known = corpus.features
        first = Corrections.first(batch.classes, _unit_of(self.weights))
        weighting = Weighting("binary", by_length=True, has_pieces=tokenization.allows_pieces)
        nothing = Cells.empty(batch.classes, len(known))
        self.counted = TokenCounts(nothing, known, weighting, Tuning(1.0), corrections=first)
        self.learner = self.counted.learner(tokenization)
        self.formula = self.counted.formula(self.learner, "corrected")
        by_node = corpus.columns if known.columns is None else known.nodes.astype(np.int32)[corpus.columns]
        self.corpus = replace(corpus, columns=by_node)

    def learn(self, rows: Array) -> None:
        """Learn some rows that have weight, in the given order."""
        for step in slices(len(rows), TEXTS_PER_STEP):
            self.learner.learn_rows(self.formula, self.corpus, self.labels, self.weights, rows[step])

    def result(self) -> TokenCounts:
        """Return the model's statistics, once it has learnt every row that has weight."""
        counts = Cells(self.learner.weights, *self.learner.export()[1:])
        assert self.learner.corrector is not None
        return replace(self.counted, counts=counts, corrections=Corrections(**self.learner.corrector.state()))


def _unit_of(weights: Floats) -> float:
    """Return the weight that is to count as one text. One row cannot set a scale."""
    present = weights[weights > 0]
    return float(np.clip(np.median(present), 1e-50, 1e50)) if len(present) > 1 else 1.0


def shuffled(rows: Array) -> Array:
    """Return rows in the order to learn them. Labels in runs would mislead the corrections."""
    # Sorting by a hash of the position gives the same order under every version of NumPy.
    keys = np.arange(1, len(rows) + 1, dtype=np.uint64)
    for _ in range(2):
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
    return rows[keys.argsort()]
