# The layout of a table that holds the codes of one feature after another's, and then one blank slot.

cimport cython
cimport numpy as cnp
from libc.stdint cimport INT32_MAX

from contract cimport WIDEST
from nbfast._core.arrays cimport doubles, hold, zero_table
from nbfast._core.views cimport require

cnp.import_array()


@cython.final
cdef class CodeLayout:
    """Each feature has `sizes` codes from its start on. Further ones, up to `accepted`, take the slot at `width`."""

    def __cinit__(self, starts, sizes, accepted, Py_ssize_t width):
        self.features = len(sizes)
        self.width = width
        require(self.features > 0 and width < INT32_MAX)
        self.owners = []
        self.starts = <const cnp.int64_t*>hold(self.owners, starts, cnp.NPY_INT64, (self.features,))
        self.sizes = <const cnp.int64_t*>hold(self.owners, sizes, cnp.NPY_INT64, (self.features,))
        self.accepted = <const double*>hold(self.owners, accepted, cnp.NPY_DOUBLE, (self.features,))
        self.by_feature = zero_table(3, self.features + 4 * WIDEST)
        self.slots.first = doubles(self.by_feature)
        self.slots.last_code = self.slots.first + self.by_feature.shape[1]
        self.slots.last_accepted = self.slots.last_code + self.by_feature.shape[1]
        self.slots.blank = width
        self.refresh()

    cdef int refresh(self) except -1:
        """Catch up with the arrays, which a live model changes in place."""
        cdef Py_ssize_t length = self.by_feature.shape[1], j
        cdef double* first = doubles(self.by_feature)
        cdef double* last_code = first + length
        cdef double* last_accepted = last_code + length
        for j in range(self.features):
            require(0 < self.sizes[j] <= self.width and 0 <= self.starts[j] <= self.width - self.sizes[j])
            first[j] = self.starts[j]
            last_code[j] = self.sizes[j] - 1
            last_accepted[j] = self.accepted[j] - 1
        for j in range(self.features, length):
            first[j] = first[j - self.features]
            last_code[j] = last_code[j - self.features]
            last_accepted[j] = last_accepted[j - self.features]
        return 0
