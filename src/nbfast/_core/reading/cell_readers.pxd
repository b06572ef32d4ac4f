cdef class CellReader:
    cdef readonly Py_ssize_t width

    cdef bint read(self, value, double* out) except -1
