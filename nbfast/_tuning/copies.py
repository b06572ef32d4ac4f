"""Keeps copies of a row, and heavy rows, from counting as more evidence than they are."""

import numpy as np

from .._input.column import Column
from .._input.table import Table
from .._statistics.batch import Batch
from .._util.types import Array, Codes, Floats

FINE = 100  # distinct values in a finely measured column


def distinct_rows(columns: list[Column], batch: Batch[Table]) -> tuple[Array | slice, Floats]:
    """Return the rows that have weight, with each set of copies as one, and their weights.

    Copies, as oversampling makes, would vouch for a row that is held out. Equal rows count as copies only where that is
    no chance: a finely measured number tells most rows apart, and so does the rest of the table.
    """
    kept = np.arange(len(batch.X)) if batch.weights is None else np.flatnonzero(batch.weights)
    weights = np.ones(len(kept)) if batch.weights is None else batch.weights[kept]
    rows = slice(None) if len(kept) == len(batch.X) else kept
    hashes, fineness = batch.labels[rows].astype(np.uint64), 0
    finest: Array = np.zeros(1, np.uint64)
    for j, column in enumerate(sorted(columns, key=lambda column: column.type != "number")):
        if column.type != "number" and fineness < FINE:
            return rows, weights
        values = column.raw_numbers() if column.type == "number" else column.factors.codes
        part = _scrambled((values[rows].astype(np.float64) + 0.0).view(np.uint64) + np.uint64(j))
        hashes += part
        if column.type == "number" and (distinct := _count_distinct(part)) > fineness:
            finest, fineness = part, distinct
        if fineness >= FINE and _count_distinct(hashes) > 0.9 * len(kept):
            return rows, weights
    distinct = _count_distinct(hashes)
    if fineness < max(FINE, distinct / 4) or _count_distinct(hashes - finest) < distinct / 2:
        return rows, weights
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    order = firsts.argsort()
    return kept[firsts[order]], np.bincount(groups, weights)[order].astype(np.float64)


def _scrambled(bits: Array) -> Array:
    """Return a hash of each 64-bit value."""
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits


def _count_distinct(values: Array) -> int:
    """Return the number of distinct values."""
    return 1 + int(np.count_nonzero(np.diff(np.sort(values))))


def as_evidence(weights: Floats, labels: Codes, classes: int) -> Floats:
    """Scale weights so that a class weighs its effective number of rows. A heavy row is still one observation."""
    weights = np.maximum(weights / weights.max(), 1e-100)
    totals, squares = (np.bincount(labels, part, classes) for part in (weights, weights * weights))
    scaled: Floats = weights * totals[labels] / squares[labels]
    return scaled
