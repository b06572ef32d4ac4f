cimport cython

from contract cimport Slots


@cython.final
cdef class CodeLayout:
    cdef Slots slots
    cdef double[:, ::1] by_feature
    cdef readonly Py_ssize_t features, width
    cdef readonly object accepted
