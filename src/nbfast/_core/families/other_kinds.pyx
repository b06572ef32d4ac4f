# The family of a column whose kind has no compiled one. Its statistics are the kind's own, and are swapped whole.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.string cimport memcpy

from nbfast._core.arrays cimport doubles
from nbfast._core.families.family cimport ColumnFamily
from nbfast._core.families.rows cimport Rows
from nbfast._core.families.subtraction cimport residue
from nbfast._core.reading.cell_readers cimport CellKeeper
from nbfast._core.views cimport require

cnp.import_array()


@cython.final
cdef class OtherColumn(ColumnFamily):
    """`changed(statistics, cells, labels, weights, is_unlearnt)` returns new statistics, or None to decline."""

    cdef readonly object statistics
    cdef readonly CellKeeper keeper
    cdef object changed, next_statistics
    cdef cnp.ndarray next_present

    def __init__(self, weights, statistics, changed):
        ColumnFamily.__init__(self, weights, np.array(statistics.weights, np.float64).reshape(-1, 1), 0)
        self.statistics = statistics
        self.changed = changed
        self.keeper = CellKeeper(object, True)

    cdef bint prepare(self, Rows rows, bint is_unlearnt) except -1:
        """Work out the statistics after a change, and return whether that went well."""
        cdef Py_ssize_t i
        cells = [self.keeper.cell(rows.values[i * rows.width + self.first]) for i in range(rows.count)]
        labels = np.array([rows.labels[i] for i in range(rows.count)], np.int32)
        weights = np.array([rows.weights[i] for i in range(rows.count)])
        self.next_statistics = self.changed(self.statistics, cells, labels, weights, is_unlearnt)
        if self.next_statistics is None:
            return False
        self.next_present = np.array(self.next_statistics.weights, np.float64)
        require(cnp.PyArray_SIZE(self.next_present) == self.classes)
        return True

    cdef bint reserve(self, Rows rows) except -1:
        return self.prepare(rows, False)

    cdef void add(self, Rows rows) noexcept:
        # The old statistics are freed later, as that may run Python code.
        self.statistics, self.next_statistics = self.next_statistics, self.statistics
        memcpy(doubles(self.present), doubles(self.next_present), self.classes * sizeof(double))

    cdef bint holds(self, Rows row) except -1:
        cdef double most = doubles(self.weights)[row.labels[0]] - row.weights[0] + residue(row.weights[0])
        return self.prepare(row, True) and doubles(self.next_present)[row.labels[0]] <= most

    cdef void take_back(self, Rows row) noexcept:
        self.add(row)

    cdef int tidy(self) except -1:
        self.next_statistics = None
        return self.keeper.forget()
