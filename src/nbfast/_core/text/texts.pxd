cimport cython

from nbfast._core.text.tokenizer cimport Text


@cython.final
cdef class Texts:
    cdef list strings
    cdef bytearray memory
    cdef Text* views
    cdef Py_ssize_t count, characters
