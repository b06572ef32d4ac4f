cimport numpy as cnp
from libc.math cimport fabs
from libc.stdint cimport uint64_t

from contract cimport Matrix
from nbfast._core.families.rows cimport Rows


cdef class Family:
    cdef readonly Py_ssize_t features, classes
    cdef readonly Py_ssize_t size  # about how many numbers its statistics have
    cdef cnp.ndarray weights  # of the model's classes. They change after the family does
    cdef Py_ssize_t first  # where its features begin in a row that is learnt
    cdef public Py_ssize_t first_scored  # where those of its block begin in a row that is scored
    cdef bint takes_sparse
    cdef bint is_reshaped  # its arrays, or how they are read, no longer fit the last plan
    cdef bint is_recoded  # some value no longer has the code that it had
    cdef bint is_wasteful  # most of its memory is what unlearning has left behind

    cdef bint reserve(self, Rows rows) except -1
    cdef void add(self, Rows rows) noexcept
    cdef bint holds(self, Rows row) except -1
    cdef void take_back(self, Rows row) noexcept
    cdef int tidy(self) except -1

    cdef void survey(self) noexcept
    cdef int lay_out(self) except -1
    cdef int estimate_classes(self) except -1
    cdef int estimate_rows(self, const Matrix* X) except -1
    cpdef int estimate_features(self) except -1
    cpdef int refresh(self) except -1


cdef class ColumnFamily(Family):
    cdef readonly cnp.ndarray present  # (classes, features), the weight of the rows that have a value
    cdef readonly cnp.ndarray has_gaps, lone_values
    cdef readonly cnp.ndarray scored, flagged  # the columns that its own block scores, and those that are flags
    cdef readonly cnp.ndarray flag_shares, flag_table
    cdef double alpha

    cdef double lone_value(self, Py_ssize_t column) noexcept
    cdef bint holds_gaps(self, Rows row) noexcept
    cdef void to_shares(
        self, double* counts, const double* totals, Py_ssize_t step, Py_ssize_t categories
    ) noexcept nogil


cdef inline uint64_t bits_of(double value) noexcept:
    """Return a number's bits, which for positive ones sort as they do. Checks on these compile to vectors."""
    return (<const uint64_t*>&value)[0]


cdef inline bint are_ordinary(const double* values, Py_ssize_t count) noexcept:
    """Return whether each number is 0, or so far from the ends of float64's range that no variance can leave it."""
    cdef uint64_t size, faults = 0  # a difference that is negative sets the top bit
    cdef Py_ssize_t i
    for i in range(count):
        size = bits_of(fabs(values[i]))
        faults |= (bits_of(1e50) - size) | ((size - bits_of(1e-50)) & (0 - size))
    return not faults >> 63


cdef inline bint are_within(const double* values, Py_ssize_t count, double most, bint whole) noexcept:
    """Return whether each number lies from 0 to `most`, and is whole if it must be."""
    cdef uint64_t faults = 0
    cdef double rounder = 4503599627370496.0 if whole else 0  # adding 2^52 drops a fraction
    cdef double value
    cdef Py_ssize_t i
    for i in range(count):
        value = values[i] + 0.0  # which turns -0.0 into 0.0
        faults |= (bits_of(value) | (bits_of(most) - bits_of(value))) >> 63
        faults |= bits_of(value + rounder - rounder - value)
    return not faults
