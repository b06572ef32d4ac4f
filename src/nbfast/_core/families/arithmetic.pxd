# Arithmetic that the families share.

cimport numpy as cnp
from libc.math cimport fabs, isfinite, log

from nbfast._core.dispatch cimport kernels

cdef enum:
    LOGS_AT_ONCE = 256
    SPARE_LANES = 8


cdef struct Grid:  # A table with a number for each feature and class, in any layout.
    double* data
    Py_ssize_t feature_step, class_step


cdef Grid grid_of(cnp.ndarray table) except *


cdef inline double* at(Grid grid, Py_ssize_t feature, Py_ssize_t label) noexcept nogil:
    """Return the place of one feature in one class."""
    return grid.data + feature * grid.feature_step + label * grid.class_step


cdef inline double total_of(const double* values, Py_ssize_t step, Py_ssize_t n) noexcept nogil:
    """Return the sum of n values that lie a step apart."""
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(n):
        total += values[i * step]
    return total


cdef inline double gap_between(double weight, double present) noexcept nogil:
    """Return the weight of a class's rows that have no value in a column, without the residue of rounding."""
    return weight - present if weight - present > 1e-10 * weight else 0


cdef inline double smoothed_share(double count, double total, double alpha, double categories) noexcept nogil:
    """Return a category's probability in a class."""
    return (count + alpha) / (total + alpha * categories)


cdef inline void take_logs(double* values, Py_ssize_t n) noexcept nogil:
    """Replace n numbers that are not negative by their logarithms."""
    cdef double logs[LOGS_AT_ONCE + SPARE_LANES]
    cdef Py_ssize_t count, i
    while n > 0:
        count = min(n, <Py_ssize_t>LOGS_AT_ONCE)
        for i in range(count):
            logs[i] = values[i]
        kernels.take_logs(logs, count)
        for i in range(count):
            values[i] = logs[i] if fabs(logs[i]) < 700 else log(values[i])  # the kernel clips what lies further out
        values += count
        n -= count


cdef int refuse_overflow() except -1


cdef inline int check_finite(double total) except -1:
    """Raise the error about overflow unless a total is finite."""
    return 0 if isfinite(total) else refuse_overflow()
