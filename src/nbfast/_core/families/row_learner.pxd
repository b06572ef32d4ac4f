cimport cython
cimport numpy as cnp
from libc.math cimport fabs, log
from libc.stdint cimport uint64_t

from contract cimport Mode
from nbfast._core.reading.frame_reader cimport FrameReader


cdef enum:
    INLINE_VALUES = 40

cdef struct Entries:  # one row
    const double* values
    const Py_ssize_t* features  # NULL if the row has a value for each feature
    Py_ssize_t count
    bint is_float32


@cython.final
cdef class Rows:
    cdef double* values
    cdef Py_ssize_t* features  # NULL unless the rows are sparse
    cdef Py_ssize_t* bounds  # where each sparse row's entries begin, and the last one's end
    cdef Py_ssize_t count, width, stored
    cdef bint is_float32
    cdef list new_categories  # None if there are none
    cdef void* heap  # NULL if the rows fit in the next field
    cdef double inline_values[INLINE_VALUES]

    cdef inline Entries row(self, Py_ssize_t i) noexcept:
        """Return one of the rows."""
        cdef Entries row
        row.values, row.features, row.count = self.values + i * self.width, NULL, self.width
        if self.features:
            row.values, row.features = self.values + self.bounds[i], self.features + self.bounds[i]
            row.count = self.bounds[i + 1] - self.bounds[i]
        row.is_float32 = self.is_float32
        return row


cdef class RowLearner:
    cdef readonly cnp.ndarray weights
    cdef public bint is_float32
    cdef FrameReader frames  # None for a matrix whose columns have no names
    cdef readonly Py_ssize_t features, most_values
    cdef cnp.ndarray class_array, given_prior
    cdef tuple labels
    cdef dict positions
    cdef Py_ssize_t classes, terms_served
    cdef double prior_alpha
    cdef bint is_matrix, takes_sparse, gives_probabilities

    cdef bint change(self, row, label, weight, bint is_unlearnt) except -1
    cdef bint learn_batch(self, X, y, classes) except -1
    cdef object answer(self, row, Mode mode, const double* terms)
    cdef object answer_batch(self, X)
    cdef double prior(self, Py_ssize_t label) noexcept

    # A subclass supplies these.
    cdef bint read(self, row, double* values, Rows rows, bint is_learnt) except -1
    cdef bint takes(self, const double* values, Py_ssize_t count) noexcept
    cdef bint make_room(self, Rows rows) except -1
    cdef void add(self, const Entries* row, Py_ssize_t label, double weight) noexcept
    cdef bint take_back(self, const Entries* row, Py_ssize_t label, double weight) except -1
    cdef bint score(self, const Entries* row, double* scores) noexcept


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
    """Return whether each number lies from 0 to `most`, and is whole if it must be. -0.0 fails."""
    cdef uint64_t faults = 0
    cdef double rounder = 4503599627370496.0 if whole else 0  # adding 2^52 drops a fraction
    cdef Py_ssize_t i
    for i in range(count):
        faults |= (bits_of(values[i]) | (bits_of(most) - bits_of(values[i]))) >> 63
        faults |= bits_of(values[i] + rounder - rounder - values[i])
    return not faults


cdef inline bint leaves_much(double whole, double taken) noexcept:
    """Return whether a subtraction leaves so much that its rounding cannot matter."""
    return whole - taken > 0.01 * whole


cdef inline void multiply(double* score, double* product, double factor) noexcept:
    """Multiply a product by a factor, and move its logarithm to the score before it can leave float64's range."""
    product[0] *= factor
    if not 1e-150 < product[0] < 1e150:
        score[0], product[0] = score[0] + log(product[0]), 1
