cimport cython


cdef class CellReader:
    cdef readonly Py_ssize_t width

    cdef bint read(self, value, double* out) except -1
    cdef bint read_gap(self, double* out) except -1


@cython.final
cdef class CellKeeper(CellReader):
    cdef list cells
    cdef type kind
    cdef bint keeps_blanks

    cdef object cell(self, double place)
    cdef int forget(self) except -1
