cimport cython
cimport numpy as cnp

from contract cimport Slots


@cython.final
cdef class CodeLayout:
    cdef Slots slots
    cdef cnp.ndarray by_feature
    cdef list owners
    cdef const cnp.int64_t* starts
    cdef const cnp.int64_t* sizes
    cdef const double* accepted
    cdef readonly Py_ssize_t features, width

    cdef int refresh(self) except -1
