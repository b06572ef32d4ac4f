# Adds rows to their classes' records, in row order and in float64. The planes of a record are:
#
#   SUMS         the sum of weight * x
#   MAXIMA       the largest x
#   CODES        the weight of each code of each feature, and last of the codes past them in a dense row.
#                For sparse input, code 0 holds the weight of all the others
#   SMALL_CODES  as small_codes.pxi says
#   MOMENTS      origin, mean and squared deviations by Welford's update. The origin is a value of the data and the
#                mean is relative to it, so a large offset costs no digits and a constant column stays exact.
#                For sparse input these cover the non-zeros alone, and a fourth plane holds their weight

from contract cimport Matrix, Tally, Workspace


cdef inline bint outweighs(double weight, double before) noexcept nogil:
    return before * 1024 < weight


cdef inline void move_origin(double* cell, Py_ssize_t pitch, double x, double before, double weight) noexcept nogil:
    """Add the first value, or one so heavy that the earlier ones, which may lie far away, make a poor origin."""
    cdef double gap = cell[0] - x + cell[pitch], share = before / (before + weight)
    cell[0] = x
    if before > 0:
        cell[pitch] = gap * share
        cell[2 * pitch] += gap * (weight * share) * gap


cdef inline double* record_of(const Tally* tally, Py_ssize_t row) noexcept nogil:
    """NULL if the row is another thread's."""
    cdef Py_ssize_t label = tally.labels[row]
    cdef double* table = tally.records + ((tally.first_turn + row) & (tally.tables - 1)) * tally.table_length
    return table + label * tally.record_length if tally.first_class <= label < tally.end_class else NULL


cdef inline double weight_of(const Tally* tally, Py_ssize_t row) noexcept nogil:
    return tally.weights[row] if tally.weights else 1


cdef Py_ssize_t count(const Tally* tally, const Matrix* X, const Workspace* work) noexcept nogil:
    return count_sparse(tally, X, work) if X.indptr else count_dense(tally, X, work)
