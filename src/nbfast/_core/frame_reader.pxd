cimport cython

from nbfast._core.row_reader cimport RowReader


@cython.final
cdef class FrameReader:
    cdef RowReader reader  # None for a matrix, whose columns are numbers in a fixed order
    cdef object names  # of a matrix's columns, as a list or a range
    cdef dict wanted  # the number of each of a table's columns among those that the reader has
    cdef object open_frame, named_row
    cdef Py_ssize_t features, most_rows

    cdef object read(self, source)
    cdef object plain_row(self, source)
