"""What the tests read of the training rows: each feature as bytes, or else its rates."""

from typing import NamedTuple

import numpy as np

from ... import _core
from ..._util.cached import cached_property
from ..._util.numbers import shares
from ..._util.types import Array, Codes, Floats
from ..features import Feature
from ..observations import Observations

MOST_RATES = 8  # of one source, for the commonest classes
PRIOR_ROWS = 2  # that smooth a rate
LEVELS_PER_DOUBLING = 4  # of a count. Counts gain 4% on Amazon's codes


class Input(NamedTuple):
    """One way to read a source's codes. _plan/corrected.py says what these are."""

    source: int
    by_code: Array  # the bytes that new rows get
    by_row: Array  # those of the training rows, among which every byte up to the largest occurs
    is_ordered: bool
    has_gap: bool = False  # byte 0 of an ordered input is a missing value


class Folded:
    """The merged rows in the order of their folds, which lie between the `bounds`. It makes inputs of their codes."""

    def __init__(self, seen: Observations, bounds: Array) -> None:
        self.seen = seen
        self.bounds = bounds

    def inputs_of(self, source: int, feature: Feature) -> list[Input]:
        """Return the inputs that tests can read of a feature."""
        if feature.is_ordered:
            return _varying([_of_bins(source, feature)])
        inputs = []
        if feature.has_many_categories:
            inputs += self.rates_of(source, feature.codes.astype(np.int32), feature.size + 1)
        if not feature.has_many_categories or self.seen.classes > MOST_RATES:  # with 40 classes, this gains 11%
            inputs += _varying([_of_categories(source, feature)])
        return inputs

    def rates_of(self, source: int, codes: Codes, size: int) -> list[Input]:
        """Return how often each of so many codes occurs, and its rate of some classes.

        A training row is counted without itself, and gets the rates of the other folds, as if it were new.
        """
        counts = np.bincount(codes, self.seen.counts, size)
        levels = [(_count_levels(counts), _count_levels(counts - 1).take(codes))]
        levels += [self.rate_levels(codes, size, label) for label in self.rated_classes]
        return _varying([_of_levels(source, by_code, by_row) for by_code, by_row in levels])

    def rate_levels(self, codes: Codes, size: int, label: int) -> tuple[Array, Array]:
        """Return the log-odds of one class as bytes, by code and by row."""
        return _core.rate_levels(codes, size, *self.rated_classes[label], self.bounds, PRIOR_ROWS)

    @cached_property
    def rated_classes(self) -> dict[int, tuple[Array, Floats]]:
        """For each class that has a rate: whether each row is of it, and the row's weight over its side's prior."""
        prior = shares(self.seen.class_weights())
        commonest = np.argsort(-prior, kind="stable")[:MOST_RATES].tolist()
        sides = {}
        for label in commonest[1:] if self.seen.classes == 2 else commonest:  # of two, one says it all
            is_inside = self.seen.labels == label
            weights = self.seen.weights / np.where(is_inside, prior[label], 1 - prior[label])
            sides[label] = is_inside.view(np.uint8), weights
        return sides


def _of_categories(source: int, feature: Feature) -> Input:
    """Return a feature's categories as bytes, the commonest first. Those past 255 share one."""
    rows = np.bincount(feature.codes, minlength=feature.size + 1)
    commonest = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]
    by_code = np.zeros(len(rows), np.uint8)
    by_code[commonest] = np.minimum(np.arange(len(commonest)), 255)
    return Input(source, by_code, by_code.take(feature.codes), is_ordered=False)


def _of_bins(source: int, feature: Feature) -> Input:
    """Return a number's bins as bytes. A missing one's is 0."""
    by_code = np.arange(feature.size + 1, dtype=np.uint8)
    if feature.codes.max() < feature.size:
        by_code[-1] = 0
        return Input(source, by_code, feature.codes, is_ordered=True)
    by_code = np.roll(by_code, -1)
    return Input(source, by_code, by_code.take(feature.codes), is_ordered=True, has_gap=True)


def _count_levels(counts: Array) -> Array:
    """Return the logarithms of some counts as bytes."""
    return np.asarray(np.rint(LEVELS_PER_DOUBLING * np.log2(1 + counts.clip(0))), np.uint8)


def _of_levels(source: int, by_code: Array, by_row: Array) -> Input:
    """Return an ordered input, without the levels that no training row has."""
    places = np.maximum((np.bincount(by_row, minlength=256) > 0).cumsum() - 1, 0).astype(np.uint8)
    return Input(source, places.take(by_code), places.take(by_row), is_ordered=True)


def _varying(inputs: list[Input]) -> list[Input]:
    """Return the inputs that have more than one byte."""
    return [one for one in inputs if one.by_row.max()]
