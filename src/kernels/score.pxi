# Scores a matrix, by choosing how its rows are screened, summed and ended.
#
# Rows go in panels of PANEL where there are enough of them, and otherwise alone. A row that the screen leaves
# undecided, or whose sums in a panel are doubtful, is redone alone.

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from blocks cimport dense_block
from contract cimport ALL_READ, PANEL, PANEL_CLASSES, Family, Matrix, Mode, Output, Row, Tables, Workspace
from ending cimport end_row
from lookahead cimport prefetch_span
from terms cimport row_terms
from vector cimport CAN_PICK

# This file uses end_panel from end_panel.pxi; sum_panel from panel.pxi; TRUSTED, best_of, is_doubtful, refine from
# refine.pxi; sum_dense_rows, sum_panel_by_rows, sum_sparse_row from rows.pxi; is_few, screen_panel, screen_row from
# screen.pxi.


cdef inline const Tables* refined_block(const Tables* tables) noexcept nogil:
    """Return the block whose entries a summed `Row` holds, if its terms can be too large to trust, and else NULL."""
    if tables.family == Family.MIXED and tables.block_count:
        tables = tables.blocks + tables.block_count - 1
        return tables if tables.family == Family.GAUSSIAN else NULL
    return tables if tables.family in (Family.GAUSSIAN, Family.LINEAR) else NULL


cdef inline void finish_row(
    const Tables* tables, const Row* row, Py_ssize_t at, const Output* out, const Workspace* work
) noexcept nogil:
    """Write the output for row `at` from `work.scores`, refining the scores first if they are doubtful."""
    cdef double best = best_of(work.scores, tables.classes, 1)
    cdef const Tables* refined
    if not fabs(best) <= TRUSTED and out.mode != Mode.JOINT and is_doubtful(work.scores, tables.classes, 1):
        refined = refined_block(tables)
        if refined:
            refine(refined, row, work.scores, work.temporary)
        elif best == -INFINITY:  # A look-up adds only logarithms, which cannot overflow or swamp each other.
            memcpy(work.scores, tables.prior, tables.classes * sizeof(double))
        best = best_of(work.scores, tables.classes, 1)
    end_row(out, at, tables.classes, work.scores, best, work.temporary)


cdef bint score_row(
    const Tables* tables, const Matrix* X, Py_ssize_t at, const Output* out, const Workspace* work
) noexcept nogil:
    """Score row `at` of X alone in float64 and write its output. Return False for bad input."""
    cdef Row row
    if X.indptr:
        if not sum_sparse_row(tables, X, at, work, &row, work.scores):
            return False
    elif not sum_dense_rows(tables, dense_block(X, at, 1, 0, X.columns), work, &row, work.scores, 0, NULL):
        return False
    finish_row(tables, &row, at, out, work)
    return True


cdef void score_entries(const Tables* tables, const Row* row, const Output* out, const Workspace* work) noexcept nogil:
    """Score one row of a linear model from entries that the core has built, and write its output."""
    row_terms(Family.LINEAR, True, tables, row, work.scores)
    finish_row(tables, row, 0, out, work)


cdef Py_ssize_t score(const Tables* tables, const Matrix* X, const Output* out, const Workspace* work) noexcept nogil:
    """Write the output for every row of X. Return ALL_READ, or a row at or before the first bad one."""
    cdef Py_ssize_t first = 0, row
    cdef bint by_rows = X.indptr or tables.has_impossible or not (
        tables.family in (Family.GAUSSIAN, Family.LINEAR) or (CAN_PICK and tables.short_lists)
    )
    cdef bint screens = out.mode == Mode.LABELS and not X.indptr and tables.screen
    cdef Py_ssize_t row_bytes = out.itemsize * (1 if out.mode == Mode.LABELS else tables.classes)
    cdef uint32_t doubtful = 0
    if X.rows < PANEL or tables.classes > PANEL_CLASSES:
        for row in range(X.rows):
            if not (screens and screen_row(tables.screen, X, row, out, work) or score_row(tables, X, row, out, work)):
                return row
        return ALL_READ
    while first < X.rows:
        first = min(first, X.rows - PANEL)  # The last panel overlaps the one before.
        prefetch_span(out.data + first * row_bytes, PANEL * row_bytes)
        if screens:
            doubtful = screen_panel(tables.screen, X, first, out, work)
            screens = is_few(doubtful)  # If many rows are near ties, this panel and the rest are not screened.
        if not screens:
            if not (sum_panel_by_rows(tables, X, first, work) if by_rows else sum_panel(tables, X, first, work)):
                return first
            doubtful = end_panel(out, first, tables.classes, work.panel, work.scores)
        row = first
        while doubtful:
            if doubtful & 1 and not score_row(tables, X, row, out, work):
                return row
            doubtful, row = doubtful >> 1, row + 1
        first += PANEL
    return ALL_READ
