"""Feeds a plan with a matrix of numbers, on threads."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from .. import _core
from .._input.libraries import is_sparse
from .._input.matrix import Matrix
from .._input.names import check_columns
from .._input.reader import as_matrix
from .._plan.lookup import Lookup
from .._plan.plan import Plan
from .._plan.schema import MatrixSchema
from .._util.threads import TASKS_PER_THREAD, even_ranges, map_tasks, run_tasks, threads_for
from .._util.types import Array, Codes, Key, Label, Mode, Row, TableLike
from .explanation import Explanation
from .explanations import Entries, Explanations, of_entries
from .source import Source

TERMS_PER_STEP = 1 << 26  # some 10 ms of scoring, or 0.3 s where every row needs refining
ENTRIES_PER_STEP = 1 << 17  # of a sparse matrix that is explained


class MatrixSource(Source):
    """Reads a dense or sparse matrix, and checks its columns."""

    def __init__(self, schema: MatrixSchema) -> None:
        self.schema = schema

    def score(self, scorer: _core.Scorer, X: TableLike | Row, mode: Mode | _core.Ending, *, one_row: bool) -> Array:
        return self._score(scorer, self._read(X, one_row=one_row), mode, one_row=one_row)

    def _read(self, X: TableLike | Row, *, one_row: bool) -> Matrix:
        """Return a batch or one row as a matrix that has the columns of the fit."""
        matrix = as_matrix(X, one_row=one_row)
        check_columns(matrix, self.schema.names, self.schema.width, self.schema.estimator_name, warns=not one_row)
        return matrix

    def _score(self, scorer: _core.Scorer, matrix: Matrix, mode: Mode | _core.Ending, *, one_row: bool) -> Array:
        """Score a matrix that has been read."""
        result = scorer.new_result(mode, len(matrix), matrix.is_float32 and not one_row)
        score_matrix(scorer, matrix, mode, result, lambda row: self._refuse(scorer.plan, matrix, row))
        return result

    def _refuse(self, plan: Plan, X: Matrix, start: int) -> None:
        """Raise the error for what the scorer refused at or after a row: a code past the known ones, or a bad value."""
        block = plan.blocks[0]
        if isinstance(block, Lookup) and len(plan.blocks) == 1:
            found = X.find(
                start, lambda columns, codes: self.schema.rule.broken_by(codes) | (codes >= block.accepted[columns])
            )
            if found and self.schema.rule.allows(found[2]):
                row, column, code = found
                raise ValueError(
                    f"X has the code {code:.15g} at {X.place(row, column)}, but that column had only the codes 0 to "
                    f"{block.sizes[column] - 1} in training. Set handle_unknown='ignore' to leave such values out."
                )
        X.refuse(start, self.schema.rule, self.schema.estimator_name)

    def explain(self, scorer: _core.Scorer, x: Row, pairing: _core.Contests) -> Explanation:
        explainer = scorer.explainer
        records = None if is_sparse(x) else _core.end_one(scorer, x, explainer.ending(pairing))
        if records is None:
            return self._explain_matrix(scorer, self._read(x, one_row=True), pairing)[0]
        return _described(explainer, scorer.labels, records, 0)

    def explain_many(self, scorer: _core.Scorer, X: TableLike, pairing: _core.Contests) -> Explanations:
        records = None if is_sparse(X) else _core.end_many(scorer, X, scorer.explainer.ending(pairing))
        if records is None:
            return self._explain_matrix(scorer, self._read(X, one_row=False), pairing)
        return self._of_records(scorer, records)

    def _of_records(self, scorer: _core.Scorer, records: Array) -> Explanations:
        """Return the explanations in some rows' records."""
        explain = partial(_described, scorer.explainer, scorer.labels, records)
        return Explanations(scorer.plan.classes, records, self._names_of, explain)

    def _explain_matrix(self, scorer: _core.Scorer, X: Matrix, pairing: _core.Contests) -> Explanations:
        """Explain a matrix that has been read. Sparse counts keep only their entries."""
        explainer = scorer.explainer
        classes = scorer.plan.classes
        if not (X.is_sparse and explainer.takes_entries):
            return self._of_records(scorer, self._score(scorer, X, explainer.ending(pairing), one_row=False))
        contests = self._score(scorer, X, pairing, one_row=False)
        pieces = list(X.pieces(0, len(X), ENTRIES_PER_STEP))
        parts = map_tasks(lambda step: explainer.entries(step[1], contests[step[0]]), pieces, threads_for(5 * X.stored))
        entries = Entries.joined(parts)
        values = np.concatenate([part[3] for part in parts])

        def explain(row: int) -> Explanation:
            """Describe one row."""
            span = entries.span(row)
            names = self._names_of(entries.features[span])
            given = dict(zip(names, values[span].tolist(), strict=True))
            return of_entries(scorer.labels, contests[row], names, entries.odds[span], values=given)

        return Explanations(classes, contests, self._names_of, explain, entries)

    def _names_of(self, features: Codes) -> list[Key]:
        """Return the names of some features, or their positions if they have none."""
        names: list[Key] = (features if self.schema.names is None else self.schema.names[features]).tolist()
        return names

    def explainer(self, plan: Plan) -> _core.ColumnExplainer:
        """Compile a plan's explanations. `Scorer.explainer` keeps the result."""
        return _core.ColumnExplainer(plan, None, self.schema.names, self.schema.zeros)


def _described(explainer: _core.ColumnExplainer, labels: Sequence[Label], records: Array, row: int) -> Explanation:
    """Return the explanation in a row's record."""
    label, against, baseline, contributions, skipped, values = explainer.describe(records, row)
    return Explanation(labels[label], labels[against], baseline, contributions, skipped, values)


def score_matrix(
    scorer: _core.Scorer, X: Matrix, mode: Mode | _core.Ending, result: Array, refuse: Callable[[int], None]
) -> None:
    """Fill `result` with the scores of X. `refuse(row)` raises the error for bad input at or after that row."""
    rows = len(X)
    work = scorer.work(X.stored, rows)
    values_per_step = int(TERMS_PER_STEP * (X.stored + rows) / work)

    def task(start: int, stop: int) -> Iterator[None]:
        """Score a span of rows, a step at a time."""
        for part, piece in X.pieces(start, stop, values_per_step):
            if (row := scorer.score_into(result[part], mode, piece)) >= 0:
                refuse(part.start + row)
            yield

    threads = threads_for(work * (0.15 if X.is_sparse else 0.04) + (0 if isinstance(mode, str) else 30 * rows))
    if threads > 1:
        scorer.complete()
    spans = even_ranges(rows, 1 if threads == 1 else threads * TASKS_PER_THREAD)
    run_tasks([task(*span) for span in spans], threads)
