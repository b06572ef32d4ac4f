cimport cython

from contract cimport Corrections


@cython.final
cdef class CorrectionLookup:
    cdef Corrections corrections
    cdef list owners
