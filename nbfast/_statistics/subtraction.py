"""Takes counts back, for unlearning."""

import numpy as np

from .._util.types import Floats

RESIDUE = 1e-9  # of what is taken: a remainder that is no larger is the rounding of earlier sums


def not_learnt(subject: str = "A row") -> ValueError:
    """Return the error for unlearning what the statistics do not include."""
    return ValueError(f"{subject} was not learnt with this label and weight: unlearning would make a count negative.")


def subtracted(ours: Floats, theirs: Floats) -> Floats:
    """Return ours - theirs, with what rounding leaves as zero. Raise if anything would be negative."""
    left = ours - theirs
    left[(np.abs(left) <= RESIDUE * theirs) & (left != np.round(left))] = 0  # whole numbers add up exactly
    if (left < 0).any():
        raise not_learnt()
    return left
