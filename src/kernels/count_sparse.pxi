# Counts CSR rows; see count.pxi for the records.

from libc.stdint cimport int32_t

from contract cimport ALL_READ, WIDEST, Matrix, Statistic, Tally, Workspace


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
