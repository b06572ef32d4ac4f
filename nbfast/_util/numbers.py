"""Arithmetic that the models share."""

import math
import sys

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .types import Array, Floats

LARGEST = sys.float_info.max


def log(values: ArrayLike) -> Floats:
    """Return the logarithms, with log 0 = -inf as a value and not a fault."""
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(values)
    return logs


def n_log_n(counts: Floats) -> Floats:
    """Return n log n for each count, with 0 log 0 = 0."""
    return counts * np.log(counts + 1e-300)


def shares(weights: Floats) -> Floats:
    """Return each weight's share of their sum, or equal shares if all are zero."""
    return weights / total if (total := weights.sum()) else np.full(len(weights), 1 / len(weights))


def starts_of(lengths: Array) -> Array:
    """Return where each of some consecutive runs begins, given their lengths."""
    starts: Array = lengths.cumsum() - lengths
    return starts


def difference(ours: ArrayLike, theirs: ArrayLike) -> Floats:
    """Return ours - theirs, where equal infinities cancel."""
    with np.errstate(invalid="ignore"):
        return np.where(ours == theirs, 0.0, np.subtract(ours, theirs))[()]


def check_finite(*totals: ArrayLike) -> None:
    """Raise the error about overflow unless all the totals are finite."""
    for total in totals:
        if not (math.isfinite(total) if isinstance(total, float) else np.isfinite(total).all()):
            raise ValueError(_core.OVERFLOW)
