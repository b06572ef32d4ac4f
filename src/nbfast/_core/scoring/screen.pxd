cimport cython
cimport numpy as cnp

from contract cimport Tables


@cython.final
cdef class Screen:
    cdef Tables tables
    cdef cnp.ndarray memory


cdef Screen screen_for(const Tables* model)
