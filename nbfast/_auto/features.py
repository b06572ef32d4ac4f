"""One feature of `AutoNB`'s training rows as small codes, and the cutting of numbers into such codes."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._util.types import Array, Floats

MOST_BINS = 255
UNIQUE_SHARE = 0.9


class Feature(NamedTuple):
    """One feature of the training rows."""

    codes: Array
    size: int  # the number of codes, which is also the code of a missing value
    edges: Floats | None = None  # None for categories
    is_ordered: bool = False
    is_unique: bool = False  # nearly every row has a value of its own
    text_terms: Floats | None = None  # of a text in one class, from before the text was learnt


def sorted_values(numbers: Array) -> Array:
    """Return the numbers that are not missing, in order."""
    return np.sort(numbers[~np.isnan(numbers)] if numbers.dtype.kind == "f" else numbers)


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


def _even_cuts(runs: Array) -> Array:
    """Return the values after which to cut, given the rows of each. A frequent value gets a bin to itself."""
    frequent = np.flatnonzero(runs * MOST_BINS > 3 * runs.sum())
    runs[frequent] = 0
    bins = MOST_BINS - 2 * len(frequent)
    running = runs.cumsum()
    even = np.searchsorted(running, np.arange(1, bins) * (running[-1] / bins))
    return np.unique(np.concatenate([even, frequent - 1, frequent]).clip(0, len(runs) - 2))
