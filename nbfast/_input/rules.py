"""The values that each model accepts, and the words for one that it does not."""

from typing import NamedTuple

import numpy as np

from .._util.numbers import LARGEST
from .._util.types import Array, Floats


class Rule(NamedTuple):
    """The values that are allowed. The kernels check them as they read."""

    low: float = -LARGEST
    high: float = LARGEST
    whole: bool = False
    threshold: float | None = None  # if given, the kernels read `x > threshold` in place of x
    checked: bool = True  # if not, every value passes
    linear: bool = False  # values only multiply and add up, so the repeats in a sparse row may stay apart

    def broken_by(self, values: Floats) -> Array:
        """Return which of the values are not allowed."""
        broken: Array = ~((self.low <= values) & (values <= self.high))
        return broken | (values != np.floor(values)) if self.whole else broken

    def allows(self, value: float) -> bool:
        """Return whether one value is allowed."""
        return self.low <= value <= self.high and (not self.whole or value == int(value))

    def complaint(self, value: float, place: str, estimator_name: str) -> str:
        """Return the error message for a value that is not allowed, at a place such as "row 3, column 1"."""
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
