# The layout of a table that holds the codes of one feature after another's, and then one blank slot.

import numpy as np

cimport cython
from libc.stdint cimport INT32_MAX

from contract cimport WIDEST
from nbfast._core.views cimport require


@cython.final
cdef class CodeLayout:
    """`sizes` is each feature's number of codes. Further codes, up to `accepted` of them, take the blank slot."""

    def __cinit__(self, sizes, accepted):
        sizes = np.array(sizes, np.int32)
        require(sizes.ndim == 1 and sizes.min() > 0 and sizes.sum(dtype=np.int64) < INT32_MAX)
        self.features, self.width, self.accepted = sizes.size, sizes.sum(), np.broadcast_to(accepted, sizes.size)
        by_feature = np.array([sizes.cumsum() - sizes, sizes - 1, self.accepted - 1], np.float64)
        self.by_feature = by_feature.take(np.arange(self.features + 4 * WIDEST) % self.features, axis=1)
        self.slots.first, self.slots.last_code = &self.by_feature[0, 0], &self.by_feature[1, 0]
        self.slots.last_accepted, self.slots.blank = &self.by_feature[2, 0], self.width
