cimport cython
cimport numpy as cnp

from contract cimport Matrix
from nbfast._core.families.prior cimport Prior
from nbfast._core.families.rows cimport Rows


@cython.final
cdef class Counts:
    cdef readonly cnp.ndarray weights
    cdef tuple families
    cdef Prior prior
    cdef Py_ssize_t features
    cdef bint takes_sparse
    cdef readonly bint is_wasteful  # so that it is time for a new live model

    cdef Py_ssize_t size(self) noexcept
    cdef bint add(self, Rows rows) except -1
    cdef bint take_back(self, Rows row) except -1
    cdef bint tidy(self) except -1
    cdef bint is_reshaped(self) noexcept
    cdef int refresh(self) except -1
    cdef int estimate(self, const Matrix* X) except -1
