# Scores a matrix: reads it, sums the terms and ends each row, alone or in panels.

from libc.math cimport fabs
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from contract cimport (
    ALL_READ, PANEL, PANEL_CLASSES, Family, Matrix, Mode, Output, Tables, Workspace, block_rows,
)


cdef void sum_mixed_row(
    const Tables* tables, double* x, const Workspace* work, Row* row, double* scores
) noexcept nogil:
    """NaN, and a code that is out of range, is left out. `row` ends as the Gaussian part, which may need refining."""
    cdef int32_t* index = work.index + tables.gaussians
    cdef double* values = work.spare
    cdef Py_ssize_t n = 0, present = 0, j
    cdef double value
    for j in range(tables.features):
        value = x[j]
        if not (value == value if j < tables.numbers else 0 <= value <= tables.slots.last_code[j]):
            continue
        index[n] = <int32_t>(tables.numbers + tables.slots.first[j] + (0 if j < tables.numbers else value))
        values[n] = 1
        n += 1
        if j < tables.gaussians:
            work.index[present], x[present] = <int32_t>j, value
            present += 1
        elif j < tables.numbers and value != 0:
            index[n], values[n] = <int32_t>j, value
            n += 1
    row[0] = Row(values=values, index=index, length=n, start=tables.bias)
    row_terms(Family.LINEAR, True, tables, row, work.start)
    row[0] = Row(values=x, index=work.index, length=present, start=work.start)
    row_terms(Family.GAUSSIAN, True, tables, row, scores)


cdef inline void sum_values(
    const Tables* tables, double* x, const Workspace* work, Row* row, double* scores
) noexcept nogil:
    cdef Py_ssize_t j
    row[0] = Row(values=x, index=NULL, length=tables.features, start=tables.bias)
    if tables.centres:
        for j in range(tables.gaussians):
            x[j] -= tables.centres[j]
    if tables.family == Family.GAUSSIAN:
        row_terms(Family.GAUSSIAN, False, tables, row, scores)
    elif tables.family == Family.MIXED:
        sum_mixed_row(tables, x, work, row, scores)
    elif tables.family == Family.NETWORK:
        sum_network_row(tables, x, work, scores)
    elif tables.has_impossible:
        for j in range(tables.features):
            work.index[j] = <int32_t>j
        row.index, row.length = work.index, drop_zeros(x, work.index, 0, tables.features)
        row_terms(Family.LINEAR, True, tables, row, scores)
    else:
        row_terms(Family.LINEAR, False, tables, row, scores)


cdef inline bint sum_dense_rows(
    const Tables* tables, Matrix block, const Workspace* work, Row* row, double* scores, Py_ssize_t pitch,
    Lookahead* ahead,
) noexcept nogil:
    """Fill a row of `pitch` scores for each of the block's. `row` ends as the last."""
    cdef Py_ssize_t n = block.columns, i = 0
    cdef const double* x
    if tables.family != Family.LOOKUP:
        x = as_doubles(block, work, ahead)
        if not conform(check_for(&tables.rule, block.dtype), x, work.values, block.rows * n):
            return False
        for i in range(block.rows):
            tick(ahead, n)
            sum_values(tables, work.values + i * n, work, row, scores + i * pitch)
        return True
    if not find_slots(tables.slots, &tables.rule, block, work, ahead):
        return False
    while i + CHAINS <= block.rows:
        tick(ahead, CHAINS * n)
        lookup_rows(tables, work.index + i * n, pitch, scores + i * pitch)
        i += CHAINS
    for i in range(i, block.rows):
        tick(ahead, n)
        row[0] = Row(values=NULL, index=work.index + i * n, length=n, start=tables.bias)
        row_terms(Family.LOOKUP, True, tables, row, scores + i * pitch)
    return True


cdef bint sum_sparse_row(
    const Tables* tables, const Matrix* X, Py_ssize_t at, const Workspace* work, Row* row, double* scores
) noexcept nogil:
    cdef Py_ssize_t pinned = tables.pinned_count
    cdef Py_ssize_t n = read_entries(X, at, &tables.rule, tables.pinned, pinned, work)
    cdef Row replaced
    cdef Py_ssize_t i
    if n >= 0 and tables.family == Family.LOOKUP:
        n = swap_slots(&tables.slots, work.values, work.index, n, pinned)
    if n < 0:
        return False
    row[0] = Row(values=work.values, index=work.index, length=n, start=tables.zero_bias)
    if tables.family == Family.GAUSSIAN:
        for i in range(pinned if tables.centres else 0):  # only pinned features have a centre
            work.values[i] -= tables.centres[work.index[i]]
        replaced = Row(values=work.values, index=work.index + pinned, length=n - pinned, start=tables.zero_bias)
        row_terms(Family.UNDO_ZEROS, True, tables, &replaced, work.start)
        row.start = work.start
        row_terms(Family.GAUSSIAN, True, tables, row, scores)
    else:
        row_terms(Family.LINEAR, True, tables, row, scores)
    return True


cdef inline void finish_row(
    const Tables* tables, const Row* row, Py_ssize_t at, const Output* out, const Workspace* work
) noexcept nogil:
    cdef double best = best_of(work.scores, tables.classes, 1)
    if not fabs(best) <= TRUSTED and out.mode != Mode.JOINT and is_doubtful(work.scores, tables.classes, 1):
        if tables.family not in (Family.LOOKUP, Family.NETWORK):
            refine(tables, row, work.scores, work.spare)
        elif best == -INFINITY:  # a look-up adds only logarithms, which cannot overflow or drown the others
            memcpy(work.scores, tables.prior, tables.classes * sizeof(double))
        best = best_of(work.scores, tables.classes, 1)
    end_row(out, at, tables.classes, work.scores, best, work.spare)


cdef bint score_row(
    const Tables* tables, const Matrix* X, Py_ssize_t at, const Output* out, const Workspace* work
) noexcept nogil:
    cdef Row row
    if X.indptr:
        if not sum_sparse_row(tables, X, at, work, &row, work.scores):
            return False
    elif not sum_dense_rows(tables, dense_block(X, at, 1, 0, X.columns), work, &row, work.scores, 0, NULL):
        return False
    finish_row(tables, &row, at, out, work)
    return True


cdef void score_entries(const Tables* tables, const Row* row, const Output* out, const Workspace* work) noexcept nogil:
    """One row of a linear model, whose entries the core has made itself."""
    row_terms(Family.LINEAR, True, tables, row, work.scores)
    finish_row(tables, row, 0, out, work)


cdef bint sum_panel_by_rows(
    const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work
) noexcept nogil:
    """Fill `work.panel` where each row visits other parts of the table."""
    cdef Py_ssize_t pitch = (tables.classes + LANES - 1) // LANES * LANES, done = 0
    cdef Py_ssize_t rows = 1 if X.indptr else block_rows(X)
    cdef Matrix block
    cdef Lookahead ahead
    cdef Row row
    while done < PANEL:
        if X.indptr:
            if not sum_sparse_row(tables, X, first + done, work, &row, work.scores + done * pitch):
                return False
        else:
            rows = min(rows, PANEL - done)
            block = dense_block(X, first + done, rows, 0, X.columns)
            ahead = look_at_rows(X, first + done + rows, rows, reading_work(&block))
            if not sum_dense_rows(tables, block, work, &row, work.scores + done * pitch, pitch, &ahead):
                return False
        done += rows
    transpose(work.scores, pitch, PANEL, pitch, work.panel, NULL)
    return True


cdef Py_ssize_t score(const Tables* tables, const Matrix* X, const Output* out, const Workspace* work) noexcept nogil:
    cdef Py_ssize_t first = 0, row
    cdef bint by_rows = X.indptr or tables.has_impossible or not (
        tables.family in (Family.GAUSSIAN, Family.LINEAR) or (CAN_PICK and tables.picks)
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
        first = min(first, X.rows - PANEL)  # the last panel overlaps the one before
        prefetch_span(out.data + first * row_bytes, PANEL * row_bytes)
        if screens:
            doubtful = screen_panel(tables.screen, X, first, out, work)
            screens = is_few(doubtful)  # or else the data is full of ties, and the rest of it is not screened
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
