# Counts dense rows, a cache-sized block at a time; see count.pxi for the records.
#
# Where a host disables speculative store bypass, a load waits for the address of every store before it. So the loops
# find addresses early: a row's record during the row before, and four slots at a time.

from libc.stdint cimport int32_t

from contract cimport ALL_READ, WIDEST, Matrix, Statistic, Tally, Workspace, block_rows, is_column_major


cdef inline void add_dense_row(
    Statistic statistic, Py_ssize_t pitch, double* record, Check* check, const double* x, Py_ssize_t n, double weight,
    Stream stream,
) noexcept nogil:
    cdef double* cell = record + WIDEST
    cdef double before = record[0], share = weight / (before + weight) if statistic == Statistic.MOMENTS else 0
    cdef vec value, mean, deviation
    cdef Py_ssize_t j = 0
    record[0] = before + weight
    while j < n:
        follow(&stream, j, 4 if statistic == Statistic.MOMENTS else 2)  # its three planes miss the most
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
    if statistic == Statistic.SMALL_CODES:
        end_small_codes(record, pitch)


cdef inline bint add_values(
    Statistic statistic, Tally tally, Matrix block, Py_ssize_t first, const Workspace* work, Lookahead* ahead,
    Stream stream,
) noexcept nogil:
    cdef Check check = check_for(&tally.rule, block.dtype)
    cdef const double* x = as_rows(block, &check, work, ahead)
    cdef Py_ssize_t n = block.columns, pitch = tally.pitch, row, j
    cdef const double* weights = tally.weights + first if tally.weights and statistic != Statistic.SMALL_CODES else NULL
    cdef double** by_row = <double**>work.index
    cdef double* record
    cdef double weight, before
    if statistic in (Statistic.MOMENTS, Statistic.SMALL_CODES):  # as the core requires; constants compile away
        check.checked, check.whole, check.binarize = True, check.whole and statistic != Statistic.MOMENTS, False
    # While X streams past, the CPU does not fetch labels in time by itself. These are for four blocks on.
    prefetch_span(<const char*>(tally.labels + first + 4 * block.rows), block.rows * sizeof(int32_t) + 63)
    for row in range(block.rows):
        by_row[row] = record_of(&tally, first + row)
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
        elif not conform(check, x, work.spare, n):
            return False
        elif weight > 0:
            before, record[0] = record[0], record[0] + weight
            for j in range(n):
                move_origin(record + WIDEST + j, pitch, work.spare[j], before, weight)
        x, stream.at = x + n, stream.at + stream.row_step
    return has_passed(&check)


cdef inline void add_at(double* table, const int32_t* slots, Py_ssize_t n, double weight) noexcept nogil:
    cdef Py_ssize_t i = 0, a, b, c, d
    while i + 4 <= n:
        a, b, c, d = slots[i], slots[i + 1], slots[i + 2], slots[i + 3]
        table[a] += weight
        table[b] += weight
        table[c] += weight
        table[d] += weight
        i += 4
    for i in range(i, n):
        table[slots[i]] += weight


cdef bint add_codes(Tally tally, Matrix block, Py_ssize_t first, const Workspace* work, Lookahead ahead) noexcept nogil:
    cdef Py_ssize_t n = block.columns, row
    cdef const int32_t* slots = work.index
    cdef double* record
    cdef double weight
    if not find_slots(tally.slots, &tally.rule, block, work, &ahead):
        return False
    for row in range(first, first + block.rows):
        record, weight = record_of(&tally, row), weight_of(&tally, row)
        tick(&ahead, n)
        if record:
            add_at(record + WIDEST, slots, n, weight)
            record[0] += weight
        slots += n
    return True


cdef inline Py_ssize_t next_own_row(const Tally* tally, const Matrix* X, Py_ssize_t row) noexcept nogil:
    while row < X.rows and not record_of(tally, row):
        row += 1
    return row


cdef Py_ssize_t count_dense(const Tally* tally, const Matrix* X, const Workspace* work) noexcept nogil:
    cdef Py_ssize_t first = next_own_row(tally, X, 0), step = block_rows(X), following
    cdef Lookahead ahead
    cdef Stream stream
    cdef Matrix block
    cdef bint is_good
    if X.column_step == 8 and not is_column_major(X):  # 8 kB ahead, as with float32: more crowds out the records
        step = max(1, step // 2)
    while first < X.rows:
        block = dense_block(X, first, min(step, X.rows - first), 0, X.columns)
        following = next_own_row(tally, X, first + block.rows)
        ahead, stream = look_at_rows(X, following, step, reading_work(&block)), stream_from(X, following)
        if tally.statistic == Statistic.CODES:
            is_good = add_codes(tally[0], block, first, work, ahead)
        elif tally.statistic == Statistic.SMALL_CODES:
            is_good = add_values(Statistic.SMALL_CODES, tally[0], block, first, work, &ahead, stream)
        elif tally.statistic == Statistic.SUMS:
            is_good = add_values(Statistic.SUMS, tally[0], block, first, work, &ahead, stream)
        elif tally.statistic == Statistic.MAXIMA:
            is_good = add_values(Statistic.MAXIMA, tally[0], block, first, work, &ahead, stream)
        else:
            is_good = add_values(Statistic.MOMENTS, tally[0], block, first, work, &ahead, stream)
        if not is_good:
            return first
        first = following
    if tally.statistic == Statistic.SMALL_CODES:
        empty_all_counters(tally)
    return ALL_READ
