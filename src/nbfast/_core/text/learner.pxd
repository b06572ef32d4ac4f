cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t

from nbfast._core.text.analyzer cimport Analyzer
from nbfast._core.text.cells cimport Cell, CellStore
from nbfast._core.text.corrections cimport Corrector
from nbfast._core.text.formula cimport Formula


cdef struct Example:  # A text that has been read.
    const int32_t* columns  # its distinct tokens and n-grams, and then any pieces, which may repeat
    const double* values  # NULL if each counts once
    Py_ssize_t count
    Py_ssize_t length  # its distinct tokens and n-grams before any pruning
    double weight
    int32_t label


@cython.final
cdef class TextLearner(CellStore):
    cdef Analyzer analyzer
    cdef readonly Corrector corrector  # None unless the model is the corrected one
    cdef bint is_binary, has_pieces
    cdef int32_t* uses  # how many n-grams each node is a part of
    cdef cnp.ndarray column_memory, cell_memory
    cdef Py_ssize_t column_room, cell_room, cells_used, packed_cells, live_cells, removed_nodes, swept_columns

    cpdef int refresh(self, Formula formula) except -1
    cdef bint is_wasteful(self) noexcept
    cdef int reserve(self, Formula formula, const Example* examples, Py_ssize_t count) except -1
    cdef void add(self, Formula formula, const Example* example) noexcept
    cdef bint holds(self, Formula formula, const Example* example) noexcept
    cdef void take_back(self, Formula formula, const Example* example) noexcept
    cdef int sweep(self) except -1
    cdef int add_columns(self) except -1
    cdef void set_column_memory(self, cnp.ndarray memory) noexcept
    cdef int grow_cells(self, Py_ssize_t more) except -1
    cdef Py_ssize_t most_new_cells(self, const Example* examples, Py_ssize_t count, Py_ssize_t classes) except -1
    cdef Py_ssize_t place_of(self, Py_ssize_t column, int32_t label) noexcept
    cdef Cell* find_cell(self, Py_ssize_t column, int32_t label) noexcept
    cdef Cell* cell_for(self, Py_ssize_t column, int32_t label) noexcept
    cdef void add_errors(self, Py_ssize_t column) noexcept
    cdef bint holds_absences(self, const Example* example) noexcept
    cdef void remove_if_unused(self, Py_ssize_t node) noexcept
