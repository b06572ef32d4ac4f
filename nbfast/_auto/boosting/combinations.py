"""Finds the whole numbers and the pairs of categories whose rates are worth a test.

They gain 10% in the log loss on Amazon's codes, and 6% on Adult.

Rates that add nothing do harm: the tables learn from them what a row's neighbours say about its own residual. On forest
cover, four of them raise the log loss by a quarter. That leak runs against the rate, so only agreement counts here.
"""

from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from ... import _core
from ..._plan.combinations import Combination
from ..._util.threads import map_tasks, threads_for
from ..._util.types import Array, Codes, Floats
from ..features import Feature
from ..observations import Observations, distinct_rows
from .inputs import Folded
from .training import Training

MOST_PAIRED = 8  # columns, the largest first
RANGES = 24
MOST_KEYS = 1 << 21  # of one combination
CLEAR_GAIN, CLEAR_SHARE = 10, 0.003  # in nats, and of the residuals

Candidate = tuple[int, int]  # the features of a combination


def candidates_among(features: list[Feature], seen: Observations) -> list[Candidate]:
    """Return the whole numbers that might be codes, and the pairs among the largest columns of categories."""
    numbers = [(j, -1) for j in seen.useful if features[j].whole_numbers is not None]
    large = sorted((j for j in seen.useful if features[j].has_many_categories), key=lambda j: -features[j].size)
    return numbers + list(combinations(large[:MOST_PAIRED], 2))


def combined(candidate: Candidate, features: list[Feature]) -> tuple[Combination, Codes]:
    """Return a combination of the merged rows' features, and each row's code in it."""
    first, second = candidate
    if second < 0:
        keys = features[first].number_keys()
    else:
        keys = features[first].codes.astype(np.int64) << 32 | features[second].codes
    codes, firsts = distinct_rows(keys)
    return Combination(first, second, keys[firsts]), codes


def clear_combinations(
    candidates: list[Candidate], features: list[Feature], folded: Folded, pilot: Training
) -> list[Candidate]:
    """Return the candidates whose rates clearly agree with the residuals that a pilot has left, the best first."""
    leftovers = {label: _Leftover.of(pilot, label) for label in folded.rated_classes}

    def gain_by(codes: Codes, size: int) -> float:
        """Return what the rates of so many codes would gain."""
        return sum(left.gain_by(folded.rate_levels(codes, size, label)[1]) for label, left in leftovers.items())

    def gain_of(candidate: Candidate) -> float:
        """Return what one candidate would gain. A number's values must beat its ranges, which its bins will learn."""
        combination, codes = combined(candidate, features)
        gain = gain_by(codes, len(combination.keys)) if len(combination.keys) <= MOST_KEYS else 0
        if combination.second < 0 and gain > CLEAR_GAIN:
            bins = features[combination.first]
            gain -= max(0, gain_by(bins.codes.astype(np.int32) * RANGES // (bins.size + 1), RANGES))
            gain /= 2  # beside bins, a mistake costs more
        return gain

    gains = np.array(map_tasks(gain_of, candidates, threads_for(20 * len(pilot.labels) * len(candidates))))
    residuals = sum(np.abs(left.slopes[:, 0]).sum() for left in leftovers.values()) / 2
    best = np.argsort(-gains, kind="stable")[: _core.COMBINATION_LIMIT]
    return [candidates[number] for number in best[gains[best] > CLEAR_GAIN + CLEAR_SHARE * residuals]]


class _Leftover(NamedTuple):
    """What a pilot has left of one class."""

    slopes: Floats  # each row's residual and curvature
    scores: Floats  # each row's log-odds, with a mean of 0 and a length of 1 by the curvatures

    @classmethod
    def of(cls, pilot: Training, label: int) -> Self:
        """Read it from the pilot's state."""
        slopes = pilot.slopes(label)
        chances = pilot.chances(label).clip(1e-6, 1 - 1e-6)
        scores = np.log(chances / (1 - chances))
        scores -= (scores * slopes[:, 1]).sum() / (slopes[:, 1].sum() + 1e-9)
        return cls(slopes, scores / np.sqrt((scores**2 * slopes[:, 1]).sum() + 1e-9))

    def gain_by(self, levels: Array) -> float:
        """Return the log-likelihood that a slope on the rows' levels would add to the scores, with the slope's sign."""
        residuals, curvatures = self.slopes.T
        news = levels - np.einsum("r,r", levels, curvatures) / (curvatures.sum() + 1e-9)
        news -= self.scores * np.einsum("r,r,r", news, self.scores, curvatures)
        agreement = np.einsum("r,r", news, residuals)
        return float(agreement * abs(agreement) / (2 * np.einsum("r,r,r", news, news, curvatures) + 1e-9))
