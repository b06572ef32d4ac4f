# Scores a matrix: reads it, sums the terms and ends each row, alone or in panels.

from libc.math cimport fabs
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy, memset

from contract cimport (
    ALL_READ, PANEL, PANEL_CLASSES, PANEL_FEATURES, Family, Matrix, Mode, Output, Rule, Slots, Tables, Workspace,
    block_rows,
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


cdef inline bint sum_dense_row(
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
    elif tables.family == Family.LOOKUP:
        if not find_slots(&tables.slots, x, tables.features, work.index):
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


cdef bint score_row(
    const Tables* tables, const Matrix* X, Py_ssize_t at, const Output* out, const Workspace* work
) noexcept nogil:
    cdef Row row
    cdef double best
    cdef Lookahead nowhere = look_nowhere()
    if X.indptr:
        if not sum_sparse_row(tables, X, at, work, &row, work.scores):
            return False
    elif not (
        read_block(dense_block(X, at, 1, 0, X.columns), &tables.rule, work, &nowhere)
        and sum_dense_row(tables, work.values, work, &row, work.scores)
    ):
        return False
    best = best_of(work.scores, tables.classes, 1)
    if not fabs(best) <= TRUSTED and out.mode != Mode.JOINT and is_doubtful(work.scores, tables.classes, 1):
        if tables.family not in (Family.LOOKUP, Family.NETWORK):
            refine(tables, &row, work.scores, work.spare)
        elif best == -INFINITY:  # a look-up adds only logarithms, which cannot overflow or drown the others
            memcpy(work.scores, tables.prior, tables.classes * sizeof(double))
        best = best_of(work.scores, tables.classes, 1)
    end_row(out, at, tables.classes, work.scores, best, work.spare)
    return True


cdef inline Matrix panel_block(const Matrix* X, Py_ssize_t row, Py_ssize_t feature) noexcept nogil:
    """Blocks of even width, as each prefetches the next, and of whole segments."""
    cdef Py_ssize_t left = X.columns - feature, blocks = (left + PANEL_FEATURES - 1) // PANEL_FEATURES
    cdef Py_ssize_t width = (left + blocks * SEGMENT - 1) // (blocks * SEGMENT) * SEGMENT
    return dense_block(X, row, min(PANEL, X.rows - row), feature, min(width, left))


cdef bint sum_panel(const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work) noexcept nogil:
    """Fill `work.panel` with the rows in the vector lanes."""
    cdef Py_ssize_t feature = 0, features, c, j, row
    cdef Py_ssize_t tiles = (tables.classes + TILE - 1) // TILE * (PANEL // (CHAINS * LANES))
    cdef Matrix block, next_block
    cdef Lookahead ahead
    cdef Rule rule = tables.rule
    # NaN or infinity spoils every Gaussian score of its row, which is then redone alone and refused there.
    rule.checked = tables.family != Family.GAUSSIAN
    memset(work.panel, 0, tables.classes * PANEL * sizeof(double))
    while feature < X.columns:
        block = transposed(panel_block(X, first, feature))
        features = block.rows
        if feature + features < X.columns:
            next_block = panel_block(X, first, feature + features)
        else:
            next_block = panel_block(X, first + PANEL, 0)
        ahead = look_ahead(next_block, reading_ticks(&block, &rule) + tiles * features)
        if not read_block(block, &rule, work, &ahead):
            return False
        for j in range(features if tables.centres else 0):
            for row in range(PANEL):
                work.values[j * PANEL + row] -= tables.centres[feature + j]
        if tables.family == Family.GAUSSIAN:
            panel_terms(Family.GAUSSIAN, tables, work.values, feature, features, work.panel, ahead)
        else:
            panel_terms(Family.LINEAR, tables, work.values, feature, features, work.panel, ahead)
        feature += features
    for c in range(tables.classes):
        for row in range(PANEL):
            work.panel[c * PANEL + row] += tables.bias[c]
    return True


cdef bint sum_dense_rows(
    const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work, Py_ssize_t pitch
) noexcept nogil:
    cdef Py_ssize_t n = X.columns, step = block_rows(X), done = 0, rows, i, row_in_group
    cdef Slots slots = tables.slots
    cdef Matrix block
    cdef Lookahead ahead
    cdef Row row
    while done < PANEL:
        rows, i = min(step, PANEL - done), 0
        block = dense_block(X, first + done, rows, 0, n)
        ahead = look_at_rows(X, first + done + rows, rows, reading_ticks(&block, &tables.rule) + rows)
        if not read_block(block, &tables.rule, work, &ahead):
            return False
        while tables.family == Family.LOOKUP and i + CHAINS <= rows:
            for row_in_group in range(CHAINS):
                tick(&ahead)
                if not find_slots(&slots, work.values + (i + row_in_group) * n, n, work.index + row_in_group * n):
                    return False
            lookup_rows(tables, work.index, pitch, work.scores + (done + i) * pitch)
            i += CHAINS
        for i in range(i, rows):
            tick(&ahead)
            if not sum_dense_row(tables, work.values + i * n, work, &row, work.scores + (done + i) * pitch):
                return False
        done += rows
    return True


cdef bint sum_panel_by_rows(
    const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work
) noexcept nogil:
    """Fill `work.panel` where each row visits other parts of the table."""
    cdef Py_ssize_t pitch = (tables.classes + LANES - 1) // LANES * LANES, i
    cdef Row row
    cdef Lookahead nowhere = look_nowhere()
    if X.indptr:
        for i in range(PANEL):
            if not sum_sparse_row(tables, X, first + i, work, &row, work.scores + i * pitch):
                return False
    elif not sum_dense_rows(tables, X, first, work, pitch):
        return False
    transpose(work.scores, pitch, PANEL, pitch, work.panel, &nowhere)
    return True


cdef Py_ssize_t score(const Tables* tables, const Matrix* X, const Output* out, const Workspace* work) noexcept nogil:
    cdef Py_ssize_t first = 0, row
    cdef bint by_rows = X.indptr or tables.has_impossible or tables.family not in (Family.GAUSSIAN, Family.LINEAR)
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
