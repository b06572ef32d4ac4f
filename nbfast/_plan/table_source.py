"""Feeds a plan with a table, whose columns are found by name and encoded one by one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _core
from .._input.column import Column
from .._input.encoders import Encoder
from .._input.frames import as_record
from .._input.matrix import StackedColumns
from .._input.reader import as_table
from .._input.rules import ENCODED
from .._input.table import Table, is_unnamed
from .._util.types import Array, Key, Mode, Row, TableLike
from .matrix_source import score_matrix
from .plan import Entries, Plan, Source
from .text_terms import TextEncoder


class TableFeature(NamedTuple):
    """A column that a plan reads. It gives one feature, or as many as its encoder's reader does."""

    position: int  # among all the columns of the training table
    encoder: Encoder
    had_gaps: bool  # in training, so that a dict may leave its key out


@dataclass(frozen=True)
class TableSource(Source):
    """Some of a table's columns are the features. Any value may be missing."""

    kind = "table"
    rule = ENCODED

    keys: tuple[Key, ...]  # of all the columns of the training table
    features: tuple[TableFeature, ...]  # in the order that the blocks read them
    estimator_name: str  # for error messages

    @property
    def names(self) -> list[Key]:
        """The key of each column that is read."""
        return [self.keys[feature.position] for feature in self.features]

    def row_reader(self) -> _core.RowReader:
        """Return the compiled reader of single dicts and lists."""
        has_names = not is_unnamed(self.keys)
        return _core.RowReader(
            self.names,
            [feature.position for feature in self.features],
            len(self.keys),
            [feature.encoder for feature in self.features],
            [feature.had_gaps and has_names for feature in self.features],
            as_record,
        )

    def _columns(self, table: Table) -> Iterator[tuple[Encoder, Column]]:
        """Yield each feature's encoder with its column."""
        positions = [feature.position for feature in self.features]
        optional = {feature.position for feature in self.features if feature.had_gaps}
        columns = table.select(self.keys, positions, self.estimator_name, optional)
        return zip((feature.encoder for feature in self.features), columns, strict=True)

    def score(self, scorer: _core.Scorer, X: TableLike | Row, mode: Mode | _core.Ending, *, one_row: bool) -> Array:
        table = as_table(X, one_row=one_row)
        columns = [part for encoder, column in self._columns(table) for part in np.atleast_2d(encoder.column(column))]
        # The kernels need a column even where the plan reads none.
        matrix = StackedColumns(columns or [np.full(len(table), np.nan)])
        result = scorer.new_result(mode, len(table), False)
        score_matrix(scorer, matrix, mode, result, lambda row: matrix.refuse(row, self.rule, self.estimator_name))
        if mode == "joint":
            for first, block in scorer.plan.placed_blocks():
                for feature, column in enumerate(columns[first : first + block.features]):
                    result += np.reshape(block.shared_terms(feature, column), (-1, 1))
        return result

    def entries(self, plan: Plan, x: Row) -> Entries:
        values, names, displayed = [], [], []
        for name, (encoder, column) in zip(self.names, self._columns(as_table(x, one_row=True)), strict=True):
            encoded = encoder.column(column).ravel().astype(np.float64).tolist()
            values += encoded
            names += [name] * len(encoded)
            displayed += ["(absent)" if np.isnan(encoded[0]) else encoder.displayed(column, encoded[0])] * len(encoded)
        return Entries(np.arange(len(values)), np.array(values), names, displayed, plan.bias)

    def strongest_words(self, x: Row, label: int, against: int) -> dict[Key, dict[str, float]]:
        if not any(isinstance(feature.encoder, TextEncoder) for feature in self.features):
            return {}
        return {
            name: encoder.strongest_words(column, label, against)
            for name, (encoder, column) in zip(self.names, self._columns(as_table(x, one_row=True)), strict=True)
            if isinstance(encoder, TextEncoder)
        }
