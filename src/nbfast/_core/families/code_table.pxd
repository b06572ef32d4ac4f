cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t

from nbfast._core.families.arithmetic cimport Grid, at, total_of

cdef enum:
    MOST_CELLS = 100_000_000  # classes by categories of all columns: 800 MB a table


@cython.final
cdef class CodeTable:
    cdef readonly cnp.ndarray counts, starts, rooms
    cdef Grid grid
    cdef Py_ssize_t features, classes, slots

    cdef bint grow(self, const int64_t* wanted) except -1

    cdef inline Py_ssize_t room(self, Py_ssize_t feature) noexcept nogil:
        """Return how many codes a feature has room for."""
        return (<const int64_t*>cnp.PyArray_DATA(self.rooms))[feature]

    cdef inline Py_ssize_t slot(self, Py_ssize_t feature, Py_ssize_t code) noexcept nogil:
        """Return the slot of a feature's code."""
        return (<const int64_t*>cnp.PyArray_DATA(self.starts))[feature] + code

    cdef inline double* count(self, Py_ssize_t feature, Py_ssize_t code, Py_ssize_t label) noexcept nogil:
        """Return the place of a code's count in a class."""
        return at(self.grid, self.slot(feature, code), label)

    cdef inline double total(self, Py_ssize_t feature, Py_ssize_t code) noexcept nogil:
        """Return a code's count in all classes."""
        return total_of(self.count(feature, code, 0), self.grid.class_step, self.classes)
