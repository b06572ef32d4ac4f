# Adds measurements to their means and spreads, and takes them back.
#
# Taking back subtracts, which can leave little but rounding. So each cell has a *doubt*: how much rounding the
# subtractions so far may have left in its squares. A spread within its doubt is none, unless one might hide there that
# matters, as when a wild value has swamped it. That is refused.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, floor, hypot, isnan, rint, sqrt
from libc.stdint cimport int32_t

from nbfast._core.arrays cimport as_table, doubles, is_table
from nbfast._core.families.arithmetic cimport at, grid_of
from nbfast._core.families.rows cimport Rows
from nbfast._core.families.subtraction cimport covers, less, residue
from nbfast._core.views cimport require

cnp.import_array()

cdef double NEGLIGIBLE = 1e-3  # the share of a variance that may be lost unnoticed
cdef double WILD = 1e6  # times the squares of all the other values


cdef enum Verdict:
    TAKEN, NOT_LEARNT, SPREAD_LOST


cdef struct Step:
    double new_share, on_squares
    bint outweighs  # the earlier values count for little and may lie far away, so the new one becomes the origin
    double old_share


cdef struct Remainder:
    Verdict verdict
    Moment moment
    double doubt


@cython.final
cdef class MomentTable:
    """Works in place on contiguous arrays of (classes, features). `weights` has that shape if there may be gaps."""

    def __cinit__(self, cnp.ndarray weights not None, origins, offsets, squares, doubts):
        cdef cnp.ndarray table
        self.weights = weights
        self.origins = as_table(origins)
        self.offsets = as_table(offsets)
        self.squares = as_table(squares)
        self.doubts = None if doubts is None else as_table(doubts)
        require(self.origins.ndim == 2 and is_table(weights))
        for table in (self.offsets, self.squares, self.doubts):
            require(table is None or cnp.PyArray_SAMESHAPE(table, self.origins))
        self.view.classes = self.origins.shape[0]
        self.view.features = self.origins.shape[1]
        self.view.origins = doubles(self.origins)
        self.view.offsets = doubles(self.offsets)
        self.view.squares = doubles(self.squares)
        if weights.ndim == 1:
            require(len(weights) == self.view.classes)
            self.view.weights.data = doubles(weights)
            self.view.weights.class_step = 1
        else:
            require(cnp.PyArray_SAMESHAPE(weights, self.origins))
            self.view.weights = grid_of(weights.T)

    cdef void add(self, Rows rows, Py_ssize_t first) noexcept:
        """Add dense rows, whose values begin at a given feature."""
        cdef Moments moments = self.view
        cdef const double* values = rows.values + first
        cdef const double* weights = rows.weights
        cdef const int32_t* labels = rows.labels
        cdef Py_ssize_t width = rows.width, i
        cdef bint has_gaps = self.weights.ndim == 2
        for i in range(rows.count):
            if weights[i] and has_gaps:
                add_row_with_gaps(moments, values + i * width, labels[i], weights[i])
            elif weights[i]:
                add_whole_row(moments, values + i * width, labels[i], weights[i])

    cdef bint holds(self, Rows row, Py_ssize_t first) except -1:
        """Return whether one row's values can be taken back."""
        cdef Py_ssize_t j
        add_doubts(self)
        for j in range(self.view.features):
            if not isnan(row.values[first + j]):
                if without(self, j, row.labels[0], one_value(row, first + j)).verdict != TAKEN:
                    return False
        return True

    cdef void take_back(self, Rows row, Py_ssize_t first) noexcept:
        """Subtract a row that `holds` has accepted."""
        cdef Py_ssize_t label = row.labels[0], j
        for j in range(self.view.features):
            if not isnan(row.values[first + j]):
                keep(self, j, label, without(self, j, label, one_value(row, first + j)))
        if self.weights.ndim == 1:
            doubles(self.weights)[label] = less(doubles(self.weights)[label], row.weights[0])

    def add_column(
        self, const double[:] values not None, const int32_t[::1] labels not None, const double[::1] weights
    ):
        """Add the values of a table's one column, with NaN for a missing one. Without `weights`, each counts once."""
        cdef Py_ssize_t i
        require(self.view.features == 1 and labels.shape[0] == values.shape[0])
        require(weights is None or weights.shape[0] == values.shape[0])
        for i in range(values.shape[0]):
            require(0 <= labels[i] < self.view.classes)
            if weights is None or weights[i]:
                add_row_with_gaps(self.view, &values[i], labels[i], 1 if weights is None else weights[i])

    def subtract(self, MomentTable other not None):
        """Take back the other's rows, in place. Return None, or give up halfway with "not learnt" or "spread lost"."""
        cdef Py_ssize_t j, c
        cdef Remainder rest
        require(cnp.PyArray_SAMESHAPE(self.origins, other.origins) and self.weights.ndim == 1)
        add_doubts(self)
        for c in range(self.view.classes):
            if not moment_at(other.view, 0, c).weight:
                continue
            for j in range(self.view.features):
                rest = without(self, j, c, moment_at(other.view, j, c))
                if rest.verdict != TAKEN:
                    return "not learnt" if rest.verdict == NOT_LEARNT else "spread lost"
                keep(self, j, c, rest)
            doubles(self.weights)[c] = rest.moment.weight
        return None


cdef inline Step step_for(double before, double weight) noexcept:
    """Return the factors with which a row's weight joins an earlier one."""
    cdef Step step
    step.new_share = weight / (before + weight)
    step.on_squares = step.new_share * before
    step.outweighs = step.new_share > 0.999
    step.old_share = before / (before + weight) if step.outweighs else 0
    return step


cdef inline void add_value(
    double* origin, double* offset, double* squares, double value, Step step, bint outweighs
) noexcept:
    """Add a value by Welford's update."""
    cdef double gap = value - origin[0] - offset[0]
    squares[0] += gap * step.on_squares * gap
    if outweighs:
        origin[0] = value
        offset[0] = -gap * step.old_share
    else:
        offset[0] += gap * step.new_share


cdef inline void add_whole_row(Moments moments, const double* values, Py_ssize_t label, double weight) noexcept:
    """Add a row of a matrix, whose features all have their class's weight."""
    cdef Py_ssize_t features = moments.features, j
    cdef double* origins = moments.origins + label * features
    cdef double* offsets = moments.offsets + label * features
    cdef double* squares = moments.squares + label * features
    cdef Step step = step_for(moments.weights.data[label], weight)
    if step.outweighs:  # outside the loops, so that they compile to vectors
        for j in range(features):
            add_value(origins + j, offsets + j, squares + j, values[j], step, True)
    else:
        for j in range(features):
            add_value(origins + j, offsets + j, squares + j, values[j], step, False)
    moments.weights.data[label] += weight


cdef inline void add_row_with_gaps(Moments moments, const double* values, Py_ssize_t label, double weight) noexcept:
    """Add a row of a table, in which NaN is a missing value."""
    cdef Py_ssize_t features = moments.features, j
    cdef double* weights = moments.weights.data + label * features
    cdef double* origins = moments.origins + label * features
    cdef double* offsets = moments.offsets + label * features
    cdef double* squares = moments.squares + label * features
    cdef double before = weights[0]
    cdef Step step = step_for(before, weight)
    for j in range(features):
        if not isnan(values[j]):
            if weights[j] != before:  # most columns have their class's weight, and so share a division
                before = weights[j]
                step = step_for(before, weight)
            add_value(origins + j, offsets + j, squares + j, values[j], step, step.outweighs)
            weights[j] = before + weight


cdef int add_doubts(MomentTable table) except -1:
    """Make the table of doubts, which only a model that has unlearnt needs."""
    if table.doubts is None:
        table.doubts = np.zeros((table.view.classes, table.view.features))
    return 0


cdef inline Moment one_value(Rows row, Py_ssize_t feature) noexcept:
    """Return the moments of one of a row's values."""
    return Moment(weight=row.weights[0], origin=row.values[feature], offset=0, squares=0)


cdef inline void keep(MomentTable table, Py_ssize_t feature, Py_ssize_t label, Remainder rest) noexcept:
    """Write a cell's remainder. A weight that all features share is left to the caller."""
    cdef Py_ssize_t cell = label * table.view.features + feature
    table.view.origins[cell] = rest.moment.origin
    table.view.offsets[cell] = rest.moment.offset
    table.view.squares[cell] = rest.moment.squares
    doubles(table.doubts)[cell] = rest.doubt
    if table.weights.ndim == 2:
        at(table.view.weights, feature, label)[0] = rest.moment.weight


cdef Remainder without(MomentTable table, Py_ssize_t feature, Py_ssize_t label, Moment taken) noexcept:
    """Return what a cell has left without some of its values."""
    cdef Moment whole = moment_at(table.view, feature, label)
    cdef double left = less(whole.weight, taken.weight)
    cdef double earlier_doubt = doubles(table.doubts)[label * table.view.features + feature]
    cdef Remainder rest = Remainder(verdict=NOT_LEARNT, moment=whole, doubt=0)
    if not covers(whole.weight, taken.weight):
        return rest

    cdef double gap = taken.origin - whole.origin + taken.offset - whole.offset
    cdef double share = taken.weight / left if left else 0
    cdef double between = gap * gap * share * whole.weight
    rest.moment.weight = left
    rest.moment.offset -= gap * share
    rest.moment.squares -= taken.squares + between

    # Each of n additions has rounded, which adds up to about sqrt(n) / 5 units in the last place.
    cdef double additions = min(max(whole.weight, whole.weight / taken.weight), 1e8)
    cdef double rounding = DBL_EPSILON * (4 + sqrt(additions))
    cdef double reach = fabs(whole.offset) + sqrt(variance_of(whole))
    cdef double drift = rounding * reach  # of the mean
    cdef double own_doubt = rounding * whole.squares + drift * whole.weight * (2 * fabs(gap) * share + drift)
    if left != floor(left):
        own_doubt += 2 * DBL_EPSILON * between * share
    # Ordinary values round at random. A wild one, such as 99999999 for a gap, comes again and rounds the same way.
    cdef bint is_wild = rest.moment.squares < whole.squares / WILD
    rest.doubt = earlier_doubt + own_doubt if is_wild else hypot(earlier_doubt, own_doubt)

    cdef double nearness = 1e-9 * reach + 4 * DBL_EPSILON * fabs(whole.origin + whole.offset)  # of equal values
    cdef double allowed = rest.doubt + 1e-9 * whole.squares + nearness * nearness * whole.weight * (1 + share)
    if rest.moment.squares < -1e3 * allowed:
        return rest
    rest.verdict = TAKEN
    if not left:
        rest.moment = Moment(weight=0, origin=0, offset=0, squares=0)
        rest.doubt = 0
    if not left or rest.moment.squares > rest.doubt:
        return rest

    cdef double elsewhere = widest_elsewhere(table, feature, label), smallest_that_matters = elsewhere
    cdef bint is_one_row = left == 1 or (not taken.squares and fabs(left - taken.weight) <= residue(left))
    # A mean that is not the origin shows that the values differ by so much, or that the origin's row has gone.
    if fabs(rest.moment.offset) > drift * (1 + share) + sqrt(earlier_doubt / left / NEGLIGIBLE):
        smallest_that_matters = min(elsewhere, rest.moment.offset * rest.moment.offset)
    cdef bint is_swamped_at_last = is_wild and rest.moment.squares > max(earlier_doubt, own_doubt)
    if not is_one_row and (is_swamped_at_last or own_doubt > NEGLIGIBLE * smallest_that_matters * left):
        rest.verdict = SPREAD_LOST
    elif is_one_row or rest.moment.squares <= own_doubt or rest.doubt <= NEGLIGIBLE * elsewhere * left:
        rest.moment.origin = exact_value(table, feature, label, rest.moment, nearness)
        rest.moment.offset = 0
        rest.moment.squares = 0
    return rest


cdef double widest_elsewhere(MomentTable table, Py_ssize_t feature, Py_ssize_t label) noexcept:
    """Return a feature's largest variance in the other classes, or infinity if none of them has a spread."""
    cdef double widest = 0, variance
    cdef Moment other
    cdef Py_ssize_t c
    for c in range(table.view.classes):
        other = moment_at(table.view, feature, c)
        variance = variance_of(other)
        if c != label and sqrt(variance) > 1e3 * DBL_EPSILON * fabs(other.origin + other.offset):
            widest = max(widest, variance)
    return widest or INFINITY


cdef double exact_value(MomentTable table, Py_ssize_t feature, Py_ssize_t label, Moment rest, double nearness) noexcept:
    """Return the one value that a class without spread has left, given a mean that is only near it.

    It is another such class's value, the origin or a short decimal, if one is that near. Otherwise rounding would tell
    the classes apart, with all the certainty of a variance of zero.
    """
    cdef double mean = rest.origin + rest.offset, decimal = rint(mean * 1e6) / 1e6
    cdef Moment other
    cdef Py_ssize_t c
    for c in range(table.view.classes):
        other = moment_at(table.view, feature, c)
        if c != label and other.weight and not other.squares and fabs(other.origin + other.offset - mean) <= nearness:
            return other.origin + other.offset
    if fabs(rest.offset) <= nearness:
        return rest.origin
    return decimal if fabs(decimal - mean) <= nearness else mean
