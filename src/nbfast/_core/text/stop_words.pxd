cimport cython
from libc.stdint cimport uint8_t

from nbfast._core.text.tokenizer cimport LONGEST_NGRAM, Tokens
from nbfast._core.text.vocabulary cimport Vocabulary


cdef struct HeldTokens:  # the end of a batch, which may begin a phrase that the next batch completes
    Py_ssize_t count
    Py_ssize_t starts[LONGEST_NGRAM]
    Py_ssize_t ends[LONGEST_NGRAM]


@cython.final
cdef class StopWords:
    cdef Vocabulary vocabulary
    cdef const uint8_t[::1] is_stop
    cdef Py_ssize_t longest

    cdef void drop(self, Tokens* tokens, HeldTokens* held, bint is_last) noexcept nogil
    cdef Py_ssize_t phrase_length(self, const Tokens* tokens, Py_ssize_t first, Py_ssize_t end) noexcept nogil
