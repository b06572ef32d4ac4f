"""Turns a training table into small codes for `AutoNB`, and leaves out its identifiers."""

from typing import Any, NamedTuple

import numpy as np

from .._engine.counting import Batch
from .._engine.threads import map_tasks, slices, threads_for
from .._types import Array, Floats
from .binning import cut
from .cells import Categories
from .column import Column
from .kinds import Kind, infer_kind, refuse_numbers_as_text
from .network import Rows
from .schema import Feature
from .table import Table

VALUES_AT_ONCE = 1 << 23
FEWEST_IDENTIFIERS = 8


class _Encoded(NamedTuple):
    feature: Feature
    size: int
    codes: Array
    edges: Floats | None = None


def encode_rows(batch: Batch[Table], declared: dict[int, Kind]) -> tuple[tuple[Feature, ...], tuple[Floats, ...], Rows]:
    """The features, binned ones first, and their edges. Weights of 0 drop their rows, and the rest get a mean of 1."""
    kept: Any = slice(None) if batch.weights is None else batch.weights > 0
    labels = batch.labels[kept]
    weights = np.ones(len(labels)) if batch.weights is None else batch.weights[kept] / batch.weights[kept].mean()
    wanted = [j for j in range(len(batch.X.keys)) if declared.get(j) != "ignore"]
    columns = batch.X.select(batch.X.keys, wanted, batch.estimator)
    binned, counted = [], []

    def bin_column(job: tuple[Feature, Array]) -> _Encoded | None:
        feature, values = job[0], job[1].astype(np.float64)
        is_missing = np.isnan(values)
        values[is_missing] = np.inf  # NumPy's fast sort takes no NaN
        order = values.argsort()
        ordered = values[order[: len(order) - np.count_nonzero(is_missing)]]
        if feature.position not in declared and _is_counter(ordered):
            return None
        edges, codes = cut(order, ordered, labels, weights, batch.classes)
        return _Encoded(feature, len(edges) + 1, codes, edges)

    for some in slices(len(wanted), max(2, VALUES_AT_ONCE // len(batch.X))):
        numbers = []
        for j, column in zip(wanted[some], columns, strict=False):
            kind = declared.get(j) or infer_kind(column)
            if kind == "categorical":
                counted.append(_categorize(j, column, kept, is_declared=j in declared))
            else:
                numbers.append((Feature(j, kind), column.numbers(is_count=kind == "poisson")[kept]))
        binned += map_tasks(bin_column, numbers, threads_for(len(labels) * 20))
    encoded = [column for column in binned + counted if column is not None]
    # With no column left there is one, always missing.
    sizes = np.array([column.size for column in encoded] or [1], np.int32)
    codes = [column.codes for column in encoded] or [np.ones(len(labels), np.uint8)]
    edges = tuple(column.edges for column in encoded if column.edges is not None)
    return tuple(column.feature for column in encoded), edges, Rows(codes, sizes, labels, weights, batch.classes)


def _is_counter(ordered: Floats) -> bool:
    """Whole numbers without a repeat, too close together for that to be chance. A sample of a counter has gaps."""
    count = len(ordered)
    if count < FEWEST_IDENTIFIERS or (ordered[1:] == ordered[:-1]).any() or (ordered != np.floor(ordered)).any():
        return False
    span = float(ordered[-1]) - float(ordered[0]) + 1
    expected_repeats = count * count / (2 * span)
    return span == count or expected_repeats >= 7


def _categorize(position: int, column: Column, kept: Any, *, is_declared: bool) -> _Encoded | None:
    if not is_declared:
        refuse_numbers_as_text(column)
    found, values = column.factors.codes[kept], column.as_categories
    met = (values[code] for code in np.flatnonzero(np.bincount(found + 1)[1:]).tolist())
    categories = Categories.of(value for value in met if value is not None)
    size = max(1, len(categories))
    known: dict[Any, int] = categories.codes
    codes = np.array([known.get(value, size) for value in [*values, None]], np.min_scalar_type(size))[found]
    if not is_declared and FEWEST_IDENTIFIERS <= size == np.count_nonzero(codes < size):
        return None
    return _Encoded(Feature(position, "categorical", categories), size, codes)
