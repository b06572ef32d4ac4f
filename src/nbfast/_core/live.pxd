from libc.stdint cimport int32_t

from nbfast._core.families.counts cimport Counts
from nbfast._core.families.rows cimport Rows
from nbfast._core.reading.cell_readers cimport CellKeeper
from nbfast._core.reading.frame_reader cimport FrameReader
from nbfast._core.reading.row_reader cimport RowReader
from nbfast._core.scoring.scorer cimport Scorer


cdef class LiveModel:
    cdef readonly Counts counts
    cdef readonly tuple labels
    cdef dict positions
    cdef RowReader reader  # None unless the rows are a table's
    cdef CellKeeper texts  # None unless the rows are texts
    cdef FrameReader frames  # None for texts, and for a matrix whose columns have no names
    cdef Scorer kept_scorer
    cdef bint is_outdated  # the scorer has yet to catch up with a change
    cdef Py_ssize_t row_cost  # of an answer, against that of an ordinary row
    cdef Py_ssize_t rows_served  # since the last change

    cdef Rows read_example(self, row, label, weight)
    cdef Rows read_examples(self, X, y, classes)
    cdef Rows read_checked(self, source, const int32_t[::1] labels, const double[::1] weights)
    cdef int tidy(self) except -1
    cdef Scorer scorer(self)
    cdef bint is_worth_fixing(self, Py_ssize_t rows) noexcept
