# Sums the terms of rows one by one, with the classes in the vector lanes. terms.pxd has the formulas.
#
# A row's input becomes a `Row` of entries, which the caller keeps in case the scores need refining.

from libc.math cimport NAN
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memmove

from blocks cimport dense_block, reading_work
from check cimport Check, check_for, conform
from contract cimport PANEL, Family, Matrix, Row, Tables, Workspace, block_rows
from corrections cimport add_given_terms
from entries cimport drop_zeros, swap_slots
from lookahead cimport Lookahead, look_at_rows, prefetch_span, tick
from terms cimport CHAINS, lookup_rows, row_terms
from vector cimport LANES

# This file uses sum_network_rows from network.pxi; as_rows, find_slots, read_entries, transpose from read.pxi.


cdef inline void add_lookup_block(
    const Tables* block, const double* x, const double* start, const Workspace* work, double* scores
) noexcept nogil:
    """Set `scores` to `start` plus a look-up block's terms. NaN, and a code that is out of range, add none."""
    cdef Py_ssize_t n = 0, j
    for j in range(block.features):
        if 0 <= x[j] <= block.slots.last_code[j]:
            work.index[n] = <int32_t>(block.slots.first[j] + x[j])
            n += 1
    cdef Row row = Row(values=NULL, index=work.index, length=n, start=start)
    row_terms(Family.LOOKUP, True, block, &row, scores)


cdef inline void add_zero_terms(
    const Tables* block, double* x, const double* start, const Workspace* work, double* scores
) noexcept nogil:
    """Set `scores` to `start` plus the terms of the zeros that have their own, and make those values NaN."""
    cdef Tables constants
    cdef Py_ssize_t n = 0, j
    cdef bint has_term
    for j in range(block.features):  # without a branch, which zeros at random would defeat
        has_term = (x[j] == 0) & block.has_zero_term[j]
        work.index[n] = <int32_t>j
        x[j] = NAN if has_term else x[j]
        n += has_term
    constants.classes = block.classes
    constants.weights = block.constants + block.features * block.classes
    cdef Row row = Row(values=NULL, index=work.index, length=n, start=start)
    row_terms(Family.LOOKUP, True, &constants, &row, scores)


cdef inline void add_numeric_block(
    const Tables* block, double* x, const double* start, const Workspace* work, Row* row, double* scores
) noexcept nogil:
    """Set `scores` to `start` plus a Gaussian or linear block's terms, and `row` to its entries. NaN adds none."""
    cdef Tables constants
    cdef Py_ssize_t n = 0, j
    if block.has_zero_term:
        add_zero_terms(block, x, start, work, scores)
        start = scores
    for j in range(block.features):
        if x[j] == x[j]:
            work.index[n], x[n] = <int32_t>j, x[j] - block.centres[j] if block.centres else x[j]
            n += 1
    constants.classes, constants.weights = block.classes, block.constants
    row[0] = Row(values=x, index=work.index, length=n, start=start)
    row_terms(Family.LOOKUP, True, &constants, row, work.start)
    row.start = work.start
    if block.family == Family.GAUSSIAN:
        row_terms(Family.GAUSSIAN, True, block, row, scores)
    else:
        row.length = drop_zeros(x, work.index, 0, n)  # A weight may be -inf.
        row_terms(Family.LINEAR, True, block, row, scores)


cdef void sum_mixed_row(
    const Tables* tables, double* x, const Workspace* work, Row* row, double* scores
) noexcept nogil:
    """Fill `scores` for one row, block after block. If the last is Gaussian, `row` is set to its entries."""
    cdef const double* start = tables.bias
    cdef const Tables* block
    cdef Py_ssize_t i
    if not tables.block_count:
        memcpy(scores, start, tables.classes * sizeof(double))
    for i in range(tables.block_count):
        block = tables.blocks + i
        if block.family == Family.LOOKUP:
            add_lookup_block(block, x + block.first_feature, start, work, scores)
        elif block.family == Family.NETWORK:
            sum_network_rows(block, x + block.first_feature, 1, start, work, scores, 0)
        elif block.family == Family.GIVEN:
            memmove(scores, start, tables.classes * sizeof(double))
            add_given_terms(&block.given, x + block.first_feature, tables.classes, scores)
        else:
            add_numeric_block(block, x + block.first_feature, start, work, row, scores)
        start = scores


cdef inline void sum_values(
    const Tables* tables, double* x, const Workspace* work, Row* row, double* scores
) noexcept nogil:
    """Fill `scores` for one checked dense row of any family but LOOKUP and NETWORK, and describe it in `row`."""
    cdef const double* centres = tables.centres
    cdef Py_ssize_t j
    row[0] = Row(values=x, index=NULL, length=tables.features, start=tables.bias)
    if centres:
        for j in range(tables.features):
            x[j] -= centres[j]
    if tables.family == Family.GAUSSIAN:
        row_terms(Family.GAUSSIAN, False, tables, row, scores)
    elif tables.family == Family.MIXED:
        sum_mixed_row(tables, x, work, row, scores)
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
    """Fill `pitch` scores for each row of a dense block. Return False for bad input.

    For a block of one row, `row` describes its entries afterwards.
    """
    cdef Py_ssize_t n = block.columns, i = 0
    cdef const double* x
    cdef Check check
    if tables.family != Family.LOOKUP:
        check = check_for(&tables.rule, block.dtype)
        x = as_rows(block, &check, work, ahead)
        if not conform(check, x, work.values, block.rows * n):
            return False
        if tables.family == Family.NETWORK:
            sum_network_rows(tables, work.values, block.rows, tables.bias, work, scores, pitch)
            return True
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
    """Fill `scores` for row `at` of a CSR matrix, and describe its entries in `row`. Return False for bad input."""
    cdef Py_ssize_t always_scored_count = tables.always_scored_count
    cdef Py_ssize_t n = read_entries(X, at, &tables.rule, tables.always_scored, always_scored_count, work)
    cdef Row replaced
    cdef const char* weights
    cdef Py_ssize_t i
    if n >= 0 and tables.family == Family.LOOKUP:
        n = swap_slots(&tables.slots, work.values, work.index, n, always_scored_count)
    if n < 0:
        return False
    row[0] = Row(values=work.values, index=work.index, length=n, start=tables.zero_bias)
    if tables.classes > CHAINS * LANES:  # The classes take several passes, and each would wait for memory anew.
        for i in range(n):
            weights = <const char*>(tables.weights + work.index[i] * tables.classes)
            prefetch_span(weights, min(256, 8 * tables.classes + 63))
    if tables.family == Family.GAUSSIAN:
        if tables.centres:
            for i in range(always_scored_count):  # Only these features have a centre.
                work.values[i] -= tables.centres[work.index[i]]
        replaced = Row(
            values=work.values, index=work.index + always_scored_count, length=n - always_scored_count,
            start=tables.zero_bias,
        )
        row_terms(Family.UNDO_ZEROS, True, tables, &replaced, work.start)
        row.start = work.start
        row_terms(Family.GAUSSIAN, True, tables, row, scores)
    else:
        row_terms(Family.LINEAR, True, tables, row, scores)
    return True


cdef bint sum_panel_by_rows(
    const Tables* tables, const Matrix* X, Py_ssize_t first, const Workspace* work
) noexcept nogil:
    """Fill `work.panel` row by row, for rows that each use other parts of the table. Return False for bad input."""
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
