cimport cython
cimport numpy as cnp

from contract cimport Matrix, Mode, Tables
from nbfast._core.families.counts cimport Counts
from nbfast._core.reading.frame_reader cimport FrameReader
from nbfast._core.reading.row_reader cimport RowReader
from nbfast._core.scoring.endings cimport Ending
from nbfast._core.scoring.tables cimport BlockTables
from nbfast._core.text.text_scorer cimport TextScorer


@cython.final
cdef class Scorer:
    cdef readonly object plan, source
    cdef readonly tuple labels
    cdef readonly Counts counts  # None unless the plan is a live model's
    cdef BlockTables whole
    cdef Tables tables
    cdef RowReader reader  # None unless the rows are a table's
    cdef FrameReader frames  # None if the rows are texts
    cdef TextScorer text  # None unless the rows are texts
    cdef object kept_explainer
    cdef bint keeps_float32, has_names, has_tried_screen
    cdef bint is_complete  # all of the plan's tables are up to date
    cdef bint is_explainer_outdated
    cdef cnp.ndarray classes
    cdef list owners  # of the memory that `tables` points into
    cdef Py_ssize_t small_values, small_rows

    cdef int refresh(self) except -1
    cpdef int complete(self) except -1
    cpdef double work(self, double stored, double rows) noexcept
    cdef object answer_batch(self, const Matrix* X, text, Mode mode, Ending ending)
    cdef object answer_texts(self, source, Mode mode, Ending ending)
    cdef object answer_row(self, const Matrix* X, text, Mode mode, Ending ending)

    cdef inline bint is_small(self, const Matrix* X) noexcept:
        """Return whether scoring X takes too little time to be worth releasing the GIL or waking a thread."""
        return X.stored <= self.small_values and X.rows <= self.small_rows
