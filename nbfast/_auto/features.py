"""One feature of `AutoNB`'s training rows as small codes, and the cutting of numbers into such codes."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._plan.combinations import GAP_KEY
from .._util.types import Array, Floats

MOST_BINS = 255
UNIQUE_SHARE = 0.9
LATEST_SHARE = 0.1  # of the rows, in the last bin of a column of instants. On tables split by time it gains 2%
MANY_VALUES = 32  # tests on more categories than this overfit. Rates in their place gain 1%, and 14% on Amazon's


class Feature(NamedTuple):
    """One feature of the training rows."""

    codes: Array
    size: int  # the number of codes, which is also the code of a missing value
    edges: Floats | None = None  # None for categories
    is_ordered: bool = False
    is_unique: bool = False  # nearly every row has a value of its own
    text_terms: Floats | None = None  # of a text in one class, from before the text was learnt
    whole_numbers: Array | None = None  # the values, if they might be codes: whole, many, and repeated
    latest: float | None = None  # of a column of instants

    @property
    def has_many_categories(self) -> bool:
        """Whether it has so many categories that tests read their rates."""
        return self.edges is None and self.size > MANY_VALUES

    def of_rows(self, rows: Array | slice) -> "Feature":
        """Return the feature of some rows."""
        terms = None if self.text_terms is None else self.text_terms[rows]
        numbers = None if self.whole_numbers is None else self.whole_numbers[rows]
        return self._replace(codes=self.codes[rows], text_terms=terms, whole_numbers=numbers)

    def number_keys(self) -> Array:
        """Return its whole numbers as the keys of a combination."""
        assert self.whole_numbers is not None
        if self.whole_numbers.dtype.kind != "f":
            return self.whole_numbers.astype(np.int64, copy=False)
        return np.nan_to_num(self.whole_numbers.astype(np.float64), nan=float(GAP_KEY)).astype(np.int64)


def sorted_values(numbers: Array) -> Array:
    """Return the numbers that are not missing, in order."""
    return np.sort(numbers[~np.isnan(numbers)] if numbers.dtype.kind == "f" else numbers)


def might_be_codes(ordered: Array) -> bool:
    """Return whether sorted numbers are whole and many, and repeat, so that they might be learnt one by one."""
    if not MANY_VALUES <= np.count_nonzero(is_last := ordered[1:] != ordered[:-1]) < UNIQUE_SHARE * len(ordered):
        return False
    distinct = np.append(ordered[:-1][is_last], ordered[-1]).astype(np.float64)
    return bool(np.abs(distinct).max() < 2**53 and (distinct == np.floor(distinct)).all())


def binned(numbers: Array, ordered: Array | None = None) -> Feature:
    """Cut numbers midway between distinct values: between all of them, or else into bins of about equal frequency."""
    ordered = (sorted_values(numbers) if ordered is None else ordered).astype(np.float64, copy=False)
    steps = np.flatnonzero(ordered[1:] != ordered[:-1])
    is_unique = len(steps) + 1 >= UNIQUE_SHARE * len(numbers)
    if len(steps) >= MOST_BINS:
        steps = steps[_even_cuts(np.diff(steps, prepend=-1, append=len(ordered) - 1))]
    low = ordered[steps]
    high = ordered[steps + 1]
    middles = low / 2 + high / 2
    edges = np.where((low <= middles) & (middles < high), middles, low)
    codes = np.empty(len(numbers), np.uint8)
    _core.bin_into(np.ascontiguousarray(numbers, np.float64), edges, codes)
    return Feature(codes, len(edges) + 1, edges, is_ordered=True, is_unique=is_unique)


def binned_instants(instants: Floats) -> Feature:
    """Cut instants into bins. The last stands for all that is to come, so it has a good share of the rows."""
    ordered = sorted_values(instants)
    if not len(ordered):
        return binned(instants, ordered)
    feature = binned(instants, np.minimum(ordered, ordered[int(len(ordered) * (1 - LATEST_SHARE))]))
    is_unique = np.count_nonzero(np.diff(ordered)) + 1 >= UNIQUE_SHARE * len(instants)
    return feature._replace(is_unique=bool(is_unique), latest=float(ordered[-1]))


def _even_cuts(runs: Array) -> Array:
    """Return the values after which to cut, given the rows of each. A frequent value gets a bin to itself.

    That leaves the other bins to the rest of a column that is nearly always 0, where it gains 13% in the log loss.
    """
    frequent = np.flatnonzero(runs * MOST_BINS > 3 * runs.sum())
    runs[frequent] = 0
    bins = MOST_BINS - 2 * len(frequent)
    running = runs.cumsum()
    even = np.searchsorted(running, np.arange(1, bins) * (running[-1] / bins))
    return np.unique(np.concatenate([even, frequent - 1, frequent]).clip(0, len(runs) - 2))
