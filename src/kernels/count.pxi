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

from contract cimport ALL_READ, WIDEST, Matrix, Statistic, Tally, Workspace, block_rows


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
    Statistic statistic, const Tally* tally, double* record, const double* x, Py_ssize_t n, double weight,
    const int32_t* slots, Lookahead* ahead,
) noexcept nogil:
    # The last vector runs into the next row. What it adds there lands in the planes' padding.
    cdef double* plane = record + WIDEST
    cdef double* means = plane + tally.pitch
    cdef double* squares = means + tally.pitch
    cdef double before = record[0], share
    cdef vec mean, deviation
    cdef Py_ssize_t j = 0
    record[0] = before + weight
    if statistic == Statistic.SUMS:
        while j < n:
            tick_at(ahead, j)
            vstore(plane + j, vfma(vload(x + j), vset(weight), vload(plane + j)))
            j += LANES
    elif statistic == Statistic.MAXIMA:
        while j < n:
            tick_at(ahead, j)
            vstore(plane + j, vmax(vload(x + j), vload(plane + j)))
            j += LANES
    elif statistic == Statistic.CODES:
        tick(ahead)
        add_at(plane, slots, n, weight)
    elif outweighs(weight, before):
        for j in range(n):
            move_origin(plane + j, tally.pitch, x[j], before, weight)
    else:
        share = weight / (before + weight)
        while j < n:
            tick_at(ahead, j)
            mean = vload(means + j)
            deviation = vsub(vsub(vload(x + j), vload(plane + j)), mean)
            vstore(means + j, vfma(deviation, vset(share), mean))
            vstore(squares + j, vfma(vmul(deviation, vset(before * share)), deviation, vload(squares + j)))
            j += LANES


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


cdef inline double weight_of(const Tally* tally, Py_ssize_t row) noexcept nogil:
    return tally.weights[row] if tally.weights else 1


cdef inline Py_ssize_t count_dense(
    Statistic statistic, Tally tally, const Matrix* X, const Workspace* work
) noexcept nogil:
    cdef Py_ssize_t first = 0, step = block_rows(X), n = X.columns, rows, row, ticks
    cdef double* record
    cdef const double* x
    cdef int32_t* slots
    cdef Lookahead ahead
    cdef Matrix block
    while first < X.rows:
        if not record_of(&tally, first):
            first += 1
            continue
        rows = min(step, X.rows - first)
        block = dense_block(X, first, rows, 0, n)
        ticks = reading_ticks(&block, &tally.rule) + rows * (1 + (n - 1) // VALUES_PER_TICK)
        ahead = look_at_rows(X, first + rows, rows, ticks)
        if not read_block(block, &tally.rule, work, &ahead):
            return first
        x, slots = work.values, work.index
        if statistic == Statistic.CODES:  # all rows first, so that no count waits for its address
            for row in range(rows):
                find_slots(&tally.slots, x + row * n, n, slots + row * n)
        for row in range(first, first + rows):
            record = record_of(&tally, row)
            if record and weight_of(&tally, row) > 0:
                add_dense_row(statistic, &tally, record, x, n, weight_of(&tally, row), slots, &ahead)
            x += n
            slots += n
        first += rows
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
    if X.indptr:
        return count_sparse(tally, X, work)
    if tally.statistic == Statistic.SUMS:
        return count_dense(Statistic.SUMS, tally[0], X, work)
    if tally.statistic == Statistic.MAXIMA:
        return count_dense(Statistic.MAXIMA, tally[0], X, work)
    if tally.statistic == Statistic.CODES:
        return count_dense(Statistic.CODES, tally[0], X, work)
    return count_dense(Statistic.MOMENTS, tally[0], X, work)
