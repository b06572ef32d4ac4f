# The counts of codes: a slot for each code of one feature after another's, with room for more where they are coming.

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t

from nbfast._core.arrays cimport copy_of_integers, doubles, integers, zero_table
from nbfast._core.families.arithmetic cimport grid_of
from nbfast._core.views cimport require

cnp.import_array()

MOST_CATEGORY_CELLS = MOST_CELLS


@cython.final
cdef class CodeTable:
    """Works in place on `counts`, (slots, classes), until it outgrows them. `rooms` has each feature's slots."""

    def __cinit__(self, cnp.ndarray counts not None, rooms):
        self.grid = grid_of(counts)
        self.counts = counts
        self.classes = counts.shape[1]
        self.rooms = copy_of_integers(rooms)
        self.features = len(self.rooms)
        self.starts = starts_of(self.rooms)
        self.slots = self.slot(self.features - 1, self.room(self.features - 1))
        require(self.slots == len(counts))

    cdef bint grow(self, const int64_t* wanted) except -1:
        """Give each feature room for so many codes, and return whether that has moved them."""
        cdef Py_ssize_t j, code, c
        for j in range(self.features):
            if wanted[j] > self.room(j):
                break
        else:
            return False
        cdef cnp.ndarray rooms = copy_of_integers(self.rooms)
        cdef Py_ssize_t slots = 0
        for j in range(self.features):
            if wanted[j] > self.room(j):
                integers(rooms)[j] = wanted[j] + wanted[j] // 2 + 4
            slots += integers(rooms)[j]
        cdef cnp.ndarray starts = starts_of(rooms), counts = zero_table(slots, self.classes)
        for j in range(self.features):
            for code in range(self.room(j)):
                for c in range(self.classes):
                    doubles(counts)[(integers(starts)[j] + code) * self.classes + c] = self.count(j, code, c)[0]
        self.grid = grid_of(counts)
        self.counts = counts
        self.starts = starts
        self.rooms = rooms
        self.slots = slots
        return True


cdef cnp.ndarray starts_of(cnp.ndarray rooms):
    """Return where each feature's slots begin."""
    cdef cnp.ndarray starts = copy_of_integers(rooms)
    cdef Py_ssize_t start = 0, j
    require(len(rooms) > 0)
    for j in range(len(rooms)):
        require(0 < integers(rooms)[j] <= 2 * MOST_CELLS)
        integers(starts)[j] = start
        start += integers(rooms)[j]
    return starts
