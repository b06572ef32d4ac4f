# The family of a live model's texts, for `TextNB` and for a table's column. learner.pyx has the counts themselves.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from nbfast._core.arrays cimport doubles
from nbfast._core.families.family cimport ColumnFamily
from nbfast._core.families.rows cimport Rows
from nbfast._core.reading.cell_readers cimport CellKeeper
from nbfast._core.text.analyzer cimport Reading, add_up, close_reading, drop_repeats, open_reading
from nbfast._core.text.formula cimport Formula
from nbfast._core.text.learner cimport Example, TextLearner
from nbfast._core.text.pieces cimport add_new_pieces
from nbfast._core.text.tokenizer cimport view_text
from nbfast._core.text.vocabulary cimport extended
from nbfast._core.views cimport require

cnp.import_array()

cdef enum:
    KEPT_ENTRIES = 1 << 14  # Room for more is given back after the change that needed it.


@cython.final
cdef class TextFamily(ColumnFamily):
    """Keeps a learner's formula up to date. It may share the learner with the family that it replaces.

    In a table, a blank text is a missing value.
    """

    cdef readonly TextLearner learner
    cdef readonly Formula formula
    cdef readonly CellKeeper keeper
    # The texts of the present change, and the entries that those point into.
    cdef cnp.ndarray example_memory, column_memory, value_memory
    cdef Py_ssize_t example_count, entry_count

    def __init__(self, weights, Formula formula not None, *, bint is_column):
        self.learner = <TextLearner?>formula.store
        ColumnFamily.__init__(self, weights, self.learner.weights[formula.order].reshape(-1, 1), 0)
        self.formula = formula
        self.keeper = CellKeeper(str, not is_column)
        self.tidy()

    cdef inline Example* examples(self) noexcept:
        """Return the texts of the present change."""
        return <Example*>cnp.PyArray_DATA(self.example_memory)

    cdef inline int32_t* columns(self) noexcept:
        """Return the features of those texts."""
        return <int32_t*>cnp.PyArray_DATA(self.column_memory)

    cdef int read(self, Rows rows) except -1:
        """Turn the rows' texts into examples. Their new nodes are no features until they are counted."""
        cdef Py_ssize_t i, first = 0
        self.example_count = self.entry_count = 0
        if len(self.example_memory) < rows.count * <Py_ssize_t>sizeof(Example):
            self.example_memory = np.empty(rows.count * sizeof(Example), np.uint8)
        for i in range(rows.count):
            text = self.keeper.cell(rows.values[i * rows.width + self.first])
            if text is not None and rows.weights[i]:
                self.read_text(text, rows.labels[i], rows.weights[i])
        for i in range(self.example_count):  # only now have the entries stopped moving
            self.examples()[i].columns = self.columns() + first
            self.examples()[i].values = NULL if self.learner.is_binary else doubles(self.value_memory) + first
            first += self.examples()[i].count
        return 0

    cdef int read_text(self, text, int32_t label, double weight) except -1:
        """Add one example, and its entries."""
        cdef Reading reading
        cdef Py_ssize_t used = self.entry_count, room, length
        prepared = self.learner.analyzer.prepared(text)
        open_reading(&reading)
        try:
            self.learner.analyzer.read(view_text(prepared), self.learner.vocabulary, True, False, &reading)
            if self.learner.is_binary:
                drop_repeats(&reading)
            else:
                add_up(&reading)
            length = reading.count
            if self.learner.has_pieces:
                add_new_pieces(&reading, self.learner.vocabulary)
            if (used + reading.count) * <Py_ssize_t>sizeof(double) > len(self.value_memory):
                room = 2 * (used + reading.count)
                self.column_memory = extended(self.column_memory, used * sizeof(int32_t), room * sizeof(int32_t))
                self.value_memory = extended(self.value_memory, used * sizeof(double), room * sizeof(double))
            memcpy(self.columns() + used, reading.index, reading.count * sizeof(int32_t))
            memcpy(doubles(self.value_memory) + used, reading.values, reading.count * sizeof(double))
        finally:
            close_reading(&reading)
        self.examples()[self.example_count] = Example(
            columns=NULL, values=NULL, count=reading.count, length=length, weight=weight,
            label=self.formula.own_number(label),
        )
        self.example_count += 1
        self.entry_count += reading.count
        return 0

    cdef bint reserve(self, Rows rows) except -1:
        self.read(rows)
        self.learner.reserve(self.formula, self.examples(), self.example_count)
        return True

    cdef void add(self, Rows rows) noexcept:
        cdef Py_ssize_t i
        for i in range(self.example_count):
            self.learner.add(self.formula, self.examples() + i)
        self.follow_weights(rows)

    cdef bint holds(self, Rows row) except -1:
        require(row.count == 1)
        self.read(row)
        self.learner.add_columns()
        return self.learner.holds(self.formula, self.examples()) if self.example_count else self.holds_gaps(row)

    cdef void take_back(self, Rows row) noexcept:
        if self.example_count:
            self.learner.take_back(self.formula, self.examples())
        self.follow_weights(row)

    cdef inline void follow_weights(self, Rows rows) noexcept:
        """Copy the learner's weights of the rows' classes."""
        cdef const double* weights = doubles(self.learner.weights)
        cdef Py_ssize_t i
        for i in range(rows.count):
            doubles(self.present)[rows.labels[i]] = weights[self.formula.own_number(rows.labels[i])]

    cdef int tidy(self) except -1:
        self.keeper.forget()
        self.learner.sweep()
        self.size = self.learner.live_cells + self.learner.columns
        self.is_wasteful = self.learner.is_wasteful()
        if self.value_memory is None or self.entry_count > KEPT_ENTRIES:
            self.example_memory = self.column_memory = self.value_memory = np.empty(0, np.uint8)
        return 0

    cdef int estimate_classes(self) except -1:
        return self.learner.refresh(self.formula)
