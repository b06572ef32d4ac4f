"""Runs a scorer over a matrix, on threads."""

from collections.abc import Callable, Iterator

from .. import _core
from .._input.matrix import Matrix
from .._types import Array, Mode
from .threads import even_ranges, run_tasks, threads_for

TERMS_PER_STEP = 1 << 26  # some 10 ms of scoring, or 0.3 s where every row needs refining
TASKS_PER_THREAD = 4  # evens out threads that start late or run slowly


def score_matrix(scorer: _core.Scorer, X: Matrix, mode: Mode, result: Array, refuse: Callable[[int], None]) -> Array:
    """Fill and return `result`. `refuse(row)` raises the error for bad input at or after that row."""
    rows = X.shape[0]
    cost = scorer.terms(X.stored, rows) / (X.stored + rows)

    def task(start: int, stop: int) -> Iterator[None]:
        for part, piece in X.pieces(start, stop, int(TERMS_PER_STEP / cost)):
            if (row := scorer.score_into(result[part], mode, piece)) >= 0:
                refuse(part.start + row)
            yield

    threads = threads_for((X.stored + rows) * cost * (0.15 if X.is_sparse else 0.04))
    spans = even_ranges(rows, 1 if threads == 1 else threads * TASKS_PER_THREAD)
    run_tasks([task(*span) for span in spans], threads)
    return result
