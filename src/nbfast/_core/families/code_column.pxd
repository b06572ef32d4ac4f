cimport cython
cimport numpy as cnp


@cython.final
cdef class CodeColumn:
    cdef cnp.ndarray table  # (1 + room, classes): the totals, and then the counts of each code
    cdef Py_ssize_t classes, room
    cdef readonly Py_ssize_t size
    # The rest is for a table's column. In a matrix, `codes` is None and each value is its own code.
    cdef readonly dict codes
    cdef set spellings
    cdef list categories, free_codes

    cdef int grow(self, Py_ssize_t room) except -1
    cdef Py_ssize_t next_code(self) except -1
    cdef int admit(self, tuple category) except -1
    cdef int drop(self, Py_ssize_t code) except -1

    cdef inline double* totals(self) noexcept:
        """Return the weight of each class's rows that have a value here."""
        return <double*>cnp.PyArray_DATA(self.table)

    cdef inline double* counts(self, double code) noexcept:
        """Return a code's count in each class."""
        return <double*>cnp.PyArray_DATA(self.table) + (1 + <Py_ssize_t>code) * self.classes

    cdef inline void add(self, double code, Py_ssize_t label, double weight) noexcept:
        """Add to a class's count of a code, and to its total."""
        cdef double* total = self.totals() + label
        self.counts(code)[label] += weight
        total[0] += weight
