# The families that keep moments: the features of `GaussianNB`, and a table's Gaussian and Poisson columns.

import numpy as np

cimport cython
cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs, isfinite, isnan, nextafter, sqrt

from nbfast._core.arrays cimport as_table, doubles, zero_table, zeros
from nbfast._core.families.arithmetic cimport check_finite, gap_between, total_of
from nbfast._core.families.family cimport ColumnFamily, Family, are_ordinary
from nbfast._core.families.moments cimport Moment, Moments, MomentTable, heaviest_class, moment_at, overall, variance_of
from nbfast._core.families.rows cimport Rows
from nbfast._core.families.subtraction cimport covers, less
from nbfast._core.views cimport require

cnp.import_array()

cdef double OUTSIZED = 1e9  # times the median variance of the features that are no times
cdef double MOSTLY_ZEROS = 0.95  # of a column's weight
cdef double ROUNDING = 1e-9  # the share of a sum that may be no more than that


@cython.final
cdef class NormalFeatures(Family):
    """Gives a `Normal` block's arrays. Every variance gains `epsilon`, a share of the largest over all classes."""

    cdef readonly MomentTable moments
    cdef readonly cnp.ndarray means, variances, centres
    cdef readonly double epsilon
    cdef readonly bint is_float32  # all the rows were
    cdef cnp.ndarray overall_variances
    cdef double var_smoothing

    def __init__(self, weights, MomentTable moments not None, double var_smoothing, bint is_float32):
        Family.__init__(self, weights, moments.view.features)
        require(moments.view.classes == self.classes and moments.weights.ndim == 1)
        self.moments = moments
        self.var_smoothing = var_smoothing
        self.is_float32 = is_float32
        self.means = zero_table(self.features, self.classes)
        self.variances = zero_table(self.features, self.classes)
        self.centres = zeros(self.features)
        self.overall_variances = zeros(self.features)

    cdef bint reserve(self, Rows rows) except -1:
        return are_ordinary(rows.values, rows.stored)

    cdef void add(self, Rows rows) noexcept:
        self.moments.add(rows, 0)
        if self.is_float32 and not rows.is_float32:
            self.is_float32 = False
            self.is_reshaped = True

    cdef bint holds(self, Rows row) except -1:
        return self.reserve(row) and self.moments.holds(row, 0)

    cdef void take_back(self, Rows row) noexcept:
        self.moments.take_back(row, 0)

    cdef int estimate_classes(self) except -1:
        cdef Moments moments = self.moments.view
        cdef double* means = doubles(self.means)
        cdef double* variances = doubles(self.variances)
        cdef double* centres = doubles(self.centres)
        cdef double epsilon = self.var_smoothing * self.widest_variance(), largest = 0
        cdef Py_ssize_t heaviest = heaviest_class(moments, 0), j, c
        for j in range(moments.features):
            centres[j] = set_means(moments, j, heaviest, means + j * moments.classes)
            for c in range(moments.classes):
                variances[c] = variance_of(moment_at(moments, j, c)) + epsilon
                largest = max(largest, variances[c])
            variances += moments.classes
        self.epsilon = epsilon
        return check_finite(largest)

    cdef double widest_variance(self) except -1:
        """Return the largest variance of a feature, but for any that would smooth the others away, as a time would."""
        cdef double widest = 0, narrowest = INFINITY, variance
        cdef bint do_values_differ = False
        cdef Moment everything
        cdef Moments moments = self.moments.view
        cdef Py_ssize_t heaviest = heaviest_class(moments, 0), j
        for j in range(moments.features):
            everything = overall(moments, j, heaviest)
            check_finite(everything.squares)
            variance = doubles(self.overall_variances)[j] = variance_of(everything)
            widest = max(widest, variance)
            narrowest = min(narrowest, variance or INFINITY)
            do_values_differ |= everything.offset != 0
        check_variance(widest, self.var_smoothing, do_values_differ)
        if widest / OUTSIZED <= narrowest:
            return widest
        ordinary = np.sort([
            doubles(self.overall_variances)[j] for j in range(moments.features)
            if doubles(self.overall_variances)[j] and not is_like_a_time(overall(moments, j, heaviest))
        ] or self.overall_variances[self.overall_variances > 0])
        lower_median = ordinary[(len(ordinary) - 1) // 2]
        return self.overall_variances[self.overall_variances / OUTSIZED <= lower_median].max()


cdef class NumberColumns(ColumnFamily):
    """Columns of numbers. The table has a weight for each class and column."""

    cdef readonly MomentTable moments

    def __init__(self, weights, MomentTable moments not None, smoothing):
        ColumnFamily.__init__(self, weights, moments.weights, smoothing.alpha)
        self.moments = moments

    cdef bint reserve(self, Rows rows) except -1:
        cdef const double* values
        cdef Py_ssize_t i, j
        for i in range(rows.count):
            values = rows.values + i * rows.width + self.first
            if not are_ordinary(values, self.features):  # which a gap is not
                for j in range(self.features):
                    if not (isnan(values[j]) or are_ordinary(values + j, 1)):
                        return False
        return True

    cdef void add(self, Rows rows) noexcept:
        self.moments.add(rows, self.first)

    cdef bint holds(self, Rows row) except -1:
        return self.reserve(row) and self.holds_gaps(row) and self.moments.holds(row, self.first)

    cdef void take_back(self, Rows row) noexcept:
        self.moments.take_back(row, self.first)

    cdef double lone_value(self, Py_ssize_t column) noexcept:
        cdef Moment everything = overall(self.moments.view, column, heaviest_class(self.moments.view, column))
        return everything.origin + everything.offset if everything.weight and not everything.squares else NAN


@cython.final
cdef class NormalColumns(NumberColumns):
    """Gives a `Normal` block's arrays. A class with too few values gets those of all classes together.

    `zeros` has the weight of each class's zeros in each column, or NaN if they are not counted. In a column that is
    nearly always 0, or is 0 or 1, a zero has its own share, and the normal distribution is that of the other values.
    """

    cdef readonly cnp.ndarray zeros, means, variances, centres, zero_shares
    cdef double var_smoothing, ddof

    def __init__(self, weights, moments, smoothing, counted_zeros):
        NumberColumns.__init__(self, weights, moments, smoothing)
        self.zeros = as_table(counted_zeros)
        require(cnp.PyArray_SAMESHAPE(self.zeros, self.present))
        self.var_smoothing = smoothing.var_smoothing
        self.ddof = smoothing.ddof

    cdef void add(self, Rows rows) noexcept:
        cdef const double* values
        cdef double* counts
        cdef Py_ssize_t i, j
        NumberColumns.add(self, rows)
        for i in range(rows.count):
            values = rows.values + i * rows.width + self.first
            counts = doubles(self.zeros) + rows.labels[i] * self.features
            for j in range(self.features):
                counts[j] += rows.weights[i] if values[j] == 0 else 0

    cdef bint holds(self, Rows row) except -1:
        cdef const double* counts = doubles(self.zeros) + row.labels[0] * self.features
        cdef const double* present = doubles(self.present) + row.labels[0] * self.features
        cdef double value, alike
        cdef Py_ssize_t j
        for j in range(self.features):
            value = row.values[self.first + j]
            alike = counts[j] if value == 0 else present[j] - counts[j]
            if not isnan(value + alike) and not covers(alike, row.weights[0]):
                return False
        return NumberColumns.holds(self, row)

    cdef void take_back(self, Rows row) noexcept:
        cdef double* counts = doubles(self.zeros) + row.labels[0] * self.features
        cdef Py_ssize_t j
        NumberColumns.take_back(self, row)
        for j in range(self.features):
            if row.values[self.first + j] == 0:
                counts[j] = less(counts[j], row.weights[0])

    cdef int lay_out(self) except -1:
        ColumnFamily.lay_out(self)
        self.means = zero_table(len(self.scored), self.classes)
        self.variances = zero_table(len(self.scored), self.classes)
        self.centres = zeros(len(self.scored))
        self.zero_shares = zero_table(len(self.scored), self.classes)
        return 0

    cdef int estimate_classes(self) except -1:
        cdef const Py_ssize_t* scored = <const Py_ssize_t*>cnp.PyArray_DATA(self.scored)
        cdef Py_ssize_t i
        for i in range(cnp.PyArray_DIM(self.scored, 0)):
            self.estimate_column(scored[i], i)
        return ColumnFamily.estimate_classes(self)

    cdef inline int estimate_column(self, Py_ssize_t column, Py_ssize_t place) except -1:
        """Set a column's centre, means and variances, at its place in the block."""
        cdef double* means = doubles(self.means) + place * self.classes
        cdef double* variances = doubles(self.variances) + place * self.classes
        cdef Moments moments = self.moments.view
        cdef Py_ssize_t heaviest = heaviest_class(moments, column), c
        cdef Moment own, everything = overall(moments, column, heaviest)
        cdef double centre = set_means(moments, column, heaviest, means), overall_variance = variance_of(everything)
        cdef double ddof = self.ddof, added = self.var_smoothing * overall_variance, pooled = -1, largest = 0, variance
        check_finite(everything.squares)
        check_variance(overall_variance, self.var_smoothing, everything.offset != 0)
        cdef double zero_weight = total_of(doubles(self.zeros) + column, self.features, self.classes)
        if zero_weight > 0 and are_zeros_apart(everything, zero_weight):
            return self.estimate_beside_zeros(column, place, without_zeros(everything, zero_weight))
        doubles(self.centres)[place] = centre
        for c in range(moments.classes):
            doubles(self.zero_shares)[place * self.classes + c] = NAN
            own = moment_at(moments, column, c)
            if own.weight <= ddof:
                own = everything
                means[c] = everything.origin - centre + everything.offset
            variance = own.squares / (own.weight - ddof) if own.weight > ddof else 0
            if is_flat(variance, own.origin + own.offset):  # or its one value would outvote every other column
                pooled = self.pooled_variance(column) if pooled < 0 else pooled
                variance = max(variance, pooled)
            variances[c] = variance + added
            largest = max(largest, variance + added)
        return check_finite(largest)

    cdef int estimate_beside_zeros(self, Py_ssize_t column, Py_ssize_t place, Moment everything) except -1:
        """Set a column's shares of zeros, and the Gaussians of its other values. Each class has one more row of all."""
        cdef double* means = doubles(self.means) + place * self.classes
        cdef double* variances = doubles(self.variances) + place * self.classes
        cdef double* shares = doubles(self.zero_shares) + place * self.classes
        cdef double overall_variance = variance_of(everything), gap, own_share
        cdef Moment own
        cdef Py_ssize_t c
        doubles(self.centres)[place] = 0
        for c in range(self.classes):
            own = moment_at(self.moments.view, column, c)
            shares[c] = min(doubles(self.zeros)[c * self.features + column], own.weight)
            own = without_zeros(own, shares[c])
            own_share = own.weight / (own.weight + 1) if overall_variance else 0
            gap = own.origin - everything.origin
            means[c] = everything.origin + own_share * gap
            variances[c] = own_share * variance_of(own) + (1 - own_share) * (overall_variance + own_share * gap * gap)
            variances[c] += self.var_smoothing * overall_variance
        self.to_shares(shares, doubles(self.present) + column, self.features, 2)
        return check_finite(total_of(variances, 1, self.classes) + total_of(shares, 1, self.classes))

    cdef double pooled_variance(self, Py_ssize_t column) noexcept:
        """Return a column's variance within the classes."""
        cdef double squares = 0, freedom = 0
        cdef Moment own
        cdef Py_ssize_t c
        for c in range(self.classes):
            own = moment_at(self.moments.view, column, c)
            if own.weight > self.ddof:
                squares += own.squares
                freedom += own.weight - self.ddof
        return squares / freedom if freedom else 0


@cython.final
cdef class PoissonColumns(NumberColumns):
    """Gives each class's rate, as if it had `alpha` more rows at the overall mean. So none is zero by chance."""

    cdef readonly cnp.ndarray rates

    cdef int lay_out(self) except -1:
        ColumnFamily.lay_out(self)
        self.rates = zero_table(len(self.scored), self.classes)
        return 0

    cdef int estimate_classes(self) except -1:
        cdef const Py_ssize_t* scored = <const Py_ssize_t*>cnp.PyArray_DATA(self.scored)
        cdef double* rates = doubles(self.rates)
        cdef double mean, own_share
        cdef Moment own, everything
        cdef Py_ssize_t i, c
        for i in range(cnp.PyArray_DIM(self.scored, 0)):
            everything = overall(self.moments.view, scored[i], heaviest_class(self.moments.view, scored[i]))
            mean = everything.origin + everything.offset
            for c in range(self.classes):
                own = moment_at(self.moments.view, scored[i], c)
                own_share = own.weight / (own.weight + self.alpha) if own.weight else 0
                rates[i * self.classes + c] = max(mean + own_share * (own.origin + own.offset - mean), 0.0)
        return ColumnFamily.estimate_classes(self)


cdef inline Moment without_zeros(Moment values, double zero_weight) noexcept:
    """Return the moments of the values that are not 0, with their mean as the origin."""
    cdef double weight = gap_between(values.weight, zero_weight)
    if not weight:
        return Moment(weight=0, origin=0, offset=0, squares=0)
    cdef double mean = (values.origin + values.offset) * (values.weight / weight)
    cdef double squares = values.squares - mean * mean * zero_weight * (weight / values.weight)
    return Moment(weight=weight, origin=mean, offset=0, squares=squares if squares > ROUNDING * values.squares else 0)


cdef inline bint are_zeros_apart(Moment values, double zero_weight) noexcept:
    """Return whether a column is nearly always 0, or is 0 or 1. One Gaussian for it would outvote all other columns."""
    cdef Moment others = without_zeros(values, zero_weight)
    if not (others.weight and values.squares):
        return False
    cdef bint is_flag = not others.squares and fabs(others.origin - 1) < ROUNDING
    return is_flag or zero_weight > (MOSTLY_ZEROS - ROUNDING) * values.weight


cdef inline bint is_like_a_time(Moment values) noexcept:
    """Return whether some values lie far from 0, both as numbers and for their spread, as Unix times do."""
    cdef double mean = values.origin + values.offset
    return mean > 1e8 and 2 * sqrt(variance_of(values)) < mean


cdef inline bint is_flat(double variance, double mean) noexcept:
    """Return whether a spread is no wider than the step between floats: 0.1 + 0.2 beside 0.3 is none."""
    if variance > DBL_EPSILON * DBL_EPSILON * mean * mean + 1e-300:
        return False
    return variance == 0 or sqrt(variance) <= nextafter(fabs(mean), INFINITY) - fabs(mean)


cdef inline int check_variance(double variance, double var_smoothing, bint do_values_differ) except -1:
    """Raise unless float64 holds the largest variance, with its smoothing."""
    check_finite(variance * (var_smoothing + 2))
    if variance < 1e-290 and do_values_differ:
        raise ValueError("The values differ too little: their variances underflow float64. Scale them up.")
    return 0


cdef inline double set_means(Moments moments, Py_ssize_t feature, Py_ssize_t label, double* means) noexcept:
    """Set a feature's mean in each class, less a centre, and return that. `label` is the heaviest class.

    It is 0 unless the classes lie so close, and so far from 0, that their means would round away what parts them.
    """
    cdef Moment own, heaviest = moment_at(moments, feature, label)
    cdef double centre = heaviest.origin, widest_gap = 0
    cdef bint has_offsets = False
    cdef Py_ssize_t c
    if fabs(heaviest.origin + heaviest.offset) > 1e4 * fabs(heaviest.offset):
        for c in range(moments.classes):
            own = moment_at(moments, feature, c)
            means[c] = own.origin - centre + own.offset if own.weight else 0
            widest_gap = max(widest_gap, fabs(means[c])) if isfinite(means[c]) else INFINITY
            has_offsets |= own.offset != 0
        if has_offsets and widest_gap < 1e-4 * fabs(centre):
            return centre
    for c in range(moments.classes):
        own = moment_at(moments, feature, c)
        means[c] = own.origin + own.offset
    return 0
