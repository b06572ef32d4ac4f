cimport numpy as cnp

from contract cimport Mode


cdef struct Moment:  # of one numeric column in one class, as in _statistics/moments.py
    double weight, origin, offset, squares


cdef class TableLearner:
    cdef readonly cnp.ndarray weights, moments, counts, totals
    cdef readonly bint is_float32
    cdef cnp.ndarray given_prior, starts
    cdef tuple labels, keys, codes, places
    cdef dict positions
    cdef Py_ssize_t classes, numeric, categorical, rows_served
    cdef double alpha, prior_alpha, var_smoothing, ddof
    cdef bint is_matrix, can_score

    cdef bint learn(self, row, label, weight) except -1
    cdef object answer(self, row, Mode mode)
