"""The share of unknown words in new texts, against what a model's own counts let it expect."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._input.texts import as_texts
from .._input.tokens import Tokenization
from .._text.compact import CompactWeights
from .._text.corpus import Corpus
from .._text.counts import TokenCounts
from .._util.types import Array, TableLike
from .changes import changes, expected_unseen, no_change, noise_of, sample, unseen_change
from .report import Drift

MOST_BLANK = 0.5  # of the training texts. A model does not know how many were
NO_RARE_WORDS = "This model has not kept the counts of its rare words, so it cannot say how many new ones are usual."


@dataclass(frozen=True)
class UsualWords:
    """A word here is the shortest n-gram that a model counts."""

    counted: TokenCounts
    tokenization: Tokenization  # of the words alone
    expected: float  # share of unknown words, or NaN

    @classmethod
    def of(cls, counted: TokenCounts, tokenization: Tokenization) -> Self:
        """Work out what to expect."""
        order = tokenization.ngram_range[0]
        known = counted.known
        if (idf := counted.weighting.idf) is not None:
            totals = (1 + counted.weights.sum()) / np.exp(idf - 1) - 1  # the texts that had each
        else:
            totals = counted.counts.feature_totals() / (1 if counted.corrections is None else counted.corrections.unit)
        has_counts = not isinstance(counted, CompactWeights) and (idf is not None or not counted.weighting.norm)
        is_word = (known.vocabulary.orders()[known.nodes] == order) & ~known.is_piece
        expected = expected_unseen(totals[is_word]) if has_counts else 0
        return cls(counted, replace(tokenization, ngram_range=(order, order)), expected or np.nan)

    def change(self, texts: list[str]) -> Array:
        """Return the change in the share of unknown words."""
        corpus = Corpus.of(texts, self.tokenization)
        known = self.counted.known
        is_unknown = known.columns_of(known.vocabulary.find(corpus.features.vocabulary)[corpus.features.nodes]) < 0
        weighting = self.counted.weighting
        repeats = corpus.values if weighting.frequency != "binary" and weighting.idf is None else None
        words = np.bincount(corpus.columns, repeats, len(is_unknown))
        noise = noise_of(self.counted.weights.sum(), np.count_nonzero(corpus.lengths))
        return unseen_change(self.expected, words[is_unknown].sum() / np.float64(words.sum()), noise)


def text_drift(X: TableLike, words: UsualWords) -> Drift:
    """Compare texts with a text model."""
    texts = as_texts(X)
    some = [text for run in sample(len(texts)) for text in texts[run.start : run.stop]]
    share = sum(not text.strip() for text in some) / np.float64(len(some))
    blank = changes("missing", np.nan, share, max(share - MOST_BLANK, 0), noise_of(np.inf, len(some)))
    records = np.array([[blank, words.change(some), no_change()]])
    return Drift(["text"], records, len(texts), NO_RARE_WORDS if np.isnan(words.expected) else "")
