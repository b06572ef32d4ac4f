cimport cython
cimport numpy as cnp
from libc.math cimport sqrt
from libc.stdint cimport int32_t

from nbfast._core.families.word_weights cimport Method
from nbfast._core.text.cells cimport THETAS, Cell, CellStore


cdef enum:
    LOGS_AT_ONCE = 2048  # that are taken together, and then stay in cache


@cython.final
cdef class Formula:
    cdef readonly CellStore store
    cdef tuple arguments  # of its constructor, for a pickle
    cdef Method method
    cdef Py_ssize_t classes
    cdef double alpha, unit
    cdef readonly double temperature
    cdef double theta[THETAS]
    cdef bint is_calibrated, has_impossible
    cdef cnp.ndarray given_prior, offsets
    cdef readonly cnp.ndarray prior, bias, joint_bias, empty_bias
    cdef readonly cnp.ndarray order  # the store's number for each class, as a learner numbers them as they come
    cdef cnp.ndarray positions  # the reverse
    cdef bint is_reordered
    cdef readonly cnp.ndarray bases  # by the store's numbers, as are the next two
    cdef cnp.ndarray class_factors, all_absent

    cdef int refresh(self) except -1
    cdef void weigh_classes(self) noexcept nogil
    cdef Py_ssize_t take_logs(self, const int32_t* columns, Py_ssize_t n, double* logs) noexcept nogil
    cdef double to_lifts(self, Py_ssize_t column, double* logs) noexcept nogil
    cdef int fill_rows(self, const int32_t* columns, Py_ssize_t n, double* rows) except -1 nogil

    cdef inline int32_t own_number(self, Py_ssize_t position) noexcept nogil:
        """Return the store's number for a class."""
        return (<const int32_t*>cnp.PyArray_DATA(self.order))[position]

    cdef inline int32_t position(self, Py_ssize_t own_number) noexcept nogil:
        """Return the position among the classes of one that the store numbers."""
        return (<const int32_t*>cnp.PyArray_DATA(self.positions))[own_number]


cdef struct Spread:  # how the corrected model weighs one feature
    double specificity  # g, on the counts
    double on_errors  # g / sqrt(t + 1)


cdef inline Spread spread_of(const Cell* cells, Py_ssize_t size, double unit) noexcept nogil:
    """Return a feature's factors in the corrected model, where a text of weight `unit` counts as one."""
    cdef double total = 0, squares = 0, count, per_unit = 1 / unit
    cdef Py_ssize_t i
    for i in range(size):
        count = cells[i].count * per_unit
        total += count
        squares += count * count
    cdef double specificity = sqrt(squares) / (total + 1)
    return Spread(specificity=specificity, on_errors=specificity / sqrt(total + 1))
