"""Takes counts back, for unlearning."""

import numpy as np

from .._util.types import Floats

# A remainder of up to this share of what is taken counts as rounding. It is above the square root of float64's
# precision, so that any larger remainder is exact enough to be taken back in turn.
RESIDUE = 1e-7
FADED = 1e-9  # of a row: `decay` drops what has no more weight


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
