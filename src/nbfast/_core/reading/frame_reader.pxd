from contract cimport Dtype


cdef struct Numbers:  # in memory, without nulls
    Dtype dtype
    const char* first
    Py_ssize_t step, count

cdef class Filling:
    cdef Py_ssize_t rows

    cdef list columns_of(self, list names)
    cdef bint put(self, Py_ssize_t column, Py_ssize_t row, value) except -1
    cdef bint put_numbers(self, Py_ssize_t column, Py_ssize_t row, Numbers numbers) except -1
    cdef bint takes_times(self, Py_ssize_t column) noexcept
    cdef object result(self)


cdef class FrameReader:
    cdef object open_frame, named_row
    cdef Py_ssize_t most_rows
    cdef list array_names

    cdef object read(self, source)
    cdef Filling filling(self, Py_ssize_t rows)
    cdef object plain_row(self, source)
