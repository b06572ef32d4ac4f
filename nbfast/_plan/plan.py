"""A fitted model as plain data. It pickles, and `_serving` runs it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._input.classes import plain
from .._util.types import Array, Floats, Label
from .block import Block
from .schema import Schema


class Plan(NamedTuple):
    """score[class] = bias[class] + the terms of each block."""

    classes: Array
    bias: Floats
    blocks: tuple[Block, ...]  # each reads the features that follow those of the one before
    schema: Schema
    fallback: Floats  # the scores of a row that is impossible in every class

    @property
    def labels(self) -> list[Label]:
        """The classes as plain Python values."""
        return plain(self.classes)

    def placed_blocks(self) -> Iterator[tuple[int, Block]]:
        """Yield each block with the position of its first feature."""
        first = 0
        for block in self.blocks:
            yield first, block
            first += block.features


def checked_prior(log_prior: Floats) -> Floats:
    """Return a log prior, after checking that it leaves some class possible."""
    if log_prior.max() == -np.inf:
        raise ValueError("The prior must leave some class possible.")
    return log_prior
