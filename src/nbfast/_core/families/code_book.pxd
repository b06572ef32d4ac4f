cimport cython

from nbfast._core.families.code_table cimport CodeTable


@cython.final
cdef class Category:
    cdef object value, spelling, caseless
    cdef Py_ssize_t code
    cdef Py_ssize_t joined  # the code of the spelling that stands for it, which may be its own
    cdef list twins  # None, or all that have its caseless text, in order


@cython.final
cdef class CodeBook:
    cdef readonly dict codes
    cdef list categories, free_codes
    cdef dict by_spelling, by_case
    cdef Py_ssize_t others_than_words

    cdef Py_ssize_t next_code(self) noexcept
    cdef int enter(self, Category category) except -1
    cdef int drop(self, Category category) except -1


cdef Py_ssize_t count_unjoined(list twins, CodeTable table, Py_ssize_t column) noexcept
cdef bint join(list twins, CodeTable table, Py_ssize_t column) noexcept
