cimport cython
cimport numpy as cnp
from libc.stdint cimport int32_t, uint64_t

from nbfast._core.text.formula cimport Formula


cdef enum:
    REMEMBERED_ERRORS = 8

cdef struct Lesson:  # What one text taught, for a weight of 1, so that it can be taken back.
    int32_t label
    float miss  # 1 less its label's share of the recent texts
    float gradient[4]  # the one that gives the step that theta took, which its bound at 0 may have cut short
    int32_t error_labels[REMEMBERED_ERRORS]
    float errors[REMEMBERED_ERRORS]  # the largest ones


@cython.final
cdef class Corrector:
    cdef double theta[4]
    cdef double curvature[4][4]
    cdef double missed, recent_misses, prior_misses, unit
    cdef cnp.ndarray recent, terms, errors  # (classes,), (classes, 4) and (classes,)
    cdef cnp.ndarray logs  # scratch
    cdef cnp.ndarray keys, lessons  # a ring of the latest texts. A key of 0 marks an empty place
    cdef Py_ssize_t next_lesson

    cdef int make_room(self) except -1
    cdef int add_classes(self, Py_ssize_t classes) except -1
    cdef void study(
        self, Formula formula, const int32_t* columns, Py_ssize_t n, Py_ssize_t length, int32_t label, double weight,
        uint64_t key,
    ) noexcept nogil
    cdef double take_back(self, Formula formula, int32_t label, double weight, uint64_t key) noexcept
    cdef void set_theta_in_use(self, Formula formula) noexcept
