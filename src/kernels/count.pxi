# Adds rows to their classes' records, in row order and in float64. The planes of a record are:
#
#   SUMS     the sum of weight * x
#   MAXIMA   the largest x
#   CODES    the weight of each code of each feature, and last of the codes past them in a dense row.
#            For sparse input, code 0 holds the weight of all the others
#   MOMENTS  origin, mean and squared deviations by Welford's update. The origin is a value of the data and the
#            mean is relative to it, so a large offset costs no digits and a constant column stays exact.
#            For sparse input these cover the non-zeros alone, and a fourth plane holds their weight

from libc.stdint cimport int32_t

from contract cimport ALL_READ, WIDEST, Dtype, Matrix, Statistic, Tally, Workspace, block_rows, is_column_major


cdef inline void add_at(double* table, const int32_t* slots, Py_ssize_t n, double weight) noexcept nogil:
    # Four addresses at a time: where a host disables speculative store bypass, a load waits for the address of
    # every store before it, and one at a time would make a chain of them.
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


cdef inline bint outweighs(double weight, double before) noexcept nogil:
    return before * 1024 < weight


cdef inline void move_origin(double* cell, Py_ssize_t pitch, double x, double before, double weight) noexcept nogil:
    """Add the first value, or one so heavy that the earlier ones, which may lie far away, make a poor origin."""
    cdef double gap = cell[0] - x + cell[pitch], share = before / (before + weight)
    cell[0] = x
    if before > 0:
        cell[pitch] = gap * share
        cell[2 * pitch] += gap * (weight * share) * gap


cdef inline void add_dense_row(
    Statistic statistic, Py_ssize_t pitch, double* record, Check* check, const double* x, Py_ssize_t n, double weight,
    Lookahead* ahead,
) noexcept nogil:
    cdef double* cell = record + WIDEST
    cdef double before = record[0], share = weight / (before + weight) if statistic == Statistic.MOMENTS else 0
    cdef vec value, mean, deviation
    cdef Py_ssize_t j = 0
    record[0] = before + weight
    while j < n:
        tick_at(ahead, j, n)
        value = conformed(check, load_some(x + j, n - j))
        if statistic == Statistic.SUMS:
            vstore(cell, vfma(value, vset(weight), vload(cell)))
        elif statistic == Statistic.MAXIMA:
            vstore(cell, vmax(value, vload(cell)))
        else:
            mean = vload(cell + pitch)
            deviation = vsub(vsub(value, vload(cell)), mean)
            vstore(cell + pitch, vfma(deviation, vset(share), mean))
            vstore(cell + 2 * pitch, vfma(vmul(deviation, vset(before * share)), deviation, vload(cell + 2 * pitch)))
        j += LANES
        cell += LANES


cdef inline bint add_sparse_row(
    const Tally* tally, double* record, const int32_t* index, const double* x, Py_ssize_t n, double weight
) noexcept nogil:
    cdef double* plane = record + WIDEST
    cdef double* cell
    cdef Py_ssize_t pitch = tally.pitch, i
    cdef double before, share, deviation
    record[0] += weight
    if tally.statistic == Statistic.SUMS:
        for i in range(n):
            plane[index[i]] += weight * x[i]
    elif tally.statistic == Statistic.MAXIMA:
        for i in range(n):
            plane[index[i]] = max(plane[index[i]], x[i])
    elif tally.statistic == Statistic.CODES:
        for i in range(n):
            if x[i] > tally.slots.last_code[index[i]]:
                return False
            cell = plane + <Py_ssize_t>tally.slots.first[index[i]]
            cell[0] += weight
            cell[<Py_ssize_t>x[i]] += weight
    else:
        for i in range(n):
            cell = plane + index[i]
            before = cell[3 * pitch]
            cell[3 * pitch] = before + weight
            if outweighs(weight, before):
                move_origin(cell, pitch, x[i], before, weight)
                continue
            share = weight / (before + weight)
            deviation = x[i] - cell[0] - cell[pitch]
            cell[pitch] += deviation * share
            cell[2 * pitch] += deviation * (before * share) * deviation
    return True


cdef inline double* record_of(const Tally* tally, Py_ssize_t row) noexcept nogil:
    """NULL if the row is another thread's."""
    cdef Py_ssize_t label = tally.labels[row]
    return tally.records + label * tally.record_length if tally.first_class <= label < tally.end_class else NULL


cdef inline Py_ssize_t next_own_row(const Tally* tally, const Matrix* X, Py_ssize_t row) noexcept nogil:
    while row < X.rows and not record_of(tally, row):
        row += 1
    return row


cdef inline double weight_of(const Tally* tally, Py_ssize_t row) noexcept nogil:
    return tally.weights[row] if tally.weights else 1


cdef inline bint add_values(
    Statistic statistic, Tally tally, Check check, Matrix block, Py_ssize_t first, const Workspace* work,
    Lookahead ahead,
) noexcept nogil:
    cdef const double* x = as_doubles(block, work, &ahead)
    cdef Py_ssize_t n = block.columns, row, j
    cdef double* record
    cdef double weight
    for row in range(first, first + block.rows):
        record, weight = record_of(&tally, row), weight_of(&tally, row)
        if not record:
            pass
        elif weight > 0 and not (statistic == Statistic.MOMENTS and outweighs(weight, record[0])):
            add_dense_row(statistic, tally.pitch, record, &check, x, n, weight, &ahead)
        elif not conform(check, x, work.spare, n):
            return False
        elif weight > 0:
            for j in range(n):
                move_origin(record + WIDEST + j, tally.pitch, work.spare[j], record[0], weight)
            record[0] += weight
        x += n
    return has_passed(&check)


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


cdef Py_ssize_t count_dense(const Tally* tally, const Matrix* X, const Workspace* work) noexcept nogil:
    cdef Py_ssize_t first = next_own_row(tally, X, 0), step = block_rows(X), following
    cdef Check check = check_for(&tally.rule, X.dtype)
    cdef Lookahead ahead
    cdef Matrix block
    cdef bint is_good
    if X.dtype == Dtype.FLOAT64 and not is_column_major(X):  # 8 kB ahead, as with float32: more crowds out the records
        step = max(1, step // 2)
    while first < X.rows:
        block = dense_block(X, first, min(step, X.rows - first), 0, X.columns)
        following = next_own_row(tally, X, first + block.rows)
        ahead = look_at_rows(X, following, step, reading_work(&block))
        if tally.statistic == Statistic.CODES:
            is_good = add_codes(tally[0], block, first, work, ahead)
        elif tally.statistic == Statistic.SUMS:
            is_good = add_values(Statistic.SUMS, tally[0], check, block, first, work, ahead)
        elif tally.statistic == Statistic.MAXIMA:
            is_good = add_values(Statistic.MAXIMA, tally[0], check, block, first, work, ahead)
        else:
            is_good = add_values(Statistic.MOMENTS, tally[0], check, block, first, work, ahead)
        if not is_good:
            return first
        first = following
    return ALL_READ


cdef Py_ssize_t count_sparse(const Tally* tally, const Matrix* X, const Workspace* work) noexcept nogil:
    cdef Py_ssize_t row, n
    cdef double* record
    for row in range(X.rows):
        record = record_of(tally, row)
        if record:
            n = read_entries(X, row, &tally.rule, NULL, 0, work)
            if n < 0:
                return row
            if weight_of(tally, row) > 0:
                if not add_sparse_row(tally, record, work.index, work.values, n, weight_of(tally, row)):
                    return row
    return ALL_READ


cdef Py_ssize_t count(const Tally* tally, const Matrix* X, const Workspace* work) noexcept nogil:
    return count_sparse(tally, X, work) if X.indptr else count_dense(tally, X, work)
