cimport cython
cimport numpy as cnp

from nbfast._core.families.arithmetic cimport Grid, at
from nbfast._core.families.rows cimport Rows


cdef struct Moment:  # of one feature in one class
    double weight
    double origin, offset  # The mean is an offset from a value of the data, which loses no digits.
    double squares  # the weighted sum of squared deviations from the mean


@cython.final
cdef class MomentTable:
    cdef readonly cnp.ndarray weights, origins, offsets, squares, doubts
    cdef Grid weight_grid
    cdef Py_ssize_t classes, features
    cdef double* origin_data
    cdef double* offset_data
    cdef double* square_data

    cdef void add(self, Rows rows, Py_ssize_t first) noexcept
    cdef bint holds(self, Rows row, Py_ssize_t first) except -1
    cdef void take_back(self, Rows row, Py_ssize_t first) noexcept

    cdef inline Moment moment(self, Py_ssize_t feature, Py_ssize_t label) noexcept nogil:
        """Return the moments of one feature in one class."""
        cdef Py_ssize_t cell = label * self.features + feature
        return Moment(
            weight=at(self.weight_grid, feature, label)[0],
            origin=self.origin_data[cell],
            offset=self.offset_data[cell],
            squares=self.square_data[cell],
        )

    cdef inline Py_ssize_t heaviest(self, Py_ssize_t feature) noexcept nogil:
        """Return the class that has the most weight in a feature."""
        cdef Py_ssize_t heaviest = 0, c
        for c in range(1, self.classes):
            if at(self.weight_grid, feature, c)[0] > at(self.weight_grid, feature, heaviest)[0]:
                heaviest = c
        return heaviest

    cdef inline Moment overall(self, Py_ssize_t feature) noexcept nogil:
        """Return a feature's moments over all classes, about the origin of the heaviest."""
        cdef double origin = self.moment(feature, self.heaviest(feature)).origin
        cdef Moment own, everything = Moment(weight=0, origin=origin, offset=0, squares=0)
        cdef double gap
        cdef Py_ssize_t c
        for c in range(self.classes):
            everything.weight += at(self.weight_grid, feature, c)[0]
        for c in range(self.classes):
            own = self.moment(feature, c)
            if own.weight:
                everything.offset += own.weight / everything.weight * (own.origin - origin + own.offset)
        for c in range(self.classes):
            own = self.moment(feature, c)
            if own.weight:
                gap = own.origin - origin + own.offset - everything.offset
                everything.squares += own.squares + own.weight * (gap * gap)
        return everything


cdef inline double variance_of(Moment moment) noexcept nogil:
    """Return the variance, or 0 without any weight."""
    return moment.squares / moment.weight if moment.weight else 0
