"""Allocates and fills the large tables that the kernels read and write."""

import math
from collections.abc import Callable

import numpy as np

from .threads import map_tasks, slices, threads_for
from .types import Floats

BLOCK_CELLS = 1 << 16


def aligned_empty(shape: tuple[int, ...]) -> Floats:
    """Return an empty array that begins on a cache line, so that fewer vectors straddle two."""
    size = math.prod(shape)
    memory = np.empty(size + 7)
    start = -memory.__array_interface__["data"][0] // 8 % 8
    return memory[start : start + size].reshape(shape)


def feature_major(shape: tuple[int, ...], block: Callable[[slice], Floats], blank_rows: int = 0) -> Floats:
    """Build a (features, classes) table for the kernels, with any blank rows after it.

    `block(some features)` returns their part as (classes, features). Blocks are small enough to stay in cache, run on
    threads, and may take log 0.
    """
    classes, features = shape
    table = aligned_empty((features + blank_rows, classes))
    table[features:] = 0

    def fill(columns: slice) -> None:
        """Write one block into the table."""
        with np.errstate(all="ignore"):
            table[columns] = block(columns).T

    map_tasks(fill, feature_blocks(classes, features), threads_for(3 * table.size))
    return table


def feature_blocks(classes: int, features: int) -> list[slice]:
    """Cut the features into blocks that stay in cache."""
    return slices(features, max(1, BLOCK_CELLS // classes))
