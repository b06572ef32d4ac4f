cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from nbfast._core.text.formula cimport Formula


cdef union Payload:
    double lift  # of a feature's only cell
    uint32_t first  # of a feature's several, among the rows or the cells

cdef struct Head:
    Payload payload
    int32_t label  # of the only cell
    int32_t size  # the number of cells, or -1 for a row with a lift for every class

cdef struct Lift:
    double lift
    int32_t label

cdef struct Lifts:
    Head* heads
    Lift* cells
    double* rows
    double* shared  # NULL, or for each feature the part of its weights that all classes have


@cython.final
cdef class KeptLifts:
    cdef Lifts lifts
    cdef uint8_t[::1] memory


cdef void* lay_out(Formula formula, const int32_t* columns, Py_ssize_t n, Lifts* lifts) except NULL nogil
cdef double add_lifts(
    const Lifts* lifts, Py_ssize_t classes, const int32_t* places, const double* values, Py_ssize_t n, int32_t* scratch,
    double* scores,
) noexcept nogil
