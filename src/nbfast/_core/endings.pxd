cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t

from contract cimport Mode


cdef class Ending:
    cdef Mode mode  # of the numbers that it starts from
    cdef readonly Py_ssize_t classes
    cdef readonly object dtype  # of one row's result

    cdef void finish(self, const double* numbers, Py_ssize_t rows, char* result) noexcept nogil


@cython.final
cdef class DecisionRule(Ending):
    cdef readonly tuple labels, actions
    cdef const double[:, ::1] costs
    cdef const double[::1] thresholds
    cdef bint has_costs
    cdef Py_ssize_t last_action

    cdef int32_t action(self, const double* chances) noexcept nogil
