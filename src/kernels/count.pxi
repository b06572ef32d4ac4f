# Adds the rows of a matrix to their classes' records, in row order. records.pxd has the layout and the formulas.
#
# Dense rows come a cache-sized block at a time. Where a host disables speculative store bypass, a load waits for the
# address of every store before it. So the loops find addresses early: a row's record during the row before, and four
# slots at a time.

from libc.stdint cimport int32_t

from blocks cimport dense_block, reading_work
from check cimport Check, check_for, conform, conformed, has_passed
from contract cimport ALL_READ, WIDEST, CountJob, Matrix, Statistic, Workspace, block_rows, is_column_major
from lookahead cimport Lookahead, Stream, follow, look_at_rows, prefetch_span, stream_from, tick
from records cimport add_at, add_sparse_row, move_origin, next_own_row, outweighs, record_of, weight_of
from small_codes cimport add_small_codes, drain_counters, note_row
from vector cimport LANES, load_some, vec, vfma, vload, vmax, vmul, vset, vstore, vsub

# This file uses as_rows, find_slots, read_entries from read.pxi.


cdef void empty_counters(double* record, Py_ssize_t pitch) noexcept nogil:
    """Move a record's counters of small codes into its counts. This is rare, so it stays out of line."""
    drain_counters(record, pitch)


cdef void empty_all_counters(const CountJob* job) noexcept nogil:
    """Move the counters of small codes into the counts, for every class that this thread counts."""
    cdef Py_ssize_t label
    for label in range(job.first_class, job.end_class):
        empty_counters(job.records + label * job.record_length, job.pitch)


cdef inline void add_dense_row(
    Statistic statistic, Py_ssize_t pitch, double* record, Check* check, const double* x, Py_ssize_t n, double weight,
    Stream stream,
) noexcept nogil:
    """Check one dense row of n values and add it to a record, prefetching from `stream` on the way."""
    cdef double* cell = record + WIDEST
    cdef double before = record[0], share = weight / (before + weight) if statistic == Statistic.MOMENTS else 0
    cdef vec value, mean, deviation
    cdef Py_ssize_t j = 0
    record[0] = before + weight
    while j < n:
        # Moments write three planes and so miss the cache the most, which makes the CPU drop more prefetches.
        follow(&stream, j, 4 if statistic == Statistic.MOMENTS else 2)
        value = conformed(check, load_some(x + j, n - j))
        if statistic == Statistic.SUMS:
            vstore(cell, vfma(value, vset(weight), vload(cell)))
        elif statistic == Statistic.MAXIMA:
            vstore(cell, vmax(value, vload(cell)))
        elif statistic == Statistic.SMALL_CODES:
            add_small_codes(cell, pitch, value)
        else:
            mean = vload(cell + pitch)
            deviation = vsub(vsub(value, vload(cell)), mean)
            vstore(cell + pitch, vfma(deviation, vset(share), mean))
            vstore(cell + 2 * pitch, vfma(vmul(deviation, vset(before * share)), deviation, vload(cell + 2 * pitch)))
        j += LANES
        cell += LANES
    if statistic == Statistic.SMALL_CODES and note_row(record):
        empty_counters(record, pitch)


cdef inline bint add_values(
    Statistic statistic, CountJob job, Matrix block, Py_ssize_t first, const Workspace* work, Lookahead* ahead,
    Stream stream,
) noexcept nogil:
    """Add a dense block, which starts at row `first`, to any statistic but CODES. Return False for bad input."""
    cdef Check check = check_for(&job.rule, block.dtype)
    cdef const double* x = as_rows(block, &check, work, ahead)
    cdef Py_ssize_t n = block.columns, pitch = job.pitch, row, j
    cdef const double* weights = job.weights + first if job.weights and statistic != Statistic.SMALL_CODES else NULL
    cdef double** by_row = <double**>work.index
    cdef double* record
    cdef double weight, before
    if statistic in (Statistic.MOMENTS, Statistic.SMALL_CODES):
        # The core requires these flags already. Setting them as constants lets the compiler drop their branches.
        check.checked, check.whole, check.binarize = True, check.whole and statistic != Statistic.MOMENTS, False
    # While X streams past, the CPU does not fetch labels in time by itself, so fetch them four blocks ahead.
    prefetch_span(<const char*>(job.labels + first + 4 * block.rows), block.rows * sizeof(int32_t) + 63)
    for row in range(block.rows):
        by_row[row] = record_of(&job, first + row)
    by_row[block.rows] = NULL
    cdef double* next_record = by_row[0]
    for row in range(block.rows):
        record, next_record, weight = next_record, by_row[row + 1], weights[row] if weights else 1
        if not stream.itemsize:
            tick(ahead, n)
        if not record:
            pass
        elif weight > 0 and not (statistic == Statistic.MOMENTS and outweighs(weight, record[0])):
            add_dense_row(statistic, pitch, record, &check, x, n, weight, stream)
        elif not conform(check, x, work.temporary, n):
            return False
        elif weight > 0:
            before, record[0] = record[0], record[0] + weight
            for j in range(n):
                move_origin(record + WIDEST + j, pitch, work.temporary[j], before, weight)
        x, stream.at = x + n, stream.at + stream.row_step
    return has_passed(&check)


cdef bint add_codes(
    CountJob job, Matrix block, Py_ssize_t first, const Workspace* work, Lookahead ahead
) noexcept nogil:
    """Add a dense block, which starts at row `first`, to records of CODES. Return False for bad input."""
    cdef Py_ssize_t n = block.columns, row
    cdef const int32_t* slots = work.index
    cdef double* record
    cdef double weight
    if not find_slots(job.slots, &job.rule, block, work, &ahead):
        return False
    for row in range(first, first + block.rows):
        record, weight = record_of(&job, row), weight_of(&job, row)
        tick(&ahead, n)
        if record:
            add_at(record + WIDEST, slots, n, weight)
            record[0] += weight
        slots += n
    return True


cdef Py_ssize_t count_dense(const CountJob* job, const Matrix* X, const Workspace* work) noexcept nogil:
    """Count a dense matrix by blocks. Return ALL_READ, or the first row of a block with bad input."""
    cdef Py_ssize_t first = next_own_row(job, X, 0), step = block_rows(X), following
    cdef Lookahead ahead
    cdef Stream stream
    cdef Matrix block
    cdef bint is_good
    if X.column_step == 8 and not is_column_major(X):
        # Prefetch only 8 kB ahead, as for float32. More would push the records out of the cache.
        step = max(1, step // 2)
    while first < X.rows:
        block = dense_block(X, first, min(step, X.rows - first), 0, X.columns)
        following = next_own_row(job, X, first + block.rows)
        ahead, stream = look_at_rows(X, following, step, reading_work(&block)), stream_from(X, following)
        if job.statistic == Statistic.CODES:
            is_good = add_codes(job[0], block, first, work, ahead)
        elif job.statistic == Statistic.SMALL_CODES:
            is_good = add_values(Statistic.SMALL_CODES, job[0], block, first, work, &ahead, stream)
        elif job.statistic == Statistic.SUMS:
            is_good = add_values(Statistic.SUMS, job[0], block, first, work, &ahead, stream)
        elif job.statistic == Statistic.MAXIMA:
            is_good = add_values(Statistic.MAXIMA, job[0], block, first, work, &ahead, stream)
        else:
            is_good = add_values(Statistic.MOMENTS, job[0], block, first, work, &ahead, stream)
        if not is_good:
            return first
        first = following
    if job.statistic == Statistic.SMALL_CODES:
        empty_all_counters(job)
    return ALL_READ


cdef Py_ssize_t count_sparse(const CountJob* job, const Matrix* X, const Workspace* work) noexcept nogil:
    """Count a CSR matrix row by row. Return ALL_READ, or the first row with bad input."""
    cdef Py_ssize_t row, n
    cdef double* record
    for row in range(X.rows):
        record = record_of(job, row)
        if record:
            n = read_entries(X, row, &job.rule, NULL, 0, work)
            if n < 0:
                return row
            if weight_of(job, row) > 0:
                if not add_sparse_row(job, record, work.index, work.values, n, weight_of(job, row)):
                    return row
    return ALL_READ


cdef Py_ssize_t count(const CountJob* job, const Matrix* X, const Workspace* work) noexcept nogil:
    """Add the rows of X to their classes' records. Return ALL_READ, or a row at or before the first bad one."""
    return count_sparse(job, X, work) if X.indptr else count_dense(job, X, work)
