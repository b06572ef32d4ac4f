"""Builds the tables that the kernels read and write."""

import math
from collections.abc import Callable

import numpy as np

from .. import _core
from .._input.rules import LARGEST
from .._types import Array, Floats
from .numbers import starts_of
from .threads import map_tasks, slices, threads_for

BLOCK_CELLS = 1 << 16
MOST_PICKS = 1 << 17  # 1 MB, to stay in the second cache


def aligned_empty(shape: tuple[int, ...]) -> Floats:
    """An array that begins on a cache line, so that fewer vectors straddle two."""
    size = math.prod(shape)
    memory = np.empty(size + 7)
    start = -memory.__array_interface__["data"][0] // 8 % 8
    return memory[start : start + size].reshape(shape)


def feature_major(shape: tuple[int, ...], block: Callable[[slice], Floats], blank_rows: int = 0) -> Floats:
    """A (features, classes) table for the kernels, from `block(some features)` of shape (classes, some).

    Blocks stay in cache and run on threads. They may take log 0.
    """
    classes, features = shape
    table = aligned_empty((features + blank_rows, classes))
    table[features:] = 0

    def fill(columns: slice) -> None:
        with np.errstate(all="ignore"):
            table[columns] = block(columns).T

    map_tasks(fill, feature_blocks(classes, features), threads_for(3 * table.size))
    return table


def pick_lists(table: Floats, sizes: Array, accepted: Array) -> Floats | None:
    """A look-up table that ends in a blank row, laid out for pick.pxi. None if it is too large for that."""
    shape = len(sizes), table.shape[1], _core.PICK_LIST
    if sizes.max() >= _core.PICK_LIST or math.prod(shape) > MOST_PICKS:
        return None
    lists, codes = aligned_empty(shape), np.arange(_core.PICK_LIST)
    by_code = lists.transpose(0, 2, 1)
    by_code[:] = table[np.where(codes < sizes[:, None], starts_of(sizes)[:, None] + codes, -1)]
    # The last entry stands for all further codes, so it is NaN unless every code is accepted.
    by_code[np.append(codes[:-1], LARGEST) >= accepted[:, None]] = np.nan
    return lists


def feature_blocks(classes: int, features: int) -> list[slice]:
    return slices(features, max(1, BLOCK_CELLS // classes))
