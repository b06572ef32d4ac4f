cimport cython
from libc.stdint cimport int32_t

from contract cimport Output, Tables
from nbfast._core.analyzer cimport Analyzer, Reading
from nbfast._core.tokenizer cimport Text
from nbfast._core.vocabulary cimport Vocabulary


@cython.final
cdef class Texts:
    cdef list strings
    cdef bytearray memory
    cdef Text* views
    cdef Py_ssize_t count


@cython.final
cdef class TextScorer:
    cdef Analyzer analyzer
    cdef Vocabulary vocabulary
    cdef const int32_t[::1] columns
    cdef const double[::1] idf, joint_bias, empty_bias
    cdef bint binary, sublinear, has_columns, has_idf
    cdef int norm
    cdef double temperature

    cdef void weigh(self, Reading* reading, double scale) noexcept nogil
    cdef int score_text(self, const Tables* tables, Text text, const Output* out, Reading* reading) except -1 nogil
    cdef int score_one(self, const Tables* tables, source, const Output* out) except -1
    cdef int score_many(self, const Tables* tables, Texts texts, Output out) except -1
