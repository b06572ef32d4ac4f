"""Arithmetic that the models share."""

import math
from typing import Any

import numpy as np

from .._types import Array, Floats


def log(values: Any) -> Floats:
    """With log 0 = -inf as a value, not a fault."""
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(values)
    return logs


def n_log_n(counts: Floats) -> Floats:
    """With 0 log 0 = 0."""
    return counts * np.log(counts + 1e-300)


def shares(weights: Floats) -> Floats:
    """The weights over their sum, or equal shares while there are none."""
    return weights / total if (total := weights.sum()) else np.full(len(weights), 1 / len(weights))


def starts_of(lengths: Array) -> Array:
    """Where each of consecutive runs begins."""
    starts: Array = lengths.cumsum() - lengths
    return starts


def gap(ours: Any, theirs: Any) -> Any:
    """ours - theirs, where equal infinities cancel."""
    with np.errstate(invalid="ignore"):
        return np.where(ours == theirs, 0.0, np.subtract(ours, theirs))[()]


def check_finite(*totals: Any) -> None:
    for total in totals:
        if not (math.isfinite(total) if isinstance(total, float) else np.isfinite(total).all()):
            raise ValueError("The values or weights are too large: their statistics overflow float64. Scale them down.")
