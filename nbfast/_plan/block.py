"""What every block of terms offers.

A class's score is a bias plus one *term* for each feature of a row. A *block* holds the terms of some features that are
all worked out by one formula. Its tables are (features, classes), as the kernels read them.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

from .._util.types import Array, Floats


class Block(ABC):
    """Plain data. A fixed model's is never changed, and a live model's shares the arrays of its families."""

    kernel: ClassVar[str | None] = None  # the compiled formula that scores it. Without one, `for_kernels` has a copy

    @property
    @abstractmethod
    def features(self) -> int:
        """The number of features that it reads."""

    @abstractmethod
    def distances(self, class_shares: Floats) -> Floats:
        """Return how much each feature tells the classes apart, as importance.py measures it."""

    def parents(self) -> dict[int, int]:
        """Return the second feature that a term depends on, for the features that have one."""
        return {}

    def shared_terms(self, feature: int, values: Array) -> Floats | float:
        """Return what the terms of a feature's encoded values leave out because it is the same in every class.

        Only the joint probability needs it. It must be 0 for a missing value, and for a feature that has no term.
        """
        return 0.0

    def for_kernels(self) -> "Block":
        """Return a block with the same terms that one of the compiled formulas scores."""
        return self

    def term_by_term(self) -> "Block":
        """Return what `for_kernels` does, but with each term whole, as an explanation needs it."""
        return self.for_kernels()

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> list[Self]:
        """Return as few blocks as possible that read the features of these in turn. Fewer blocks score faster."""
        return list(blocks)
