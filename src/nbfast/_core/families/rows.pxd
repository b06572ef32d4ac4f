cimport cython
from libc.stdint cimport int32_t

from contract cimport Matrix

cdef enum:
    INLINE_NUMBERS = 64


cdef struct Entries:  # one row
    const double* values
    const Py_ssize_t* features  # NULL if the row has a value for each feature
    Py_ssize_t count


@cython.final
cdef class Rows:
    cdef double* values
    cdef Py_ssize_t* features  # NULL unless the rows are sparse
    cdef Py_ssize_t* bounds  # where each sparse row's entries begin, and the last one's end
    cdef int32_t* labels  # positions among the classes
    cdef double* weights
    cdef Py_ssize_t count, width, stored
    cdef bint is_float32
    cdef void* heap  # NULL if the rows fit in the next field
    cdef double inline_numbers[INLINE_NUMBERS]

    cdef inline Entries row(self, Py_ssize_t i) noexcept:
        """Return one of the rows."""
        if not self.features:
            return Entries(values=self.values + i * self.width, features=NULL, count=self.width)
        return Entries(
            values=self.values + self.bounds[i],
            features=self.features + self.bounds[i],
            count=self.bounds[i + 1] - self.bounds[i],
        )


cdef Rows dense_rows(Py_ssize_t count, Py_ssize_t width)
cdef Rows rows_of_matrix(const Matrix* X, bint may_stay_sparse)
