"""Takes counts back, for unlearning, and lets them fade, for `decay`."""

import numpy as np

from .. import _core
from .._util.types import Floats

FADED = 1e-9  # of a row: `decay` drops what has no more weight
LEAST_WEIGHT = 1e-200  # of a class. Much further down, float64 would round its counts apart


def not_learnt(subject: str = "A row") -> ValueError:
    """Return the error for unlearning what the statistics do not include."""
    return ValueError(f"{subject} was not learnt with this label and weight: unlearning would make a count negative.")


def subtracted(ours: Floats, theirs: Floats) -> Floats:
    """Return ours - theirs, with what rounding leaves as zero. Raise if anything would be negative."""
    if (left := _core.subtracted(ours, theirs)) is None:
        raise not_learnt()
    return left


def fading(weights: Floats, factor: float) -> Floats:
    """Return what `decay` multiplies each class's statistics by: the factor, or 0 for a class that has faded away."""
    return np.where((weights * factor < LEAST_WEIGHT) & (factor < 1), 0, factor)
