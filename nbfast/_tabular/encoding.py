"""Turns a training table into small codes for `AutoNB`, and leaves out its identifiers."""

from typing import Any, NamedTuple

import numpy as np

from .._columns.inference import infer_kind
from .._columns.spellings import has_twins, join_spellings
from .._engine.counting import Batch
from .._engine.threads import map_tasks, slices, threads_for
from .._input.categories import Categories
from .._input.cells import as_category
from .._input.column import Column
from .._input.table import Table
from .._sklearn import warn
from .._types import Array, Codes, Floats
from .binning import cut
from .kinds import Kind
from .network import Rows
from .schema import Feature, number_encoder

VALUES_AT_ONCE = 1 << 23
FINE = 100  # distinct values
FEWEST_IDENTIFIERS, IDENTIFIER_SHARE = 8, 0.99  # distinct values, and their share of the rows


class Encoding(NamedTuple):
    features: tuple[Feature, ...]  # the binned ones first
    edges: tuple[Floats, ...]
    rows: Rows


class _EncodedColumn(NamedTuple):
    feature: Feature
    size: int
    codes: Array
    edges: Floats | None = None


def encodings(batch: Batch[Table], declared: dict[int, Kind]) -> list[Encoding]:
    """With the rule's bins. Also with bins of equal frequency, where the rule finds few cuts in much of the table."""
    wanted = [j for j in range(len(batch.X.keys)) if declared.get(j) != "ignore"]
    columns = list(batch.X.select(batch.X.keys, wanted, batch.estimator_name, set(wanted)))
    kept, given_weights = _distinct_rows(columns, batch)
    labels = batch.labels[kept]
    weights = _as_evidence(given_weights, labels, batch.classes)
    binned: list[list[_EncodedColumn]] = []
    counted: list[_EncodedColumn] = []

    def bin_column(job: tuple[Feature, Array]) -> list[_EncodedColumn]:
        feature, values = job[0], job[1].astype(np.float64)
        is_missing = np.isnan(values)
        values[is_missing] = np.inf  # NumPy's fast sort takes no NaN
        order = values.argsort()
        ordered = values[order[: len(order) - np.count_nonzero(is_missing)]]
        if feature.position not in declared and _is_counter(ordered):
            return []
        options = cut(order, ordered, labels, weights, batch.classes)
        return [_EncodedColumn(feature, len(edges) + 1, codes, edges) for edges, codes in options]

    columns.reverse()  # to drop each one's working memory as it is taken
    for some in slices(len(wanted), max(2, VALUES_AT_ONCE // len(batch.X))):
        numbers = []
        for j in wanted[some]:
            column = columns.pop()
            kind: Any = declared.get(j) or infer_kind(column)
            if kind == "categorical":
                counted += _categorize(j, column, kept, labels, given_weights, is_declared=j in declared)
                continue
            feature = Feature(j, kind, decimal_mark=column.decimal_mark())
            values = number_encoder(kind, None).column(column)[kept]
            if values.dtype.kind == "f" and (gaps := np.isnan(values)).any() and np.unique(values[~gaps]).size == 1:
                flag = Categories((as_category(float(values[gaps.argmin()])), None))
                counted.append(_EncodedColumn(feature._replace(categories=flag), 2, gaps.astype(np.uint8)))
            else:
                numbers.append((feature, values))
        binned += filter(None, map_tasks(bin_column, numbers, threads_for(len(labels) * 20)))
    if wanted and not binned and not counted:
        warn("Every column looks like an identifier, so AutoNB predicts the prior. Declare those to use in `columns`.")

    def encoding(encoded: list[_EncodedColumn]) -> Encoding:
        # With no column left there is one, always missing.
        sizes = np.array([column.size for column in encoded] or [1], np.int32)
        codes = [column.codes for column in encoded] or [np.ones(len(labels), np.uint8)]
        edges = tuple(column.edges for column in encoded if column.edges is not None)
        rows = Rows(codes, sizes, labels, weights, batch.classes, given_weights)
        return Encoding(tuple(column.feature for column in encoded), edges, rows)

    coarse = sum(len(options) > 1 and options[0].size <= 2 for options in binned)
    choices = [0, -1] if coarse and 4 * coarse >= len(binned) + len(counted) else [0]
    return [encoding([options[choice] for options in binned] + counted) for choice in choices]


def _distinct_rows(columns: list[Column], batch: Batch[Table]) -> tuple[Any, Floats]:
    """The rows with weight, and their weights. Copies, as oversampling makes, would vouch for a row that is held out.

    Equal rows count as copies only where that is no chance: a finely measured number tells most rows apart, and so
    does the rest of the table.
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
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits


def _count_distinct(values: Array) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(values))))


def _as_evidence(weights: Floats, labels: Codes, classes: int) -> Floats:
    """Scaled so that a class weighs as much as its effective number of rows: a heavy row is still one observation."""
    weights = np.maximum(weights / weights.max(), 1e-100)
    totals, squares = (np.bincount(labels, part, classes) for part in (weights, weights * weights))
    scaled: Floats = weights * totals[labels] / squares[labels]
    return scaled


def _is_counter(ordered: Floats) -> bool:
    """Whole numbers that hardly repeat, too close together for that to be chance. A sample of a counter has gaps."""
    if len(ordered) < FEWEST_IDENTIFIERS or np.abs(ordered[[0, -1]]).max() > 2**53:
        return False
    steps = np.diff(ordered)
    count = np.count_nonzero(steps) + 1
    if count < IDENTIFIER_SHARE * len(ordered) or (ordered != np.floor(ordered)).any():
        return False
    span = (ordered[-1] - ordered[0]) / np.gcd.reduce(steps.astype(np.int64)) + 1
    expected_repeats = len(ordered) ** 2 / (2 * span)
    return bool(span == count or expected_repeats >= 7 + 4 * (len(ordered) - count))


def _categorize(
    position: int, column: Column, kept: Any, labels: Codes, weights: Floats, *, is_declared: bool
) -> list[_EncodedColumn]:
    """Nothing for an identifier."""
    found, values = column.factors.codes[kept], column.categories
    met = (values[code] for code in np.flatnonzero(np.bincount(found + 1)[1:]).tolist())
    categories = Categories.of(value for value in met if value is not None)
    size = max(1, len(categories))
    codes = np.array([categories.codes.get(value, size) for value in [*values, None]], np.min_scalar_type(size))[found]
    if not is_declared and size >= max(FEWEST_IDENTIFIERS, IDENTIFIER_SHARE * np.count_nonzero(codes < size)):
        return []
    if has_twins(categories):
        cells = labels * np.int64(size + 1) + codes
        counts = np.bincount(cells, weights, (int(labels.max()) + 1) * (size + 1)).reshape(-1, size + 1)
        categories, new_codes = join_spellings(categories, counts[:, :size].astype(np.float64))
        size = len(categories)
        codes = np.append(new_codes, size).astype(codes.dtype)[codes]
    if len(categories) == 1 and (codes == 1).any():  # True or absent: the code of a gap becomes a category's
        categories, size = Categories((*categories.values, None)), 2
    return [_EncodedColumn(Feature(position, "categorical", categories), size, codes)]
