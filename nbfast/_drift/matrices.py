"""Compares all the columns of a dense or sparse matrix at once, on a sample of its rows."""

from typing import NamedTuple, Self

import numpy as np

from .._input.matrix import Matrix, Sparse
from .._input.names import check_columns
from .._input.reader import as_matrix
from .._plan.schema import MatrixSchema
from .._statistics.code_counts import CodeCounts
from .._statistics.moments import Moments
from .._statistics.sums import Sums
from .._util.numbers import starts_of
from .._util.types import Array, Floats, TableLike
from .changes import CHANGE, category_changes, no_change, noise_of, number_changes, sample, share_change
from .report import Drift


class Cells(NamedTuple):
    """Values with their columns. A sparse column's zeros are one cell with many copies."""

    columns: Array
    values: Floats
    copies: Floats

    @classmethod
    def sampled(cls, X: Matrix, runs: list[range]) -> Self:
        """Return the cells of some rows."""
        width = X.shape[1]
        if not isinstance(X, Sparse):
            blocks = [block for run in runs for _, block in X.pieces(run.start, run.stop, X.stored)]
            values = np.concatenate([np.asarray(block, np.float64) for block in blocks])
            return cls(np.tile(np.arange(width), len(values)), values.ravel(), np.ones(values.size))
        parts = [Sparse(X.data, X.indices, X.indptr[run.start : run.stop + 1], width) for run in runs]
        _, columns, values = map(
            np.concatenate, zip(*(cells for part in parts for cells in part.cells(0)), strict=True)
        )
        zeros = sum(map(len, runs)) - np.bincount(columns, minlength=width)
        copies = np.append(np.ones(len(values)), zeros).astype(np.float64)
        return cls(np.append(columns, np.arange(width)), np.append(values, np.zeros(width)), copies)


def overall(moments: Moments) -> tuple[Floats, Floats]:
    """Return each feature's mean and deviation in all classes together."""
    weights = moments.weights
    origin = moments.means[weights.argmax()]  # so that a constant's mean is exactly that
    means = origin + weights @ (moments.means - origin) / weights.sum()
    return means, np.sqrt((moments.squares.sum(axis=0) + weights @ (moments.means - means) ** 2) / weights.sum())


def matrix_drift(X: TableLike, schema: MatrixSchema, statistics: Moments | Sums | CodeCounts) -> Drift:
    """Compare a matrix with a model's statistics. A NaN, which `predict` would refuse, counts as missing."""
    matrix = as_matrix(X)
    width = schema.width
    check_columns(matrix, schema.names, width, schema.estimator_name, warns=True)
    runs = sample(len(matrix))
    rows = sum(map(len, runs))
    cells = Cells.sampled(matrix, runs)
    is_gap = np.isnan(cells.values)
    gaps = np.bincount(cells.columns[is_gap], minlength=width)
    if gaps.any():
        cells = Cells(*(field[~is_gap] for field in cells))
    learnt = statistics.weights.sum()
    records = np.empty((width, 3), CHANGE)
    records[:, 0] = share_change("missing", 0, gaps / rows, noise_of(learnt, rows))
    records[:, 1] = no_change((width,))
    if isinstance(statistics, Moments):
        records[:, 2] = number_changes(*overall(statistics), learnt, *cells)
    elif isinstance(statistics, CodeCounts):
        records[:, 1:] = _code_changes(statistics, cells)
    else:
        records[:, 2] = _sum_changes(statistics, cells, schema, rows - gaps)
    return Drift(range(width) if schema.names is None else schema.names.tolist(), records, len(matrix))


def _sum_changes(statistics: Sums, cells: Cells, schema: MatrixSchema, rows: Array) -> Array:
    """Return the change in how often each flag is on, or in each column's share of all counts."""
    threshold = schema.rule.threshold
    values = cells.values if threshold is None else cells.values > threshold
    now = np.bincount(cells.columns, values * cells.copies, schema.width)
    before = statistics.sums.sum(axis=0)
    noise = noise_of(statistics.weights.sum(), rows)
    if schema.rule.linear:
        return share_change("share of all counts", before / before.sum(), now / now.sum(), noise)
    return share_change("on", before / statistics.weights.sum(), now / rows, noise)


def _code_changes(statistics: CodeCounts, cells: Cells) -> Array:
    """Return each column's changes in the unseen share and in the shares of its codes."""
    sizes = statistics.sizes
    starts = starts_of(sizes)
    before = statistics.counts.sum(axis=0)
    is_code = (cells.values >= 0) & (cells.values < sizes[cells.columns])
    slots = starts[cells.columns] + np.where(is_code, cells.values, 0).astype(np.intp)
    is_seen = is_code & (before[slots] > 0)
    now = np.bincount(slots, cells.copies * is_seen, len(before))
    unseen = np.bincount(cells.columns, cells.copies * ~is_seen, len(sizes))
    by_column = zip(np.split(before, starts[1:]), np.split(now, starts[1:]), unseen, map(range, sizes), strict=True)
    return np.array([category_changes(*own) for own in by_column])
