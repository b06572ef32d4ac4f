cimport cython
cimport numpy as cnp
from libc.math cimport sqrt
from libc.stdint cimport int32_t

from nbfast._core.text.cells cimport Cell, CellStore


cdef enum Method:
    MULTINOMIAL, COMPLEMENT, BERNOULLI, CORRECTED


@cython.final
cdef class Formula:
    cdef readonly CellStore store
    cdef tuple arguments  # of its constructor, for a pickle
    cdef Method method
    cdef Py_ssize_t classes
    cdef double alpha, unit
    cdef readonly double temperature
    cdef double theta[4]
    cdef bint is_calibrated, has_impossible
    cdef cnp.ndarray given_prior, offsets
    cdef readonly cnp.ndarray prior, bias, joint_bias, empty_bias
    cdef cnp.ndarray bases, class_factors

    cdef int refresh(self) except -1
    cdef void weigh_classes(self) noexcept nogil
    cdef Py_ssize_t take_logs(self, const int32_t* columns, Py_ssize_t n, double* logs) noexcept nogil
    cdef double to_lifts(self, Py_ssize_t column, double* logs) noexcept nogil
    cdef int fill_rows(self, const int32_t* columns, Py_ssize_t n, double* rows) except -1 nogil


cdef struct Spread:  # how the corrected model weighs one feature
    double specificity  # g, on the counts
    double on_errors  # g / sqrt(t + 1)


cdef inline Spread spread_of(const Cell* cells, Py_ssize_t size, double unit) noexcept nogil:
    """Return a feature's factors in the corrected model, where a text of weight `unit` counts as one."""
    cdef double total = 0, squares = 0, count, per_unit = 1 / unit
    cdef Py_ssize_t i
    for i in range(size):
        count = cells[i].count * per_unit
        total, squares = total + count, squares + count * count
    cdef double specificity = sqrt(squares) / (total + 1)
    return Spread(specificity=specificity, on_errors=specificity / sqrt(total + 1))
