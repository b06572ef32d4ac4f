"""Tells the columns of numbers that only name their rows."""

from collections.abc import Hashable

import numpy as np

from .._util.errors import warn
from .._util.types import Array, Codes

FEWEST_IDENTIFIERS = 8  # distinct values
IDENTIFIER_SHARE = 0.99  # of the rows, that they make up
FIRST_ROWS = 50  # that rule most columns out. In fewer, anyone can see what a column is
TELLING_SHARE = 0.25  # of a column's variance, that lies between the classes


def is_counter(ordered: Array) -> bool:
    """Return whether sorted numbers are whole, hardly repeat, and lie too close together for that to be chance."""
    glimpse = ordered[:: len(ordered) // 50 + 1]  # a repeat here means too many in all
    if len(ordered) < FEWEST_IDENTIFIERS or (glimpse[1:] == glimpse[:-1]).any():
        return False
    if ordered.dtype.kind == "f":
        if np.abs(ordered[[0, -1]]).max() > 2**53 or ordered[0] % 1 or (ordered != np.floor(ordered)).any():
            return False
        ordered = ordered.astype(np.int64)
    steps = np.diff(ordered.astype(np.uint64))  # exact, even where the subtraction wraps around
    count = np.count_nonzero(steps) + 1
    if count < IDENTIFIER_SHARE * len(ordered):
        return False
    span = int(steps.sum()) // int(np.gcd.reduce(steps)) + 1
    expected_repeats = len(ordered) ** 2 / (2 * span)
    return bool(span == count or expected_repeats >= 7 + 4 * (len(ordered) - count))


def warn_of_telling_identifier(name: Hashable, numbers: Array, labels: Codes) -> None:
    """Warn if a column looks like an identifier but tells the classes apart. Only its user knows which it is."""
    first = numbers[:FIRST_ROWS].tolist()
    if len(set(first)) < FIRST_ROWS or any(number % 1 for number in first):
        return
    deviations = numbers - numbers.mean(dtype=np.float64)
    rows = np.bincount(labels)
    between = (np.bincount(labels, deviations) ** 2 / np.maximum(rows, 1)).sum()
    by_chance = 2 * len(rows) / len(numbers)
    if not between > (TELLING_SHARE + by_chance) * (deviations * deviations).sum():
        return
    if (numbers[1:] > numbers[:-1]).all() or is_counter(np.sort(numbers)):
        warn(
            f"Column {name!r} looks like an identifier, but tells the classes apart. If it is a rank or a measurement, "
            "declare it as 'gaussian' in `columns`. If it only numbers rows that were sorted by label, as 'ignore'."
        )
