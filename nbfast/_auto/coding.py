"""Turns a training table into small codes for `AutoNB`, and leaves out its identifiers. No cut here sees a label."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._columns.identifiers import FEWEST_IDENTIFIERS, IDENTIFIER_SHARE, is_counter, warn_of_telling_identifier
from .._columns.inference import infer_kind
from .._columns.kinds import IGNORE
from .._columns.spellings import has_twins, join_spellings
from .._input.categories import Categories
from .._input.cells import Category, as_category
from .._input.column import Column
from .._input.dates import PART_SIZES, DateEncoder
from .._input.notation import Notation
from .._input.table import Table
from .._statistics.batch import Batch
from .._util.errors import warn
from .._util.progress import Progress
from .._util.threads import map_tasks, slices, threads_for
from .._util.types import Array, Key
from .coded_columns import CodedColumn, CodedColumns
from .features import UNIQUE_SHARE, Feature, binned, binned_instants, might_be_codes, sorted_values
from .observations import observations
from .tally import Tally
from .text_columns import fit_text

VALUES_AT_ONCE = 1 << 23


class Coded(NamedTuple):
    """A column in use, with its features."""

    column: CodedColumn
    features: list[Feature]


def coded_table(batch: Batch[Table], declared: dict[int, str], progress: Progress) -> tuple[list[Coded], Batch[None]]:
    """Return the columns in use, the binned ones first, and the batch. Both lack the rows that have no weight."""
    wanted = [j for j in range(len(batch.X.keys)) if declared.get(j) != IGNORE]
    columns = list(batch.X.select(batch.X.keys, wanted, batch.estimator_name, set(wanted)))
    kept = slice(None) if batch.weights is None or batch.weights.all() else np.flatnonzero(batch.weights)
    weights = None if batch.weights is None else batch.weights[kept]
    rows = replace(batch.with_rows(None), labels=batch.labels[kept], weights=weights)
    coded: list[Coded | None] = []
    texts = []

    columns.reverse()  # to drop each one's working memory as it is taken
    for some in slices(len(wanted), max(2, VALUES_AT_ONCE // len(batch.X))):
        numeric = []
        for j in wanted[some]:
            progress.report(f"reading column {j + 1:,} of {len(batch.X.keys):,}")
            column = columns.pop()
            described = CodedColumn(j, declared.get(j) or infer_kind(column))
            if described.kind == "categorical":
                coded.append(_as_categories(described, column, kept, rows, is_declared=j in declared))
            elif described.kind == "text":
                texts.append((described, column))
            elif described.kind == "datetime":
                coded.append(_as_dates(described, column, kept, is_declared=j in declared))
            else:
                described = described._replace(notation=Notation.of_numbers(column))
                numbers = _exact_numbers(described, column)[kept]
                numeric.append((described, numbers, j in declared))
                if j not in declared:
                    warn_of_telling_identifier(column.name, numbers, rows.labels)
        coded += map_tasks(lambda job: _as_numbers(*job), numeric, threads_for(len(rows.labels) * len(numeric) * 10))
    if texts:  # last, since the other columns show which rows belong together
        groups = observations(features_of(list(filter(None, coded)), len(rows.labels)), rows).groups
        coded += [_as_text(described, column, kept, rows, groups) for described, column in texts]
    in_use = sorted(filter(None, coded), key=lambda one: (one.column.categories is not None, one.column.position))
    if wanted and not in_use:
        warn("Every column looks like an identifier, so AutoNB predicts the prior. Declare those to use in `columns`.")
    return [_with_tally(one, rows) for one in in_use], rows


def features_of(coded: list[Coded], rows: int) -> list[Feature]:
    """Return the features of all the columns. If there are none, one that is always missing stands in."""
    return [feature for one in coded for feature in one.features] or [Feature(np.ones(rows, np.uint8), 1)]


def columns_of(keys: tuple[Key, ...], coded: list[Coded], features: list[Feature]) -> CodedColumns:
    """Return what a model must keep to read new rows as these were read."""
    sizes = np.array([feature.size for feature in features], np.int32)
    edges = tuple(feature.edges for feature in features if feature.edges is not None)
    return CodedColumns(keys, tuple(one.column for one in coded), sizes, edges)


def _with_tally(coded: Coded, rows: Batch[None]) -> Coded:
    """Return a column that remembers how its rows fell."""
    tally = coded.column.tally or Tally.of(coded.features[0], rows.weights, is_flag=coded.column.is_flag)
    return coded._replace(column=coded.column._replace(tally=tally))


def _exact_numbers(described: CodedColumn, column: Column) -> Array:
    """Return a column's numbers, as integers if they are ones that float64 would round."""
    numbers = described.encoder.column(column)
    if numbers.dtype.kind != "f" or not np.abs(numbers[:100]).max() > 2**53:
        return numbers
    codes, values = column.factors
    are_integers = codes.min() >= 0 and all(type(value) is int and -(2**63) <= value < 2**63 for value in values)
    return np.array(values, np.int64)[codes] if are_integers else numbers


def _as_numbers(described: CodedColumn, numbers: Array, is_declared: bool) -> Coded | None:
    """Return a column of numbers in bins, or None for an undeclared row counter."""
    ordered = sorted_values(numbers)
    if not is_declared and not len(ordered):
        return _without_values(described, len(numbers))
    if not is_declared and is_counter(ordered):
        return None
    if len(ordered) and ordered[0] == ordered[-1] and len(ordered) < len(numbers):
        return _as_flag(described, as_category(float(ordered[0])), np.isnan(numbers))
    if len(ordered) and ordered[0] == ordered[-1]:
        described = described._replace(tally=Tally.of_constant(float(ordered[0]), len(ordered)))
    return Coded(
        described, [binned(numbers, ordered)._replace(whole_numbers=numbers if might_be_codes(ordered) else None)]
    )


def _without_values(described: CodedColumn, rows: int) -> Coded:
    """Return a column that had no value as categories, so that it refuses none later."""
    return Coded(CodedColumn(described.position, "categorical", Categories(())), [Feature(np.ones(rows, np.uint8), 1)])


def _as_flag(described: CodedColumn, value: Category | None, is_gap: Array) -> Coded:
    """Return a column with one value and gaps, such as True or absent. The gap is its second category."""
    return Coded(described._replace(categories=Categories((value,)).with_gap()), [Feature(is_gap.astype(np.uint8), 2)])


def _as_categories(
    described: CodedColumn, column: Column, kept: Array | slice, rows: Batch[None], *, is_declared: bool
) -> Coded | None:
    """Return a column of categories, or None for an undeclared identifier."""
    found = column.factors.codes[kept]
    values = column.categories
    rows_with = np.bincount(found + 1)[1:]
    occurring = [code for code in np.flatnonzero(rows_with).tolist() if values[code] is not None]
    distinct = len({values[code] for code in occurring})
    present = rows_with[occurring].sum()
    if not is_declared and distinct >= max(FEWEST_IDENTIFIERS, IDENTIFIER_SHARE * present):
        return None
    categories = Categories.of(values[code] for code in occurring)
    size = max(1, len(categories))
    codes = np.array([categories.codes.get(value, size) for value in [*values, None]], np.min_scalar_type(size + 1))
    codes = codes.take(found)
    if has_twins(categories):
        cells = rows.labels * np.int64(size + 1) + codes
        counts = np.bincount(cells, rows.weights, rows.classes * (size + 1)).reshape(-1, size + 1)
        categories, new_codes = join_spellings(categories, counts[:, :size].astype(np.float64))
        size = len(categories)
        codes = np.concatenate([new_codes, [size]]).astype(codes.dtype)[codes]
    if len(categories) == 1 and (codes == 1).any():
        return _as_flag(described, categories.values[0], codes == 1)
    feature = Feature(codes, size, is_unique=distinct >= UNIQUE_SHARE * len(codes))
    return Coded(described._replace(categories=categories), [feature])


def _as_dates(described: CodedColumn, column: Column, kept: Array | slice, *, is_declared: bool) -> Coded:
    """Return a column of dates as a bin for each weekday, hour and month, and as bins of the instant."""
    numbers, order = DateEncoder(with_instant=True).features_and_order(column)
    *parts, instants = numbers[:, kept]
    if not is_declared and np.isnan(instants).all():
        return _without_values(described, len(instants))
    instant = binned_instants(instants)
    features = [
        Feature(
            np.nan_to_num(part, nan=size).astype(np.uint8),
            size,
            np.arange(0.5, size - 1, dtype=float),
            False,
            instant.is_unique,
        )
        for part, size in zip(parts, PART_SIZES, strict=True)
    ]
    return Coded(described._replace(notation=Notation(date_order=order)), [*features, instant])


def _as_text(described: CodedColumn, column: Column, kept: Array | slice, rows: Batch[None], groups: Array) -> Coded:
    """Return a column of text with its model, and as the terms that each row had before that model learnt it."""
    counted, terms = fit_text(column, kept, rows, groups)
    return Coded(described._replace(text=counted), [binned(own)._replace(text_terms=own) for own in terms])
