cimport cython
from libc.stdint cimport int32_t

from contract cimport Output, Tables
from nbfast._core.text.analyzer cimport Analyzer, Reading
from nbfast._core.text.cells cimport CellStore
from nbfast._core.text.formula cimport Formula
from nbfast._core.text.lifts cimport Lifts
from nbfast._core.text.texts cimport Texts
from nbfast._core.text.tokenizer cimport Text


@cython.final
cdef class TextScorer:
    cdef Analyzer analyzer
    cdef Formula formula
    cdef CellStore store
    cdef const double[::1] idf
    cdef const double[:, ::1] table  # the rows of all features if it `is_dense`, and then those of the folded words
    cdef const int32_t[::1] folded_rows  # each node's row among the folded words', or -1
    cdef bint binary, sublinear, has_idf, by_length, has_pieces, is_dense, has_folded
    cdef int norm
    cdef const Lifts* lifts  # Unless it is dense, a fixed model keeps these once that pays.
    cdef object kept_lifts
    cdef Py_ssize_t work_before_keeping

    cdef int expect(self, Py_ssize_t characters) except -1
    cdef int read(self, Text text, Reading* reading, double scale) except -1 nogil
    cdef double read_nodes(self, Text text, Reading* reading) except -1 nogil
    cdef int add_pieces(self, Reading* reading) except -1 nogil
    cdef void weigh(self, Reading* reading, double scale) noexcept nogil
    cdef int add_terms(self, Reading* reading, double* scores) except -1 nogil
    cdef int add_cells(self, Reading* reading, double* scores) except -1 nogil
    cdef int set_terms(self, Text text, double* terms) except -1 nogil
    cdef int score_text(self, const Tables* tables, Text text, const Output* out, Reading* reading) except -1 nogil
    cdef int score_one(self, const Tables* tables, source, const Output* out) except -1
    cdef int score_many(self, const Tables* tables, Texts texts, Output out) except -1
