"""What every block of terms offers.

A class's score is a bias plus one *term* for each feature of a row. A *block* holds the terms of some features that are
all worked out by one formula. Its tables are (features, classes), as the kernels read them.

Rows reach a block's methods as *entries*: an array of features, counted from the block's first, and their values.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from .._util.types import Array, Floats


class Block(ABC):
    """Plain data that is never changed once made, and the arithmetic that explains it."""

    kernel: ClassVar[str]  # which of the compiled formulas scores it. A block without one overrides `for_kernels`

    @property
    @abstractmethod
    def features(self) -> int:
        """The number of features that it reads."""

    @abstractmethod
    def log_odds(self, features: Array, values: Floats, label: int, against: int) -> Floats:
        """Return each entry's term in the class `label`, less its term in the class `against`."""

    @abstractmethod
    def rules_out(self, features: Array, values: Floats) -> Array:
        """Return, for each class, whether some entry is impossible in it."""

    @abstractmethod
    def distances(self, class_shares: Floats) -> Floats:
        """Return how much each feature tells the classes apart, as importance.py measures it."""

    def reads(self, features: Array, values: Floats) -> Array:
        """Return which entries have a term. The others are missing or unknown, and reach no other method."""
        return ~np.isnan(values)

    def corrections(self, features: Array, values: Floats, label: int, against: int) -> tuple[float, Floats | float]:
        """Return the log-odds of any terms of the whole row: the part that no entry has, and each entry's share."""
        return 0.0, 0.0

    def parents(self, features: Array) -> dict[int, int]:
        """Return the second feature that a term depends on, for the given features that have one among them."""
        return {}

    def shared_terms(self, feature: int, values: Array) -> Floats | float:
        """Return what the terms of a feature's encoded values leave out because it is the same in every class.

        Only the joint probability needs it. It must be 0 for a missing value, and for a feature that has no term.
        """
        return 0.0

    def for_kernels(self) -> "Block":
        """Return a block with the same terms that one of the compiled formulas scores."""
        return self

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> list[Self]:
        """Return as few blocks as possible that read the features of these in turn. Fewer blocks score faster."""
        return list(blocks)
