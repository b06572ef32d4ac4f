"""The values that each model accepts, and the words for one that it does not."""

import sys
from typing import NamedTuple

import numpy as np

from .._types import Array, Floats

LARGEST = sys.float_info.max


class Rule(NamedTuple):
    """The kernels check it as they read. With a threshold, they then read `x > threshold`."""

    low: float = -LARGEST
    high: float = LARGEST
    whole: bool = False
    threshold: float | None = None
    checked: bool = True
    linear: bool = False

    def broken_by(self, values: Floats) -> Array:
        broken: Array = ~((self.low <= values) & (values <= self.high))
        return broken | (values != np.floor(values)) if self.whole else broken

    def allows(self, value: float) -> bool:
        return self.low <= value <= self.high and (not self.whole or value == int(value))

    def complaint(self, value: float, place: str, estimator_name: str) -> str:
        if np.isnan(value):
            return f"Input X contains NaN at {place}. {estimator_name} takes no missing values: fill or drop them."
        if np.isinf(value):
            return f"Input X contains infinity at {place}."
        if self == BINARY:
            return f"With binarize=None, X must hold only 0 and 1, but holds {value!r} at {place}."
        if value < 0:
            hint = "Give an unknown category a code past the known ones" if self.whole else "Clip scaled features at 0"
            return f"Negative values in data passed to {estimator_name} (input X): {value!r} at {place}. {hint}."
        return f"Category codes must be whole numbers, but X holds the fraction {value!r} at {place}."


FINITE = Rule()
COUNTS = Rule(low=0, linear=True)
CODES = Rule(low=0, whole=True)
ENCODED = Rule(checked=False, linear=True)  # what nbfast has made of a table or of texts
BINARY = Rule(low=0, high=1, whole=True)
