cimport cython
cimport numpy as cnp

from nbfast._core.families.arithmetic cimport Grid, at
from nbfast._core.families.rows cimport Rows


cdef struct Moment:  # of one feature in one class
    double weight
    double origin, offset  # The mean is an offset from a value of the data, which loses no digits.
    double squares  # the weighted sum of squared deviations from the mean


cdef struct Moments:  # A loop takes a copy of these pointers, which it then need not read again after each write.
    Grid weights
    double* origins  # (classes, features), as are the next two
    double* offsets
    double* squares
    Py_ssize_t classes, features


@cython.final
cdef class MomentTable:
    cdef readonly cnp.ndarray weights, origins, offsets, squares, doubts
    cdef Moments view

    cdef void add(self, Rows rows, Py_ssize_t first) noexcept
    cdef bint holds(self, Rows row, Py_ssize_t first) except -1
    cdef void take_back(self, Rows row, Py_ssize_t first) noexcept


cdef inline Moment moment_at(Moments moments, Py_ssize_t feature, Py_ssize_t label) noexcept nogil:
    """Return the moments of one feature in one class."""
    cdef Py_ssize_t cell = label * moments.features + feature
    return Moment(
        weight=at(moments.weights, feature, label)[0],
        origin=moments.origins[cell],
        offset=moments.offsets[cell],
        squares=moments.squares[cell],
    )


cdef inline Py_ssize_t heaviest_class(Moments moments, Py_ssize_t feature) noexcept nogil:
    """Return the class that has the most weight in a feature."""
    cdef Py_ssize_t heaviest = 0, c
    cdef double most = 0, weight
    for c in range(moments.classes):
        weight = at(moments.weights, feature, c)[0]
        heaviest = c if weight > most else heaviest
        most = max(most, weight)
    return heaviest


cdef inline Moment overall(Moments moments, Py_ssize_t feature, Py_ssize_t heaviest) noexcept nogil:
    """Return a feature's moments over all classes, about the origin of its heaviest class."""
    cdef Moment own = moment_at(moments, feature, heaviest)
    cdef Moment everything = Moment(weight=0, origin=own.origin, offset=0, squares=0)
    cdef double unit = 1, gap
    cdef Py_ssize_t c
    if not own.weight:
        return everything
    if not 1e-100 < own.weight < 1e100:  # so that no weight makes a sum overflow or vanish
        unit = 1 / max(own.weight, 1e-300)
    for c in range(moments.classes):
        own = moment_at(moments, feature, c)
        everything.weight += own.weight
        if own.weight:
            everything.offset += own.weight * unit * (own.origin - everything.origin + own.offset)
    everything.offset *= 1 / (everything.weight * unit)  # a division that need not wait for the sum
    for c in range(moments.classes):
        own = moment_at(moments, feature, c)
        gap = own.origin - everything.origin + own.offset - everything.offset
        if own.weight:
            everything.squares += own.squares + own.weight * (gap * gap)
    return everything


cdef inline double variance_of(Moment moment) noexcept nogil:
    """Return the variance, or 0 without any weight."""
    return moment.squares / moment.weight if moment.weight else 0
