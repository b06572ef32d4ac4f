# Scores a matrix: reads it, sums the terms and ends each row, alone or in panels.

from libc.math cimport fabs
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy, memset

from contract cimport (
    ALL_READ, PANEL, PANEL_CLASSES, PANEL_FEATURES, Family, Matrix, Mode, Output, Tables, Workspace, block_rows,
)


cdef inline bint sum_dense_row(
    const Tables* tables, double* x, const Workspace* work, Row* row, double* scores
) noexcept nogil:
    cdef Py_ssize_t j
    row[0] = Row(values=x, index=NULL, length=tables.features, start=tables.bias)
    if tables.family == Family.GAUSSIAN:
        row_terms(Family.GAUSSIAN, False, tables, row, scores)
    elif tables.family == Family.LOOKUP:
        if not find_slots(tables, x, work.index):
            return False
        row.index = work.index
        row_terms(Family.LOOKUP, True, tables, row, scores)
    elif tables.has_impossible:
        for j in range(tables.features):
            work.index[j] = <int32_t>j
        row.index, row.length = work.index, drop_zeros(x, work.index, 0, tables.features)
        row_terms(Family.LINEAR, True, tables, row, scores)
    else:
        row_terms(Family.LINEAR, False, tables, row, scores)
    return True


cdef bint sum_sparse_row(
    const Tables* tables, const Matrix* X, Py_ssize_t at, const Workspace* work, Row* row, double* scores
) noexcept nogil:
    cdef Py_ssize_t pinned = tables.pinned_count
    cdef Py_ssize_t n = read_entries(X, at, &tables.rule, tables.pinned, pinned, work)
    cdef Row replaced
    if n >= 0 and tables.family == Family.LOOKUP:
        n = swap_slots(tables, work.values, work.index, n)
    if n < 0:
        return False
    row[0] = Row(values=work.values, index=work.index, length=n, start=tables.zero_bias)
    if tables.family == Family.GAUSSIAN:
        replaced = Row(values=work.values, index=work.index + pinned, length=n - pinned, start=tables.zero_bias)
        row_terms(Family.UNDO_ZEROS, True, tables, &replaced, work.start)
        row.start = work.start
        row_terms(Family.GAUSSIAN, True, tables, row, scores)
    else:
        row_terms(Family.LINEAR, True, tables, row, scores)
    return True


cdef bint score_row(
    const Tables* tables, const Matrix* X, Py_ssize_t at, const Output* out, const Workspace* work
) noexcept nogil:
    cdef Row row
    cdef double best
    if X.indptr:
        if not sum_sparse_row(tables, X, at, work, &row, work.scores):
            return False
    elif not (
        read_block(dense_block(X, at, 1, 0, X.columns), &tables.rule, work)
        and sum_dense_row(tables, work.values, work, &row, work.scores)
    ):
        return False
    best = best_of(work.scores, tables.classes, 1)
    if not fabs(best) <= TRUSTED and out.mode != Mode.JOINT and is_doubtful(work.scores, tables.classes, 1):
        if tables.family != Family.LOOKUP:
            refine(tables, &row, work.scores, work.spare)
        elif best == -INFINITY:  # a look-up adds only logarithms, which cannot overflow or drown the others
            memcpy(work.scores, tables.prior, tables.classes * sizeof(double))
        best = best_of(work.scores, tables.classes, 1)
    end_row(out, at, tables.classes, work.scores, best, work.spare)
    return True


cdef bint sum_panel(const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work) noexcept nogil:
    """Fill `work.panel` with the rows in the vector lanes."""
    cdef Py_ssize_t feature = 0, features, c, row
    memset(work.panel, 0, tables.classes * PANEL * sizeof(double))
    while feature < X.columns:
        features = min(PANEL_FEATURES, X.columns - feature)
        if not read_block(transposed(dense_block(X, first, PANEL, feature, features)), &tables.rule, work):
            return False
        if tables.family == Family.GAUSSIAN:
            panel_terms(Family.GAUSSIAN, tables, work.values, feature, features, work.panel)
        else:
            panel_terms(Family.LINEAR, tables, work.values, feature, features, work.panel)
        feature += features
    for c in range(tables.classes):
        for row in range(PANEL):
            work.panel[c * PANEL + row] += tables.bias[c]
    return True


cdef bint sum_panel_by_rows(
    const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work
) noexcept nogil:
    """Fill `work.panel` where each row visits other parts of the table."""
    cdef Py_ssize_t classes = tables.classes, step = 1 if X.indptr else block_rows(X), done = 0, rows, i
    cdef Row row
    while done < PANEL:
        rows = min(step, PANEL - done)
        if X.indptr:
            if not sum_sparse_row(tables, X, first + done, work, &row, work.scores + done * classes):
                return False
        else:
            if not read_block(dense_block(X, first + done, rows, 0, X.columns), &tables.rule, work):
                return False
            for i in range(rows):
                if not sum_dense_row(tables, work.values + i * X.columns, work, &row, work.scores + (done + i) * classes):
                    return False
        done += rows
    transpose(work.scores, classes, PANEL, classes, work.panel)
    return True


cdef Py_ssize_t score(const Tables* tables, const Matrix* X, const Output* out, const Workspace* work) noexcept nogil:
    cdef Py_ssize_t first = 0, row
    cdef bint by_rows = X.indptr or tables.family == Family.LOOKUP or tables.has_impossible
    cdef uint32_t doubtful
    if X.rows < PANEL or tables.classes > PANEL_CLASSES:
        for row in range(X.rows):
            if not score_row(tables, X, row, out, work):
                return row
        return ALL_READ
    while first < X.rows:
        first = min(first, X.rows - PANEL)  # the last panel overlaps the one before
        if not (sum_panel_by_rows(tables, X, first, work) if by_rows else sum_panel(tables, X, first, work)):
            return first
        doubtful, row = end_panel(out, first, tables.classes, work.panel, work.scores), first
        while doubtful:
            if doubtful & 1 and not score_row(tables, X, row, out, work):
                return row
            doubtful, row = doubtful >> 1, row + 1
        first += PANEL
    return ALL_READ
