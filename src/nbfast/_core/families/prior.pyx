# What each class's score begins from.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from nbfast._core.arrays cimport as_table, doubles, zeros
from nbfast._core.families.arithmetic cimport check_finite, total_of
from nbfast._core.views cimport require

cnp.import_array()


@cython.final
cdef class Prior:
    """`logs` are those given, or else follow the classes' `weights` plus `alpha`. `bias` and `fallback` are a plan's.

    With `needs_rows`, a class without rows is ruled out, as a Gaussian model has no density for it. With `is_ignored`
    the others begin level, as in the complement model, where such a class would otherwise fit well.
    """

    def __cinit__(
        self, cnp.ndarray weights not None, logs, double alpha=0, *, bint needs_rows=False, bint is_ignored=False
    ):
        cdef cnp.npy_intp classes = len(weights)
        self.weights = as_table(weights)
        require(weights.ndim == 1 and classes > 0)
        self.alpha = alpha
        self.is_given = logs is not None
        self.needs_rows = needs_rows
        self.is_ignored = is_ignored
        self.logs = zeros(classes) if logs is None else np.array(logs, np.float64)
        require(self.logs.ndim == 1 and len(self.logs) == classes)
        self.bias = zeros(classes)
        self.fallback = zeros(classes)
        self.is_possible = cnp.PyArray_ZEROS(1, &classes, cnp.NPY_BOOL, False)
        self.refresh()

    cdef int refresh(self) except -1:
        """Catch up with the weights, in place."""
        cdef const double* weights = doubles(self.weights)
        cdef double* logs = doubles(self.logs)
        cdef double* bias = doubles(self.bias)
        cdef uint8_t* is_possible = <uint8_t*>cnp.PyArray_DATA(self.is_possible)
        cdef Py_ssize_t classes = cnp.PyArray_DIM(self.weights, 0), c
        cdef double total = total_of(weights, 1, classes) + classes * self.alpha
        cdef bint has_any_prior = False, is_any_possible = False
        if not self.is_given:
            check_finite(total)
            for c in range(classes):
                logs[c] = log_share(weights[c] + self.alpha, total, classes)
        for c in range(classes):
            bias[c] = 0 if self.is_ignored else logs[c]
            if self.needs_rows and not weights[c]:
                bias[c] = -INFINITY
            is_possible[c] = bias[c] > -INFINITY
            is_any_possible |= is_possible[c]
            has_any_prior |= logs[c] > -INFINITY
        if not has_any_prior:
            raise ValueError("The prior must leave some class possible.")
        for c in range(classes):
            doubles(self.fallback)[c] = bias[c] if is_any_possible and not self.is_ignored else logs[c]
        return 0
