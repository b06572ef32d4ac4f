"""The block of a text's tokens and n-grams: term = temperature * the feature's value * weight."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .. import _core
from .._input.tokens import Tokenization
from .._util.types import Array, Codes, Floats
from . import importance
from .block import Block


class Weighting(NamedTuple):
    """How a text's counts become values. The compiled `TextScorer` does the same at prediction."""

    frequency: str  # "binary", "count", or "sublinear" for 1 + log(count)
    idf: Floats | None = None  # a factor for each feature
    norm: int = 0  # 1 or 2 scales each text to that norm
    by_length: bool = False  # divide by the square root of a text's number of distinct features, known or not
    has_pieces: bool = False  # a short text's words bring their pieces, as _core/text/pieces.pxd says

    def apply(self, counts: Array, columns: Codes, bounds: Array) -> Array:
        """Return the values for the entries of a CSR matrix of counts, before any division by length."""
        values = np.ones(len(counts), np.uint8) if self.frequency == "binary" else counts
        values = 1 + np.log(values) if self.frequency == "sublinear" else values
        values = values if self.idf is None else values * self.idf[columns]
        if not self.norm:
            return values
        rows = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        norms = np.bincount(rows, values.astype(float) ** self.norm) ** (1 / self.norm)
        normed: Array = values / np.where(norms > 0, norms, 1)[rows]
        return normed


@dataclass(frozen=True, eq=False)
class Tokens(Block):
    """A vocabulary in front of sparse weights. It reads a text, where the other blocks read numbers."""

    kernel = "tokens"

    tokenization: Tokenization
    weighting: Weighting
    formula: _core.Formula  # has the vocabulary and the cells. Those of a live model change under it
    table: Floats | None = None  # a row of weights for every feature if it `is_dense`, and then for each folded word
    is_dense: bool = False
    folded: Codes = field(default_factory=lambda: np.zeros(0, np.int32))  # the words whose rows include their pieces

    @property
    def features(self) -> int:
        return len(self.formula.store.vocabulary)  # at most: a live model has a column for each node

    def distances(self, class_shares: Floats) -> Floats:
        """Take the weights for the log-probabilities of words."""
        return word_distances(self.formula, class_shares, np.exp)


def word_distances(formula: _core.Formula, class_shares: Floats, probability: Callable[[Floats], Floats]) -> Floats:
    """Return each feature's part of a distance, given how a weight becomes a probability. Only the cells are read."""
    columns, labels, lifts = formula.cell_lifts()
    cells = columns, labels, probability(formula.bases[labels] + lifts)
    return importance.of_sparse_outcomes(class_shares, probability(formula.bases), cells, formula.store.features)
