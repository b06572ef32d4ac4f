"""The blocks whose terms are linear in x: counts of words, flags, and Poisson counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._util.numbers import log
from .._util.types import Array, Floats
from . import importance
from .block import Block
from .lookup import Lookup


@dataclass(frozen=True, eq=False)
class Linear(Block):
    """term = x * weight + constant, where 0 * -inf is 0."""

    kernel = "linear"

    weights: Floats  # (features, classes)
    constants: Floats | None = None  # (features, classes). Like the rest of a term, a missing value has none
    has_impossible: bool = False  # some weight is -inf, which the kernels must know
    offset: Floats | None = None  # (classes,), added to every row. Only `Flags` sets it, to spare a table of constants

    @property
    def features(self) -> int:
        return len(self.weights)

    def distances(self, class_shares: Floats) -> Floats:
        """Take the weights for the log-probabilities of words."""
        return importance.of_outcomes(class_shares, np.exp(self.weights.T))


@dataclass(frozen=True, eq=False)
class Flags(Block):
    """Features that are 1 or 0. term = log P(present) if x is 1, and log P(absent) if it is 0."""

    odds: Floats  # (features, classes), log P(present) - log P(absent)
    all_absent: Floats  # (classes,), the sum of log P(absent). It is not finite if any probability is 0 or 1

    @classmethod
    def of_logs(cls, present: Floats) -> Self:
        """Return the block for log P(present), (features, classes)."""
        with np.errstate(invalid="ignore"):
            absent = log(-np.expm1(present))
            return cls(present - absent, np.where(present.min(axis=0) > -np.inf, absent.sum(axis=0), np.nan))

    @property
    def features(self) -> int:
        return len(self.odds)

    def terms(self, value: int) -> Floats:
        """Return each feature's term at a value of 0 or 1, (features, classes)."""
        terms: Floats = -np.logaddexp(0, (1 - 2 * value) * self.odds)
        return terms

    def distances(self, class_shares: Floats) -> Floats:
        absent, present = (np.exp(self.terms(value).T) for value in (0, 1))
        return importance.of_outcomes(class_shares, absent) + importance.of_outcomes(class_shares, present)

    def for_kernels(self) -> Block:
        """Add the odds of the present features to the score of an empty row. If some are infinite, look terms up."""
        if np.isfinite(self.all_absent).all():
            return Linear(self.odds, offset=self.all_absent)
        table = np.zeros((2 * self.features + 1, len(self.all_absent)))
        table[0:-1:2], table[1::2] = self.terms(0), self.terms(1)
        return Lookup(table, np.full(self.features, 2), np.full(self.features, 2.0))

    def term_by_term(self) -> Block:
        return Linear(self.odds, self.terms(0)) if np.isfinite(self.all_absent).all() else self.for_kernels()


@dataclass(frozen=True, eq=False)
class Poisson(Block):
    """Counts of events. term = x * log(rate) - rate - log(x!), less what is the same in every class."""

    kernel = "poisson"

    rates: Floats  # (features, classes)

    @property
    def features(self) -> int:
        return len(self.rates)

    def distances(self, class_shares: Floats) -> Floats:
        return importance.of_poissons(class_shares, self.rates.T)

    def shared_terms(self, feature: int, values: Array) -> Floats | float:
        rate = float(self.rates[feature].max())
        if rate == 0:
            return 0.0
        counts, positions = np.unique(values, return_inverse=True)
        terms = [0 if math.isnan(x) else x * math.log(rate) - rate - math.lgamma(x + 1) for x in counts.tolist()]
        return np.array(terms, np.float64)[positions]

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> list[Self]:
        return [cls(np.concatenate([block.rates for block in blocks]))]
