"""The block of a text's tokens and n-grams: term = temperature * the feature's value * weight."""

from dataclasses import dataclass

from .._input.tokens import Tokenization
from .._statistics.corpus import Features, Weighting
from .._util.types import Array, Floats
from .block import Block
from .linear import Linear


@dataclass(frozen=True, eq=False)
class Tokens(Block):
    """A vocabulary in front of a table of weights. It reads a text, where the other blocks read numbers."""

    kernel = "tokens"

    tokenization: Tokenization
    known: Features
    weighting: Weighting
    weights: Floats  # (features, classes)
    temperature: float
    joint_bias: Floats  # the joint scores are uncalibrated: they begin with this, and take no temperature
    empty_bias: Floats  # replaces the plan's bias for a text with no known feature

    @property
    def features(self) -> int:
        return len(self.weights)

    def log_odds(self, features: Array, values: Floats, label: int, against: int) -> Floats:
        return self.temperature * Linear(self.weights).log_odds(features, values, label, against)

    def rules_out(self, features: Array, values: Floats) -> Array:
        return Linear(self.weights).rules_out(features, values)

    def distances(self, class_shares: Floats) -> Floats:
        return Linear(self.weights).distances(class_shares)
