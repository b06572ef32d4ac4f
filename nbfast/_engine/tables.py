"""Builds the tables that the kernels read and write."""

import math
from collections.abc import Callable

import numpy as np

from .._types import Floats
from .threads import map_tasks, slices, threads_for

BLOCK_CELLS = 1 << 16


def aligned_zeros(shape: tuple[int, ...]) -> Floats:
    """Zeros that begin on a cache line, so that fewer vectors straddle two."""
    size = math.prod(shape)
    memory = np.zeros(size + 7)
    start = -memory.__array_interface__["data"][0] // 8 % 8
    return memory[start : start + size].reshape(shape)


def feature_major(shape: tuple[int, ...], block: Callable[[slice], Floats], blank_rows: int = 0) -> Floats:
    """A (features, classes) table for the kernels, from `block(some features)` of shape (classes, some).

    Blocks stay in cache and run on threads. They may take log 0.
    """
    classes, features = shape
    table = aligned_zeros((features + blank_rows, classes))

    def fill(columns: slice) -> None:
        with np.errstate(all="ignore"):
            table[columns] = block(columns).T

    map_tasks(fill, feature_blocks(classes, features), threads_for(3 * table.size))
    return table


def feature_blocks(classes: int, features: int) -> list[slice]:
    return slices(features, max(1, BLOCK_CELLS // classes))
