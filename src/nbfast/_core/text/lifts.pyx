# The lifts of a sparse text model, laid out for scoring.
#
# Most features have one cell, which lies in the feature's *head*, so they cost one cache miss. A feature with many has
# a row with a lift for every class. A fixed model keeps this for all its features. A live one lays it out for each
# text, which gives the same bits.

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from nbfast._core.families.word_weights cimport Method
from nbfast._core.scratch cimport allocate, padded
from nbfast._core.text.cells cimport Cell, size_of
from nbfast._core.text.formula cimport LOGS_AT_ONCE, Formula
from nbfast._core.views cimport require


cdef extern from "bits.h" nogil:
    void prefetch(const void* address)

cdef enum:
    AHEAD = 24  # the heads that are on their way from memory while one is read

cdef struct Room:
    Py_ssize_t rows, cells, shared, bytes


@cython.final
cdef class KeptLifts:
    """The lifts of all a fixed formula's features."""

    def __cinit__(self, Formula formula not None):
        cdef const int32_t[::1] columns = np.arange(formula.store.columns + 1, dtype=np.int32)
        require(not formula.store.sizes)
        cdef Room room = room_for(formula, &columns[0], formula.store.columns)
        self.memory = np.empty(room.bytes, np.uint8)  # NumPy asks the system for huge pages
        with nogil:
            fill(formula, &columns[0], formula.store.columns, room, &self.memory[0], &self.lifts)


cdef inline bint has_row(Py_ssize_t size, Py_ssize_t classes) noexcept nogil:
    """Return whether so many cells are quicker to add as a whole row."""
    return (size > 1) & (4 * size >= classes)


cdef Room room_for(Formula formula, const int32_t* columns, Py_ssize_t n) noexcept nogil:
    """Return what the lifts of some columns take, with the scratch to work them out."""
    cdef Py_ssize_t classes = formula.classes, size, i
    cdef Room room = Room(rows=0, cells=0, shared=n if formula.method == Method.COMPLEMENT else 0, bytes=0)
    for i in range(n):
        prefetch(formula.store.starts + columns[i])
    for i in range(n):
        size = size_of(formula.store, columns[i])
        prefetch(formula.store.cells + formula.store.starts[columns[i]])
        room.rows += has_row(size, classes)
        room.cells += 0 if size <= 1 or has_row(size, classes) else size
    cdef Py_ssize_t numbers = room.rows * classes + room.shared + padded(LOGS_AT_ONCE + classes)
    room.bytes = n * sizeof(Head) + room.cells * sizeof(Lift) + numbers * sizeof(double)
    return room


cdef void* lay_out(Formula formula, const int32_t* columns, Py_ssize_t n, Lifts* lifts) except NULL nogil:
    """Set the lifts of some columns, in their order. Return the memory that they point into, for `PyMem_RawFree`."""
    cdef Room room = room_for(formula, columns, n)
    cdef void* memory = allocate(room.bytes)
    fill(formula, columns, n, room, memory, lifts)
    return memory


cdef void fill(
    Formula formula, const int32_t* columns, Py_ssize_t n, Room room, void* memory, Lifts* lifts
) noexcept nogil:
    """Work out the lifts of some columns in the memory that they need."""
    cdef Py_ssize_t classes = formula.classes, at_once = max(1, LOGS_AT_ONCE // classes), logs_end = 0, size, i, j
    cdef uint32_t rows = 0, used = 0
    cdef double* logs = NULL
    cdef const Cell* cells
    cdef double shared
    lifts.heads = <Head*>memory
    lifts.cells = <Lift*>(lifts.heads + n)
    lifts.rows = <double*>(lifts.cells + room.cells)
    lifts.shared = lifts.rows + room.rows * classes if room.shared else NULL
    memset(lifts.rows, 0, room.rows * classes * sizeof(double))
    for i in range(n):
        if i == logs_end:
            logs = lifts.rows + room.rows * classes + room.shared
            logs_end = min(i + at_once, n)
            formula.take_logs(columns + i, logs_end - i, logs)
        cells = formula.store.cells + formula.store.starts[columns[i]]
        size = size_of(formula.store, columns[i])
        shared = formula.to_lifts(columns[i], logs)
        if lifts.shared:
            lifts.shared[i] = shared
        lifts.heads[i].size = <int32_t>size
        if size == 1:
            lifts.heads[i].payload.lift = logs[0]
            lifts.heads[i].label = cells[0].label
        elif has_row(size, classes):
            for j in range(size):
                lifts.rows[rows * classes + cells[j].label] = logs[j]
            lifts.heads[i].payload.first = rows
            lifts.heads[i].size = -1
            rows += 1
        else:
            for j in range(size):
                lifts.cells[used + j] = Lift(lift=logs[j], label=cells[j].label)
            lifts.heads[i].payload.first = used
            used += <uint32_t>size
        logs += size


cdef double add_lifts(
    const Lifts* lifts, Py_ssize_t classes, const int32_t* places, const double* values, Py_ssize_t n, int32_t* scratch,
    double* scores,
) noexcept nogil:
    """Add the lifts of the heads at n places, each times its value. Return the sum of their shared parts.

    The heads are sorted by their kind first, without a branch, into 3 n numbers of `scratch`.
    """
    cdef int32_t* singles = scratch
    cdef int32_t* rows = scratch + n
    cdef int32_t* others = scratch + 2 * n
    cdef Py_ssize_t single_count = 0, row_count = 0, other_count = 0, i, j
    cdef const Head* head
    cdef const Lift* cells
    cdef const double* row
    cdef double value, shared = 0
    for i in range(min(n, AHEAD)):
        prefetch(lifts.heads + places[i])
    for i in range(n):
        prefetch(lifts.heads + places[min(i + AHEAD, n - 1)])
        head = lifts.heads + places[i]
        singles[single_count] = rows[row_count] = others[other_count] = <int32_t>i
        single_count += head.size == 1
        row_count += head.size < 0
        other_count += head.size > 1
    for i in range(single_count):
        head = lifts.heads + places[singles[i]]
        scores[head.label] += values[singles[i]] * head.payload.lift
    for i in range(-AHEAD // 2, other_count):
        if i + AHEAD // 2 < other_count:
            head = lifts.heads + places[others[i + AHEAD // 2]]
            prefetch(lifts.cells + head.payload.first)
            prefetch(lifts.cells + head.payload.first + head.size - 1)
        if i >= 0:
            head = lifts.heads + places[others[i]]
            cells = lifts.cells + head.payload.first
            value = values[others[i]]
            for j in range(head.size):
                scores[cells[j].label] += value * cells[j].lift
    for i in range(-AHEAD // 2, row_count):
        if i + AHEAD // 2 < row_count:
            row = lifts.rows + lifts.heads[places[rows[i + AHEAD // 2]]].payload.first * classes
            for j in range(4):  # the CPU follows a longer row by itself
                prefetch(row + min(8 * j, classes - 1))
        if i >= 0:
            row = lifts.rows + lifts.heads[places[rows[i]]].payload.first * classes
            value = values[rows[i]]
            for j in range(classes):
                scores[j] += value * row[j]
    if lifts.shared:
        for i in range(n):
            shared += values[i] * lifts.shared[places[i]]
    return shared
