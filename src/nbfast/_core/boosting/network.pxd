cimport cython
from libc.stdint cimport int32_t

from contract cimport Network


@cython.final
cdef class TermLayout:
    cdef Network network
    cdef int32_t[::1] sizes
    cdef int32_t[:, ::1] terms
    cdef Py_ssize_t features
    cdef readonly Py_ssize_t slots
