cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t

from contract cimport Matrix, Mode


cdef class Ending:
    cdef Mode mode  # of the numbers that it starts from
    cdef readonly Py_ssize_t classes
    cdef readonly object dtype  # of one row's result

    cdef int finish(self, const Matrix* X, const double* numbers, Py_ssize_t rows, char* result) except -1 nogil
    cdef object answer(self, const Matrix* X, const double* numbers)


@cython.final
cdef class DecisionRule(Ending):
    cdef readonly tuple labels, actions
    cdef const int64_t[::1] bounds, truths  # the costs that were given, by action, as a CSR matrix
    cdef const double[::1] costs
    cdef const double[::1] thresholds
    cdef bint has_costs
    cdef Py_ssize_t last_action

    cdef int32_t cheapest(self, const double* chances) noexcept nogil
    cdef int32_t action(self, const double* chances) noexcept nogil
