# The statistics of Gaussian and categorical columns, changed in place and scored as they stand.
#
# This is a short path for ordinary rows on an ordinary model. It declines everything else, such as a new category, a
# number typed as text or a class without spread, and the general path in Python then has the last word.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_Check
from cpython.mem cimport PyMem_RawFree
from libc.math cimport INFINITY, NAN, exp, fabs, isnan, log

from contract cimport Mode
from nbfast._core.cells cimport doubles
from nbfast._core.row_reader cimport is_sequence, read_number
from nbfast._core.scratch cimport allocate
from nbfast._core.views cimport require

cnp.import_array()

cdef enum:
    MOST_ROWS_SERVED = 10_000  # without a change. By then a fixed model, which scores faster, has paid for itself

# No sum overflows, and no variance underflows, with values and weights in these ranges.
cdef double LARGEST_VALUE = 1e50, LARGEST_WEIGHT = 1e15
cdef double OUTSIZED = 1e9  # as in _statistics/moments.py


cdef class TableLearner:
    """A copy of a model's statistics. Its features are the numeric columns, and then the categorical ones.

    `places` has the feature of each of the `keys`, or -1 for an ignored column. `keys` is None for a matrix, whose rows
    have no gaps and whose variances share one smoothing. `codes` has a dict for each categorical column. `moments` is
    (numeric columns, classes, 4), and `counts` is (the categories of one column after another's, classes).
    """

    def __init__(
        self, labels, keys, places, codes, weights, moments, counts, *, class_prior, var_smoothing, alpha=0,
        prior_alpha=0, ddof=0, can_score=True, is_float32=False,
    ):
        self.labels, self.places, self.codes = tuple(labels), tuple(places), tuple(codes)
        self.is_matrix, self.keys = keys is None, () if keys is None else tuple(keys)
        self.positions = {label: position for position, label in enumerate(self.labels)}
        self.weights, self.moments = np.array(weights, np.float64), np.array(moments, np.float64, order="C")
        self.counts = np.array(counts, np.float64, order="C")
        self.given_prior = None if class_prior is None else np.array(class_prior, np.float64)
        self.alpha, self.prior_alpha, self.var_smoothing, self.ddof = alpha, prior_alpha, var_smoothing, ddof
        self.can_score, self.is_float32 = can_score, is_float32
        self.classes, self.numeric, self.categorical = len(self.labels), len(self.moments), len(self.codes)
        self.starts = np.cumsum([0, *map(len, self.codes)], dtype=np.intp)
        self.totals = np.add.reduceat(self.counts, self.starts[:self.categorical], axis=0)
        require(self.weights.size == self.classes > 0 and self.moments.size == self.numeric * self.classes * 4)
        require(np.shape(self.counts) == (self.starts[self.categorical], self.classes))
        require(class_prior is None or self.given_prior.size == self.classes)
        require(self.is_matrix or len(self.keys) == len(self.places))
        require(sorted([place for place in self.places if place != -1]) == list(range(self.numeric + self.categorical)))
        for known in self.codes:
            require(type(known) is dict and sorted(known.values()) == list(range(len(known))))

    cdef bint learn(self, row, label, weight) except -1:
        """Add one row and return True, or decline it and return False."""
        cdef double amount
        if not (read_number(weight, &amount) and 1 / LARGEST_WEIGHT < amount < LARGEST_WEIGHT):
            return False
        try:
            position = self.positions[label]
        except (KeyError, TypeError):
            return False
        cdef double* values = <double*>allocate((self.numeric + self.categorical + 1) * sizeof(double))
        try:
            if not read_row(self, row, values, True):
                return False
            with cython.critical_section(self):
                add_row(self, values, position, amount)
                self.is_float32 = self.is_float32 and cnp.PyArray_Check(row) and cnp.PyArray_TYPE(row) == cnp.NPY_FLOAT
            return True
        finally:
            PyMem_RawFree(values)

    cdef object answer(self, row, Mode mode):
        """Return one row's label or its dict of probabilities, or decline it and return None."""
        cdef Py_ssize_t features = self.numeric + self.categorical, best = 0, c
        cdef double total = 0
        cdef bint is_scored
        self.rows_served += 1
        if not self.can_score or self.rows_served > MOST_ROWS_SERVED:
            return None
        cdef double* values = <double*>allocate((features + self.numeric + 2 * self.classes) * sizeof(double))
        cdef double* smoothing = values + features
        cdef double* scores = smoothing + self.numeric
        try:
            if not read_row(self, row, values, False):
                return None
            with cython.critical_section(self):
                is_scored = set_smoothing(self, smoothing) and score(self, values, smoothing, scores)
            for c in range(self.classes * is_scored):
                best = c if scores[c] > scores[best] else best
            if not (is_scored and scores[best] > -1e5):  # so far out, the kernels take care over rounding
                return None
            if mode == Mode.LABELS:
                return self.labels[best]
            for c in range(self.classes):
                total += exp(scores[c] - scores[best])
            return {self.labels[c]: exp(scores[c] - scores[best]) / total for c in range(self.classes)}
        finally:
            PyMem_RawFree(values)


cdef inline bint is_ordinary(double value) noexcept:
    """Return whether a number is far from the ends of float64's range."""
    return value == 0 or 1 / LARGEST_VALUE < fabs(value) < LARGEST_VALUE


cdef bint read_row(TableLearner learner, row, double* values, bint is_learnt) except -1:
    """Fill `values` with each feature's number or code, or NaN if it is missing. Return False to decline the row."""
    cdef Py_ssize_t width = len(learner.places), found = 0, j
    if cnp.PyArray_CheckExact(row) and cnp.PyArray_NDIM(row) == 1 and cnp.PyArray_DIM(row, 0) == width:
        if learner.is_matrix and cnp.PyArray_TYPE(row) == cnp.NPY_DOUBLE and cnp.PyArray_ISBEHAVED_RO(row):
            for j in range(learner.numeric):
                values[j] = (<double*>cnp.PyArray_GETPTR1(row, j))[0]
                found += is_ordinary(values[j])
            return found == width
        row = row.tolist() if row.dtype.kind in "iuf" else None
    if is_sequence(row):
        row = tuple(row)  # reading a cell may run code that shortens a list
        if len(row) != width:
            return False
        for j in range(width):
            if not read_cell(learner, learner.places[j], (<tuple>row)[j], values):
                return False
        return True
    if type(row) is not dict or learner.is_matrix:
        return False
    for j in range(width):
        value = (<dict>row).get(learner.keys[j], learner)
        found += value is not learner
        if value is learner and not may_be_absent(learner, j, is_learnt):
            return False
        if not read_cell(learner, learner.places[j], None if value is learner else value, values):
            return False
    return not is_learnt or found == len(row)  # a new key would add a column


cdef bint may_be_absent(TableLearner learner, Py_ssize_t column, bint is_learnt) except -1:
    """Return whether a dict may lack a column's key. At prediction it may only if training had gaps there."""
    cdef Py_ssize_t feature = learner.places[column], c
    cdef double present
    if type(learner.keys[column]) is not str:
        return False
    if is_learnt or feature < 0:
        return True
    for c in range(learner.classes):
        if feature < learner.numeric:
            present = moments_of(learner, feature)[c].weight
        else:
            present = doubles(learner.totals)[(feature - learner.numeric) * learner.classes + c]
        if present < doubles(learner.weights)[c] * (1 - 1e-9):
            return True
    return False


cdef inline bint read_cell(TableLearner learner, Py_ssize_t feature, value, double* values) except -1:
    """Read one feature's cell. Return False unless it is missing, an ordinary number or a known category."""
    if feature < 0:
        return True
    if value is None or (type(value) is float and isnan(value)):
        values[feature] = NAN
        return not learner.is_matrix
    if feature < learner.numeric:
        return read_number(value, values + feature) and is_ordinary(values[feature])
    if not (type(value) is str or PyLong_Check(value)):
        return False
    code = (<dict>learner.codes[feature - learner.numeric]).get(value)
    values[feature] = NAN if code is None else <Py_ssize_t>code
    return code is not None


cdef inline Moment* moments_of(TableLearner learner, Py_ssize_t feature) noexcept:
    """Return a numeric feature's moments in each class."""
    return <Moment*>doubles(learner.moments) + feature * learner.classes


cdef inline double* counts_of(TableLearner learner, Py_ssize_t column, double code) noexcept:
    """Return the count of a categorical column's code in each class."""
    cdef Py_ssize_t start = (<cnp.npy_intp*>cnp.PyArray_DATA(learner.starts))[column]
    return doubles(learner.counts) + (start + <Py_ssize_t>code) * learner.classes


cdef void add_row(TableLearner learner, const double* values, Py_ssize_t label, double weight) noexcept:
    """Count a row that has been read."""
    cdef Moment* moment
    cdef double gap, share
    cdef Py_ssize_t j
    for j in range(learner.numeric):
        if isnan(values[j]):
            continue
        moment = moments_of(learner, j) + label
        if not moment.weight:
            moment.origin, moment.offset = values[j], 0
        gap, share = values[j] - moment.origin - moment.offset, weight / (moment.weight + weight)
        moment.offset += gap * share
        moment.squares += gap * gap * share * moment.weight
        moment.weight += weight
    values += learner.numeric
    for j in range(learner.categorical):
        if not isnan(values[j]):
            counts_of(learner, j, values[j])[label] += weight
            doubles(learner.totals)[j * learner.classes + label] += weight
    doubles(learner.weights)[label] += weight
    learner.rows_served = 0


cdef bint set_smoothing(TableLearner learner, double* smoothing) noexcept:
    """Set what each numeric feature adds to its variances. Return False if a matrix has an outsized feature."""
    cdef double widest = 0, narrowest = INFINITY, variance
    cdef Py_ssize_t j
    for j in range(learner.numeric):
        variance = overall_variance(moments_of(learner, j), learner.classes)
        smoothing[j], widest = learner.var_smoothing * variance, max(widest, variance)
        narrowest = min(narrowest, variance) if variance else narrowest
    if not learner.is_matrix:
        return True
    for j in range(learner.numeric):
        smoothing[j] = learner.var_smoothing * widest
    return widest <= OUTSIZED * narrowest


cdef inline double overall_variance(const Moment* moments, Py_ssize_t classes) noexcept:
    """Return a feature's variance over all classes."""
    cdef double weight = 0, centre = 0, squares = 0, gap
    cdef Py_ssize_t c
    for c in range(classes):
        weight += moments[c].weight
        centre += moments[c].weight * (moments[c].origin - moments[0].origin + moments[c].offset)
    cdef double per_weight = 1 / weight
    for c in range(classes):
        gap = moments[c].origin - moments[0].origin + moments[c].offset - centre * per_weight
        squares += moments[c].squares + moments[c].weight * gap * gap
    return squares * per_weight


cdef bint score(TableLearner learner, const double* values, const double* smoothing, double* scores) noexcept:
    """Set each class's score, up to a constant. Return False if some class needs one of the rules for scarce data.

    `scores` has room for twice the classes. The second half holds factors whose logarithm is yet to be added.
    """
    cdef Py_ssize_t classes = learner.classes, size, j, c
    cdef double* factors = scores + classes
    cdef double freedom, precision, gap, least, total
    cdef const Moment* moment
    for c in range(classes):
        scores[c], factors[c] = 0, 1
    for j in range(learner.numeric):
        for c in range(0 if isnan(values[j]) else classes):
            moment = moments_of(learner, j) + c
            freedom, least = moment.weight - learner.ddof, 1e-15 * (moment.origin + moment.offset)
            if freedom <= 0 or not (learner.is_matrix or moment.squares > least * least * freedom):
                return False
            precision = freedom / (moment.squares + smoothing[j] * freedom)
            if not 1e-140 < precision < 1e140:
                return False
            gap = values[j] - moment.origin - moment.offset
            scores[c] -= gap * gap * precision
            multiply(scores + c, factors + c, precision)
    for c in range(classes):
        if learner.given_prior is None:
            total = doubles(learner.weights)[c] + learner.prior_alpha
        else:
            total = doubles(learner.given_prior)[c]
        scores[c], factors[c] = (scores[c] + log(factors[c])) / 2, 1
        multiply(scores + c, factors + c, total)
    values += learner.numeric
    for j in range(learner.categorical):
        size = len(<dict>learner.codes[j])
        for c in range(0 if isnan(values[j]) else classes):
            total = doubles(learner.totals)[j * classes + c]
            if not total:
                return False
            total += learner.alpha * size
            multiply(scores + c, factors + c, (counts_of(learner, j, values[j])[c] + learner.alpha) / total)
    for c in range(classes):
        scores[c] += log(factors[c])
    return True


cdef inline void multiply(double* score, double* product, double factor) noexcept:
    """Multiply a product by a factor, and move its logarithm to the score before it can leave float64's range."""
    product[0] *= factor
    if not 1e-150 < product[0] < 1e150:
        score[0], product[0] = score[0] + log(product[0]), 1
