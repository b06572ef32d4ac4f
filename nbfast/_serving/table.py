"""Feeds a plan with a table, whose columns are found by name and encoded one by one."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from .. import _core
from .._input.column import Column
from .._input.encoders import Encoder
from .._input.matrix import ConvertedRows, Matrix, StackedColumns
from .._input.reader import as_table
from .._input.rules import FINITE
from .._input.table import ArrayTable, Table, is_unnamed
from .._plan.plan import Plan
from .._plan.schema import TableSchema
from .._util.types import Array, Mode, Row, TableLike
from .explanation import Explanation
from .explanations import Explanations
from .matrix import score_matrix
from .source import Source
from .table_explainer import TableExplainer


class TableSource(Source):
    """Reads a table's columns, each with its encoder."""

    def __init__(self, schema: TableSchema) -> None:
        self.schema = schema

    def row_reader(self) -> _core.RowReader:
        """Return the compiled reader of single dicts and lists."""
        has_names = not is_unnamed(self.schema.keys)
        return _core.RowReader(
            self.schema.names,
            [feature.position for feature in self.schema.features],
            len(self.schema.keys),
            [feature.encoder for feature in self.schema.features],
            [feature.had_gaps and has_names for feature in self.schema.features],
        )

    def _columns(self, table: Table) -> Iterator[tuple[Encoder, Column]]:
        """Yield each feature's encoder with its column."""
        positions = [feature.position for feature in self.schema.features]
        optional = {feature.position for feature in self.schema.features if feature.had_gaps}
        columns = table.select(self.schema.keys, positions, self.schema.estimator_name, optional)
        return zip((feature.encoder for feature in self.schema.features), columns, strict=True)

    def score(self, scorer: _core.Scorer, X: TableLike | Row, mode: Mode | _core.Ending, *, one_row: bool) -> Array:
        table = as_table(X, one_row=one_row)
        columns = self._columns(table)
        if mode == "joint" or not (isinstance(table, ArrayTable) and table.is_plain_matrix and self._reads_any_number):
            return self._score(scorer, len(table), columns, mode)
        positions = np.array([feature.position for feature in self.schema.features])

        def block(rows: slice) -> Array:
            """Pick the columns out of some rows. Column by column, each value would take a cache line."""
            numbers = table.array[rows].take(positions, axis=1)
            if np.isinf(numbers).any():
                for encoder, column in self._columns(table):
                    encoder.column(column)  # raises the error for it
            return numbers

        return self._score_matrix(scorer, ConvertedRows((len(table), len(positions)), block, is_float32=False), mode)

    @property
    def _reads_any_number(self) -> bool:
        """Whether there are features, and each takes every finite number as it is."""
        encoders = [feature.encoder for feature in self.schema.features]
        return bool(encoders) and all(encoder.plain_numbers == FINITE for encoder in encoders)

    def _score_matrix(self, scorer: _core.Scorer, matrix: Matrix, mode: Mode | _core.Ending) -> Array:
        """Score encoded rows."""
        result = scorer.new_result(mode, len(matrix), False)
        score_matrix(
            scorer, matrix, mode, result, lambda row: matrix.refuse(row, self.schema.rule, self.schema.estimator_name)
        )
        return result

    def _score(
        self, scorer: _core.Scorer, rows: int, given: Iterable[tuple[Encoder, Column]], mode: Mode | _core.Ending
    ) -> Array:
        """Encode the columns, and score them."""
        columns = [part for encoder, column in given for part in np.atleast_2d(encoder.column(column))]
        # The kernels need a column even where the plan reads none.
        result = self._score_matrix(scorer, StackedColumns(columns or [np.full(rows, np.nan)]), mode)
        if mode == "joint":
            for first, block in scorer.plan.placed_blocks():
                for feature, column in enumerate(columns[first : first + block.features]):
                    result += np.reshape(block.shared_terms(feature, column), (-1, 1))
        return result

    def explainer(self, plan: Plan) -> "TableExplainer":
        """Compile a plan's explanations. `Scorer.explainer` keeps the result."""
        return TableExplainer(
            plan, self.schema.keys, [(feature.position, feature.encoder) for feature in self.schema.features]
        )

    def explain(self, scorer: _core.Scorer, x: Row, pairing: _core.Contests) -> Explanation:
        explainer: TableExplainer = scorer.explainer
        cells = x if type(x) is dict else {}
        if cells or not explainer.shown_as_given:
            records = _core.end_one(scorer, x, explainer.compiled.ending(pairing))
            if records is not None:
                return explainer.described(records, 0, {name: cells.get(name) for name in explainer.shown_as_given})
        return self._explain_table(scorer, as_table(x, one_row=True), pairing)[0]

    def explain_many(self, scorer: _core.Scorer, X: TableLike, pairing: _core.Contests) -> Explanations:
        explainer: TableExplainer = scorer.explainer
        if explainer.shown_as_given:
            return self._explain_table(scorer, as_table(X), pairing)
        records = self.end(scorer, X, explainer.compiled.ending(pairing))
        return _explanations(scorer, records, partial(explainer.described, records))

    def _explain_table(self, scorer: _core.Scorer, table: Table, pairing: _core.Contests) -> Explanations:
        """Explain a table that has been read."""
        explainer: TableExplainer = scorer.explainer
        given = list(self._columns(table))
        records = self._score(scorer, len(table), given, explainer.compiled.ending(pairing))
        named = zip(self.schema.names, given, strict=True)
        cells = {name: column.cells() for name, (encoder, column) in named if encoder.is_shown_as_given}

        def explain(row: int) -> Explanation:
            """Describe one row."""
            return explainer.described(records, row, {name: own[row] for name, own in cells.items()})

        return _explanations(scorer, records, explain)


def _explanations(scorer: _core.Scorer, records: Array, explain: Callable[[int], Explanation]) -> Explanations:
    """Return a batch's explanations. A live model's are described now, as its codes and words may change."""
    if scorer.counts is not None:
        explain = list(map(explain, range(len(records)))).__getitem__
    return Explanations(scorer.plan.classes, records, scorer.explainer.names_of, explain)
