"""The block of a text's tokens and n-grams: term = temperature * the feature's value * weight."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._input.tokens import Tokenization
from .._statistics.corpus import Weighting
from .._util.types import Floats
from .block import Block
from .linear import Linear


@dataclass(frozen=True, eq=False)
class Tokens(Block):
    """A vocabulary in front of sparse weights. It reads a text, where the other blocks read numbers."""

    kernel = "tokens"

    tokenization: Tokenization
    weighting: Weighting
    formula: _core.Formula  # has the vocabulary and the cells. Those of a live model change under it
    table: Floats | None  # all of the formula's weights, (features, classes), if they are few enough to keep

    @property
    def features(self) -> int:
        return len(self.formula.store.vocabulary)  # at most: a live model has a column for each node

    def distances(self, class_shares: Floats) -> Floats:
        return Linear(self.formula.weights(np.arange(self.formula.store.features))).distances(class_shares)
