# The families' shared arithmetic, for whole arrays.

import numpy as np

cimport numpy as cnp

from nbfast._core.arrays cimport doubles
from nbfast._core.families.subtraction cimport covers, less, residue
from nbfast._core.views cimport require

cnp.import_array()

RESIDUE = residue(1)
OVERFLOW = "The values or weights are too large: their statistics overflow float64. Scale them down."


cdef int refuse_overflow() except -1:
    """Raise the error about overflow."""
    raise ValueError(OVERFLOW)


cdef Grid grid_of(cnp.ndarray table) except *:
    """Describe an array of (features, classes), which must outlive the result."""
    require(table.ndim == 2 and cnp.PyArray_TYPE(table) == cnp.NPY_DOUBLE and cnp.PyArray_ISBEHAVED_RO(table))
    return Grid(
        data=doubles(table),
        feature_step=cnp.PyArray_STRIDE(table, 0) // <Py_ssize_t>sizeof(double),
        class_step=cnp.PyArray_STRIDE(table, 1) // <Py_ssize_t>sizeof(double),
    )


def subtracted(ours, theirs):
    """Return ours - theirs, with what rounding leaves as zero. Return None if anything would be negative."""
    require(ours.shape == theirs.shape)
    result = np.array(ours, np.float64, order="C")
    cdef double[::1] left = result.reshape(-1)
    cdef const double[::1] taken = np.ascontiguousarray(theirs, np.float64).reshape(-1)
    cdef bint is_covered = True
    cdef Py_ssize_t i
    with nogil:
        for i in range(left.shape[0]):
            if taken[i]:
                is_covered &= covers(left[i], taken[i])
                left[i] = less(left[i], taken[i])
    return result if is_covered else None
