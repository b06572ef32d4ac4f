cimport cython

from contract cimport Output, Tables
from nbfast._core.text.analyzer cimport Analyzer, Reading
from nbfast._core.text.cells cimport CellStore
from nbfast._core.text.formula cimport Formula
from nbfast._core.text.tokenizer cimport Text


@cython.final
cdef class Texts:
    cdef list strings
    cdef bytearray memory
    cdef Text* views
    cdef Py_ssize_t count, characters


@cython.final
cdef class TextScorer:
    cdef Analyzer analyzer
    cdef Formula formula
    cdef CellStore store
    cdef const double[::1] idf
    cdef const double[:, ::1] table
    cdef bint binary, sublinear, has_idf, by_length, has_table
    cdef int norm
    # Without a dense table, these keep the lift of each cell and the shared part of each column once that pays.
    cdef const double* lifts
    cdef const double* shared
    cdef object kept_weights
    cdef Py_ssize_t work_before_keeping

    cdef int expect(self, Py_ssize_t characters) except -1
    cdef int add_terms(self, const Reading* reading, double* scores) except -1 nogil
    cdef int add_cells(self, const Reading* reading, double* scores) except -1 nogil
    cdef bint set_odds(self, const Reading* reading, int label, int against, double* odds) except -1 nogil
    cdef void weigh(self, Reading* reading, double scale) noexcept nogil
    cdef int set_terms(self, Text text, double* terms) except -1 nogil
    cdef int score_text(self, const Tables* tables, Text text, const Output* out, Reading* reading) except -1 nogil
    cdef int score_one(self, const Tables* tables, source, const Output* out) except -1
    cdef int score_many(self, const Tables* tables, Texts texts, Output out) except -1
