"""The block of categories: term = table[the slot of the feature's code]."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _core
from .._util.numbers import LARGEST, starts_of
from .._util.tables import aligned_empty
from .._util.types import Array, Floats
from . import importance
from .block import Block

MOST_SHORT_LIST_CELLS = 1 << 17  # 1 MB, to stay in the second cache


@dataclass(frozen=True, eq=False)
class Lookup(Block):
    """A table with a row, or *slot*, for each code of one feature after another's."""

    kernel = "lookup"

    table: Floats  # (slots + 1, classes). The last row is zeros, for codes that are left out
    sizes: Array  # (features,), the codes that have a slot
    accepted: Floats  # (features,). Further codes up to these are left out, and a matrix with a larger one is refused
    spaced_starts: Array | None = None  # in a live model, which leaves room between its features

    @property
    def starts(self) -> Array:
        """The slot of each feature's code 0."""
        return starts_of(self.sizes) if self.spaced_starts is None else self.spaced_starts

    @property
    def features(self) -> int:
        return len(self.sizes)

    def distances(self, class_shares: Floats) -> Floats:
        by_slot = importance.of_outcomes(class_shares, np.exp(self.table[:-1].T))
        return np.add.reduceat(by_slot, self.starts)

    def short_lists(self) -> Floats | None:
        """Return the table as (features, classes, a fixed number of codes), or None if it does not fit that.

        AVX-512 picks from such a list in one instruction.
        """
        shape = self.features, self.table.shape[1], _core.SHORT_LIST_LENGTH
        if self.sizes.max() >= shape[2] or math.prod(shape) > MOST_SHORT_LIST_CELLS:
            return None
        lists = aligned_empty(shape)
        codes = np.arange(shape[2])
        slots = np.where(codes < self.sizes[:, None], self.starts[:, None] + codes, -1)  # (features, codes)
        by_code = lists.transpose(0, 2, 1)
        by_code[:] = self.table[slots]
        # The last entry stands for all further codes, so it is NaN unless every code is accepted.
        by_code[np.append(codes[:-1], LARGEST) >= self.accepted[:, None]] = np.nan
        return lists

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> list[Self]:
        table = np.concatenate([*(block.table[:-1] for block in blocks), blocks[0].table[-1:]])
        sizes = np.concatenate([block.sizes for block in blocks])
        return [cls(table, sizes, np.concatenate([block.accepted for block in blocks]))]
