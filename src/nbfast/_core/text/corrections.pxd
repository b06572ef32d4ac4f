cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t

from nbfast._core.text.cells cimport THETAS
from nbfast._core.text.formula cimport Formula


@cython.final
cdef class Corrector:
    cdef double theta[THETAS]
    cdef double curvature[THETAS][THETAS]
    cdef double unit, missed, doubt, usual_doubt
    cdef cnp.ndarray recent, arrivals, errors  # (classes,)
    cdef cnp.ndarray terms  # (classes, THETAS)
    cdef cnp.ndarray logs  # scratch

    cdef int add_classes(self, Py_ssize_t classes) except -1
    cdef void study(
        self, Formula formula, const int32_t* columns, Py_ssize_t n, Py_ssize_t length, int32_t label, double weight
    ) noexcept nogil
    cdef void take_back(self, Formula formula, int32_t label, double weight) noexcept
    cdef void set_theta_in_use(self, Formula formula) noexcept
