"""Feeds a plan with a matrix of numbers, on threads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .. import _core
from .._input.matrix import Matrix
from .._input.names import check_columns
from .._input.reader import as_matrix
from .._input.rules import Rule
from .._util.threads import TASKS_PER_THREAD, even_ranges, run_tasks, threads_for
from .._util.types import Array, Mode, Row, TableLike
from .lookup import Lookup
from .plan import Entries, Plan, Source

TERMS_PER_STEP = 1 << 26  # some 10 ms of scoring, or 0.3 s where every row needs refining


@dataclass(frozen=True)
class MatrixSource(Source):
    """Each column of a dense or sparse matrix is a feature. No value may be missing."""

    kind = "matrix"

    rule: Rule
    width: int
    names: Array | None
    estimator_name: str  # for error messages
    keeps_float32: bool = False  # float32 rows get float32 results
    zeros: Literal["listed", "left out", "in baseline if sparse"] = "listed"  # in an explanation

    def score(self, scorer: _core.Scorer, X: TableLike | Row, mode: Mode | _core.Ending, *, one_row: bool) -> Array:
        matrix = as_matrix(X, one_row=one_row)
        check_columns(matrix, self.names, self.width, self.estimator_name, warns=not one_row)
        result = scorer.new_result(mode, len(matrix), matrix.is_float32 and not one_row)
        score_matrix(scorer, matrix, mode, result, lambda row: self._refuse(scorer.plan, matrix, row))
        return result

    def _refuse(self, plan: Plan, X: Matrix, start: int) -> None:
        """Raise the error for what the scorer refused at or after a row: a code past the known ones, or a bad value."""
        block = plan.blocks[0]
        if isinstance(block, Lookup) and len(plan.blocks) == 1:
            found = X.find(
                start, lambda columns, codes: self.rule.broken_by(codes) | (codes >= block.accepted[columns])
            )
            if found and self.rule.allows(found[2]):
                row, column, code = found
                raise ValueError(
                    f"X has the code {code:.15g} at {X.place(row, column)}, but that column had only the codes 0 to "
                    f"{block.sizes[column] - 1} in training. Set handle_unknown='ignore' to leave such values out."
                )
        X.refuse(start, self.rule, self.estimator_name)

    def entries(self, plan: Plan, x: Row) -> Entries:
        row = as_matrix(x, one_row=True)
        features, given = row.first_row(with_zeros=self.zeros != "left out")
        values = given
        if self.rule.threshold is not None:  # compared in the row's own precision, as the kernels do
            compared: Array = given.astype(np.float32) if row.is_float32 else given
            values = (compared > self.rule.threshold).astype(np.float64)
        in_baseline = values == 0 if self.zeros == "in baseline if sparse" and row.is_sparse else None
        names = features if self.names is None else self.names[features]
        return Entries(features, values, names.tolist(), given.tolist(), plan.bias, in_baseline=in_baseline)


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

    threads = threads_for(work * (0.15 if X.is_sparse else 0.04))
    spans = even_ranges(rows, 1 if threads == 1 else threads * TASKS_PER_THREAD)
    run_tasks([task(*span) for span in spans], threads)
