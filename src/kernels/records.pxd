# Finds and updates the records that counting fills, in float64.
#
# A record holds one class's statistics: WIDEST doubles that begin with its total weight, and then planes of `pitch`
# doubles. A cell is the place of one feature or code in a plane. For each statistic, the planes hold:
#
#   SUMS         The sum of weight * x.
#   MAXIMA       The largest x.
#   CODES        The weight of each code of each feature. A last cell takes the codes of a dense row that have no slot.
#                For sparse input, the cell of code 0 holds the weight of all the feature's other codes.
#   SMALL_CODES  The counters and counts that small_codes.pxd describes.
#   MOMENTS      The origin, the mean and the squared deviations, by Welford's update. The origin is a value of the data
#                and the mean is relative to it, so a large offset costs no digits and a constant column stays exact.
#                For sparse input these cover the non-zeros alone, and a fourth plane holds their weight.

from libc.stdint cimport int32_t

from contract cimport WIDEST, CountJob, Matrix, Statistic


cdef inline double* record_of(const CountJob* job, Py_ssize_t row) noexcept nogil:
    """Return the record that a row is added to, or NULL if another thread counts the row's class."""
    cdef Py_ssize_t label = job.labels[row]
    cdef double* table = job.records + ((job.first_turn + row) & (job.tables - 1)) * job.table_length
    return table + label * job.record_length if job.first_class <= label < job.end_class else NULL


cdef inline double weight_of(const CountJob* job, Py_ssize_t row) noexcept nogil:
    """Return a row's sample weight, which is 1 if the job has no weights."""
    return job.weights[row] if job.weights else 1


cdef inline Py_ssize_t next_own_row(const CountJob* job, const Matrix* X, Py_ssize_t row) noexcept nogil:
    """Return the first row from `row` on that this thread counts, or X.rows if there is none."""
    while row < X.rows and not record_of(job, row):
        row += 1
    return row


cdef inline bint outweighs(double weight, double before) noexcept nogil:
    """Return whether a row's weight is over 1024 times the total weight before it, so the origin should move."""
    return before * 1024 < weight


cdef inline void move_origin(double* cell, Py_ssize_t pitch, double x, double before, double weight) noexcept nogil:
    """Add x to a cell of moments and make it the origin, as earlier and far lighter values may lie far away."""
    cdef double gap = cell[0] - x + cell[pitch], share = before / (before + weight)
    cell[0] = x
    if before > 0:
        cell[pitch] = gap * share
        cell[2 * pitch] += gap * (weight * share) * gap


cdef inline void add_at(double* table, const int32_t* slots, Py_ssize_t n, double weight) noexcept nogil:
    """Add a weight to each of n slots of a table."""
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


cdef inline bint add_sparse_row(
    const CountJob* job, double* record, const int32_t* index, const double* x, Py_ssize_t n, double weight
) noexcept nogil:
    """Add the n entries of a sparse row to a record. Return False for a code that has no slot."""
    cdef double* plane = record + WIDEST
    cdef double* cell
    cdef Py_ssize_t pitch = job.pitch, i
    cdef double before, share, deviation
    record[0] += weight
    if job.statistic == Statistic.SUMS:
        for i in range(n):
            plane[index[i]] += weight * x[i]
    elif job.statistic == Statistic.MAXIMA:
        for i in range(n):
            plane[index[i]] = max(plane[index[i]], x[i])
    elif job.statistic == Statistic.CODES:
        for i in range(n):
            if x[i] > job.slots.last_code[index[i]]:
                return False
            cell = plane + <Py_ssize_t>job.slots.first[index[i]]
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
