"""Turns a training table into small codes for `AutoNB`, and leaves out its identifiers."""

from typing import NamedTuple

import numpy as np

from .._columns.inference import infer_kind
from .._columns.kinds import IGNORE, KINDS
from .._columns.numeric import NumericKind
from .._columns.spellings import has_twins, join_spellings
from .._input.categories import Categories
from .._input.cells import as_category
from .._input.column import Column
from .._input.encoders import CategoryEncoder, Encoder
from .._input.number_text import DecimalMark
from .._input.table import Table
from .._statistics.batch import Batch
from .._statistics.network import Rows
from .._util.errors import warn
from .._util.threads import map_tasks, slices, threads_for
from .._util.types import Array, Codes, Floats
from .binning import cut
from .copies import as_evidence, distinct_rows

VALUES_AT_ONCE = 1 << 23
FEWEST_IDENTIFIERS, IDENTIFIER_SHARE = 8, 0.99  # distinct values, and their share of the rows


class CodedColumn(NamedTuple):
    """A column in use. It is cut into bins unless it has categories."""

    position: int
    kind: str
    categories: Categories | None = None
    decimal_mark: DecimalMark | None = None

    @property
    def encoder(self) -> Encoder:
        """The encoder that reads the column at prediction."""
        kind = KINDS[self.kind]
        numbers = kind.encoder(self.decimal_mark) if issubclass(kind, NumericKind) else None
        if self.categories is not None:
            return CategoryEncoder(self.categories, numbers)
        assert numbers is not None
        return numbers

    @property
    def counts_gaps(self) -> bool:
        """Whether the gap is one of its categories."""
        return self.categories is not None and None in self.categories.codes


class Encoding(NamedTuple):
    """One way to turn the whole table into codes."""

    columns: tuple[CodedColumn, ...]  # the binned ones first
    edges: tuple[Floats, ...]
    rows: Rows


class _Option(NamedTuple):
    """One way to turn a column into codes."""

    column: CodedColumn
    size: int  # the number of codes, which is also the code of a missing value
    codes: Array
    edges: Floats | None = None


class _Training(NamedTuple):
    """The rows that are learnt from, each copy once."""

    kept: Array | slice
    labels: Codes
    weights: Floats  # as given
    evidence: Floats  # the weights as they count in the tables
    classes: int


def encodings(batch: Batch[Table], declared: dict[int, str]) -> list[Encoding]:
    """Return the table with the rule's bins. Add it with bins of equal frequency if the rule finds few cuts."""
    wanted = [j for j in range(len(batch.X.keys)) if declared.get(j) != IGNORE]
    columns = list(batch.X.select(batch.X.keys, wanted, batch.estimator_name, set(wanted)))
    kept, weights = distinct_rows(columns, batch)
    labels = batch.labels[kept]
    training = _Training(kept, labels, weights, as_evidence(weights, labels, batch.classes), batch.classes)
    binned: list[list[_Option]] = []  # each column's options
    counted: list[_Option] = []

    columns.reverse()  # to drop each one's working memory as it is taken
    for some in slices(len(wanted), max(2, VALUES_AT_ONCE // len(batch.X))):
        to_bin = []
        for j in wanted[some]:
            column = columns.pop()
            coded = CodedColumn(j, declared.get(j) or infer_kind(column))
            if not issubclass(KINDS[coded.kind], NumericKind):
                counted += _as_categories(coded, column, training, is_declared=j in declared)
                continue
            coded = coded._replace(decimal_mark=column.decimal_mark())
            values = coded.encoder.column(column)[kept]
            if flag := _as_flag(coded, values):
                counted.append(flag)
            else:
                to_bin.append((coded, values, j in declared))
        threads = threads_for(len(labels) * 20)
        binned += filter(None, map_tasks(lambda job: _as_bins(*job, training), to_bin, threads))
    if wanted and not binned and not counted:
        warn("Every column looks like an identifier, so AutoNB predicts the prior. Declare those to use in `columns`.")

    coarse = sum(len(options) > 1 and options[0].size <= 2 for options in binned)
    choices = [0, -1] if coarse and 4 * coarse >= len(binned) + len(counted) else [0]
    return [_encoding([options[choice] for options in binned] + counted, training) for choice in choices]


def _encoding(options: list[_Option], training: _Training) -> Encoding:
    """Put the columns' codes together. If no column is left, one that is always missing stands in."""
    sizes = np.array([option.size for option in options] or [1], np.int32)
    codes = [option.codes for option in options] or [np.ones(len(training.labels), np.uint8)]
    rows = Rows(codes, sizes, training.labels, training.evidence, training.classes, training.weights)
    edges = tuple(option.edges for option in options if option.edges is not None)
    return Encoding(tuple(option.column for option in options), edges, rows)


def _as_bins(coded: CodedColumn, numbers: Array, is_declared: bool, training: _Training) -> list[_Option]:
    """Return the ways to bin a column of numbers, or none for an undeclared row counter."""
    values = numbers.astype(np.float64)
    is_missing = np.isnan(values)
    values[is_missing] = np.inf  # NumPy's fast sort takes no NaN
    order = values.argsort()
    ordered = values[order[: len(order) - np.count_nonzero(is_missing)]]
    if not is_declared and _is_counter(ordered):
        return []
    ways = cut(order, ordered, training.labels, training.evidence, training.classes)
    return [_Option(coded, len(edges) + 1, codes, edges) for edges, codes in ways]


def _as_flag(coded: CodedColumn, values: Array) -> _Option | None:
    """Return a column of numbers as two categories if it has one value and gaps, and otherwise None."""
    if values.dtype.kind != "f" or not (is_gap := np.isnan(values)).any():
        return None
    present = values[~is_gap]
    if not present.size or (present != present[0]).any():
        return None
    categories = Categories((as_category(float(present[0])),)).with_gap()
    return _Option(coded._replace(categories=categories), 2, is_gap.astype(np.uint8))


def _as_categories(coded: CodedColumn, column: Column, training: _Training, *, is_declared: bool) -> list[_Option]:
    """Return the one way to code a column of categories, or none for an undeclared identifier."""
    found, values = column.factors.codes[training.kept], column.categories
    occurring = (values[code] for code in np.flatnonzero(np.bincount(found + 1)[1:]).tolist())
    categories = Categories.of(value for value in occurring if value is not None)
    size = max(1, len(categories))
    codes = np.array([categories.codes.get(value, size) for value in [*values, None]], np.min_scalar_type(size))[found]
    if not is_declared and size >= max(FEWEST_IDENTIFIERS, IDENTIFIER_SHARE * np.count_nonzero(codes < size)):
        return []
    if has_twins(categories):
        cells = training.labels * np.int64(size + 1) + codes
        counts = np.bincount(cells, training.weights, training.classes * (size + 1)).reshape(-1, size + 1)
        categories, new_codes = join_spellings(categories, counts[:, :size].astype(np.float64))
        size = len(categories)
        codes = np.append(new_codes, size).astype(codes.dtype)[codes]
    if len(categories) == 1 and (codes == 1).any():  # such as True or absent. The missing code becomes the gap's
        categories, size = categories.with_gap(), 2
    return [_Option(coded._replace(categories=categories), size, codes)]


def _is_counter(ordered: Floats) -> bool:
    """Return whether sorted numbers are whole, hardly repeat, and lie too close together for that to be chance."""
    if len(ordered) < FEWEST_IDENTIFIERS or np.abs(ordered[[0, -1]]).max() > 2**53:
        return False
    steps = np.diff(ordered)
    count = np.count_nonzero(steps) + 1
    if count < IDENTIFIER_SHARE * len(ordered) or (ordered != np.floor(ordered)).any():
        return False
    span = (ordered[-1] - ordered[0]) / np.gcd.reduce(steps.astype(np.int64)) + 1
    expected_repeats = len(ordered) ** 2 / (2 * span)
    return bool(span == count or expected_repeats >= 7 + 4 * (len(ordered) - count))
