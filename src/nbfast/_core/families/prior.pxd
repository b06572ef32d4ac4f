cimport cython
cimport numpy as cnp
from libc.math cimport log


@cython.final
cdef class Prior:
    cdef readonly cnp.ndarray logs, bias, fallback, is_possible
    cdef cnp.ndarray weights
    cdef double alpha
    cdef bint is_given, needs_rows, is_ignored

    cdef int refresh(self) except -1


cdef inline double log_share(double weight, double total, Py_ssize_t classes) noexcept nogil:
    """Return the log of a class's share of the weight. Without any weight, the shares are equal."""
    return log(weight / total if total else 1.0 / classes)
